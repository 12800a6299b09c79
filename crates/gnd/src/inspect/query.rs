//! The bindings that satisfy some literals.

use gnd_engine::{Halt, Literal, Rule, Value, Var};
use gnd_model as model;
use gnd_model::{Query, RoleRef, Singletons, VarId};
use indexmap::IndexMap;

use super::secrecy::secrets;
use super::{Unanswered, Undecided, inspect, refusal};
use crate::lower::{Context, Lowerer, fact_types_in, not, project, with};
use crate::report::{Cell, Reason, Refusal, Table};
use crate::world::{Line, Run, View};
use crate::{Gate, Model, Options, Population};

/// Reads `LITERAL, ...`, in which a variable may occur once and no redacted role may be tested.
pub fn parse_query(model: &Model, text: &str, options: &Options) -> Result<Query, Refusal> {
    let domain = model.domain();
    let query = domain.parse_query(text, Singletons::Allow)?;
    let Err(at) = secrets(domain, options, &query.literals) else { return Ok(query) };
    let message = format!(
        "{}.{} is redacted, and testing it would give its value away; write `_` there, or ask \
         with --unredacted",
        domain[at.fact_type].id, domain[at].name
    );
    Err(refusal("redacted-role", message))
}

/// The distinct values of the variables over all solutions. Derived facts are the computed ones.
///
/// Literals without variables give one empty row if they hold.
pub fn query(population: &Population, text: &str, options: &Options) -> Result<Table, Unanswered> {
    let query = parse_query(population.model(), text, options)?;
    Ok(inspect(population, options, |mut run| run.answer(&query))?)
}

impl Gate {
    /// Asks the current state, as [`query`] does. A redacted cell is opaque to a query that tests
    /// it; [`parse_query`] refuses such a one in plainer words.
    pub fn query(&mut self, query: &Query) -> Result<Table, Reason> {
        let mut run = self.run();
        // The rollback frees the query's constants, which a server would otherwise pile up.
        let checkpoint = run.world.engine.checkpoint();
        let answer = run.answer(query);
        run.world.engine.rollback(checkpoint);
        answer.map_err(|undecided| undecided.reason_code)
    }
}

/// The variables of the positive atoms in written order, with the roles that each stands at.
fn columns(literals: &[model::Literal]) -> IndexMap<VarId, Vec<RoleRef>> {
    let mut columns = IndexMap::<_, Vec<_>>::new();
    for literal in literals {
        let model::Literal::Atom(atom) = literal else { continue };
        for (role, cell) in atom.cells.iter().enumerate() {
            if let (Some(model::Term::Var(var)), Some(fact_type)) = (cell, atom.fact_type()) {
                columns.entry(*var).or_default().push(RoleRef { fact_type, role });
            }
        }
    }
    columns
}

impl Run<'_> {
    fn answer(&mut self, query: &Query) -> Result<Table, Undecided> {
        let hidden =
            secrets(self.domain, self.options, &query.literals).map_err(|_| Reason::OpaqueValue)?;
        self.require_known(&fact_types_in(&query.literals))?;
        let columns = columns(&query.literals);
        // Neither the order of the rows nor their number depends on a hidden column.
        let shown = columns.keys().filter(|var| !hidden.contains(var));
        let shown: Vec<Var> = shown.map(|var| Var(var.index())).collect();
        let rows =
            self.briefly(|run| run.bindings_of(query, &shown)).ok_or(Reason::WorkLimit)??;
        let spell = |values: Vec<Value>| {
            let mut values = values.into_iter();
            let cell = |roles: &Vec<RoleRef>| match self.marker(roles.iter().copied()) {
                Some(marker) => Cell::Hidden(marker),
                None => values.next().map_or(Cell::Unknown, |value| self.spell_from(roles, value)),
            };
            columns.values().map(cell).collect()
        };
        Ok(Table {
            rows: rows.into_iter().map(spell).collect(),
            columns: columns.keys().map(|var| query.variables[var.index()].name.clone()).collect(),
        })
    }

    /// A solution that may or may not hold leaves the answer unknown, unless a sure one has the
    /// same values.
    fn bindings_of(
        &mut self,
        query: &Query,
        shown: &[Var],
    ) -> Result<Result<Vec<Vec<Value>>, Reason>, Halt> {
        let mut lowerer = Lowerer::new(self, &query.variables, View::Computed);
        lowerer.once = true;
        let solutions = lowerer.solutions(&query.literals, &Context::default())?;
        let engine = &mut self.world.engine;
        let sure = project(engine, shown, solutions.sure())?;
        let doubts = solutions.branches().filter_map(|branch| {
            let is_unsure = Literal::Test(branch.truth().is_not(Value::TRUE));
            Some(Rule::new([branch.truth?], with(&branch.body, [is_unsure, not(sure, shown)])))
        });
        let doubts = engine.derive(1, doubts.collect())?;
        Ok(match Line::doubt(&[Line::Undefined(doubts)], engine) {
            Some(why) => Err(why),
            None => Ok(self.least(self.world.engine.rows(sure), shown.len(), usize::MAX)),
        })
    }
}
