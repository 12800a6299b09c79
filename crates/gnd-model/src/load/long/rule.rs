//! Structured derivation rules, one clause at a time.

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
use petgraph::unionfind::UnionFind;

use super::atom::{Pattern, RoleSite, require_all_roles, variable};
use super::comparison::Test;
use super::head::{Aggregate, Cell, check_cell};
use super::term::Scope;
use crate::load::at::At;
use crate::load::context::{Context, shown};
use crate::load::exact;
use crate::load::findings::Path;
use crate::load::rules::{Dependencies, Edge};
use crate::{Clause, FactTypeId, Literal, ObjectTypeId, RoleRef};

/// Keeps the number of issues linear in the size of a clause.
const MAX_CLASHES: usize = 16;
const BODY: &str = "an atom of `body`";

/// The clauses that could be built. `declaration` is the fact type's mapping.
pub(in crate::load) fn clauses(
    cx: Context,
    head: FactTypeId,
    declaration: At,
    dependencies: &mut Dependencies,
) -> Vec<Clause> {
    let (id, rule) = (&cx.domain[head].id, declaration.field("derivation_rule"));
    let mut read = |clause, path: Path| {
        check_declaration(cx, declaration, format_args!("$.fact_types[id={id}]"));
        let scope = Scope::new(cx, false);
        let reader =
            Reader { cx, head, rule, clause, scope, dependencies, uses: HashMap::default() };
        cx.kept(reader.read(path), clause)
    };
    if rule.get("clauses").is_none() {
        return Vec::from_iter(read(
            rule,
            format_args!("$.fact_types[{}].derivation_rule", head.index()),
        ));
    }
    let clauses = rule.list("clauses").enumerate();
    clauses
        .filter_map(|(at, clause)| {
            read(clause, format_args!("$.fact_types.{id}.derivation_rule.clauses[{at}]"))
        })
        .collect()
}

fn check_declaration(cx: Context, at: At, path: Path) {
    if at.string("derivation").is_none_or(|kind| kind == "asserted") {
        let message =
            "a fact type with a structured rule needs `derivation: derived` or `semiderived`";
        let place = at.get("derivation").unwrap_or(at.field("id"));
        cx.error("derivation-rule-shape", format_args!("{path}.derivation"), place, message);
    }
    if at.string("storage") == Some("stored") {
        let message = "a fact type with a structured rule is computed; remove `storage: stored`";
        cx.error(
            "derivation-rule-shape",
            format_args!("{path}.storage"),
            at.field("storage"),
            message,
        );
    }
}

struct Reader<'c, 'a, 'd> {
    cx: Context<'c>,
    head: FactTypeId,
    rule: At<'a>,
    clause: At<'a>,
    scope: Scope<'c, 'a>,
    dependencies: &'d mut Dependencies,
    /// How often each variable has stood at a role of each type so far.
    uses: HashMap<&'a str, IndexMap<ObjectTypeId, usize>>,
}

impl<'a> Reader<'_, 'a, '_> {
    fn read(mut self, path: Path) -> Option<Clause> {
        let body = self.atoms("body", path);
        let negate = self.atoms("negate", path);
        let positive = body.iter().map(|it| self.scope.atom(it).map(Literal::Atom));
        let mut literals: Vec<_> = positive.collect();
        literals.extend(negate.iter().map(|it| self.scope.atom(it).map(Literal::Not)));
        let aggregate =
            self.rule.get("aggregate").and_then(|at| Aggregate::read(&mut self.scope, at));
        let cells = self.cells(aggregate.is_some(), path);
        let tests = self.tests(&cells, aggregate.as_ref(), path);
        if let Some(aggregate) = &aggregate
            && let Some((rule, at, message)) = aggregate.fault(&self.scope, &cells, &tests)
        {
            self.cx.error(rule, format_args!("{path}.aggregate"), at, message);
        }
        self.check_components(&body, &cells, aggregate.as_ref(), path);
        let mut head = vec![None; self.cx.domain[self.head].roles.len()];
        for Cell { role, mut value, .. } in cells {
            exact::face(&mut value.term, self.cx.domain[role?].primitive);
            head[role?.role] = Some(value.term);
        }
        Some(Clause {
            variables: self.scope.variables,
            body: literals.into_iter().collect::<Option<_>>()?,
            grouping: aggregate.map(|aggregate| aggregate.grouping),
            tests: tests.into_iter().map(Test::lower).collect(),
            head: head.into_iter().collect::<Option<_>>()?,
            place: self.clause.place(),
        })
    }

    fn atoms(&mut self, key: &str, path: Path) -> Vec<Pattern<'a>> {
        let (cx, is_positive) = (self.cx, key == "body");
        let mut patterns = Vec::new();
        for (index, at) in self.clause.list(key).enumerate() {
            let path = format_args!("{path}.{key}[{index}]");
            let pattern = Pattern::read(cx, at, "derivation-term-ref", RoleSite::Binding, path);
            pattern.require_all_roles(cx, "derivation-role-claim", path);
            self.scope.observe_atom(&pattern, is_positive);
            for (name, binding) in pattern.variables() {
                let path = format_args!("{path}.bind[{}]", binding.name);
                if !self.scope.is_bound(name) {
                    cx.error(
                        "derivation-negate-unbound",
                        path,
                        binding.value,
                        self.scope.unbound(name, BODY),
                    );
                }
                self.note_use(name, binding.role, binding.value, path);
            }
            self.dependencies.edges.push(Edge {
                head: self.head,
                reads: pattern.fact_type,
                needs_all_rows: !is_positive || self.rule.get("aggregate").is_some(),
                path: path.to_string(),
                place: at.field("fact_type").place(),
            });
            patterns.push(pattern);
        }
        patterns
    }

    fn note_use(&mut self, name: &'a str, role: Option<RoleRef>, at: At, path: Path) {
        let (cx, Some(role)) = (self.cx, role) else { return };
        let here = cx.domain[role].object_type;
        let earlier = self.uses.entry(name).or_default();
        let clashes = earlier.iter().filter(|(other, _)| !cx.are_compatible(here, **other));
        for other in
            clashes.flat_map(|(&other, &uses)| std::iter::repeat_n(other, uses)).take(MAX_CLASHES)
        {
            let (name, here, other) = (shown(at.text()), &cx.domain[here].id, &cx.domain[other].id);
            cx.error(
                "derivation-term-type",
                path,
                at,
                format!("{name} has the type `{here}` here, but `{other}` earlier"),
            );
        }
        *earlier.entry(here).or_default() += 1;
    }

    fn cells(&mut self, aggregates: bool, path: Path) -> Vec<Cell<'a>> {
        let cx = self.cx;
        let head = self.clause.get("head").unwrap_or(self.rule.field("head"));
        require_all_roles(
            cx,
            self.head,
            head,
            "derivation-head-role-claim",
            format_args!("{path}.head"),
        );
        let mut cells = Vec::new();
        for (key, at) in head.entries() {
            let path = format_args!("{path}.head[{}]", key.text());
            let role = cx.role(self.head, key.name(), "derivation-term-ref", path);
            let value = self.scope.term(at);
            match variable(at) {
                Some(name) => self.note_use(name, role, at, path),
                None => value.report_fault(cx, path),
            }
            if let Some((name, at)) =
                value.reads.iter().find(|it| !aggregates && !self.scope.is_bound(it.0))
            {
                cx.error("derivation-head-unbound", path, *at, self.scope.unbound(name, BODY));
            }
            if at.get("fn").is_some() {
                self.dependencies.computed.push((self.head, path.to_string(), at.place()));
            }
            check_cell(cx, role, &value, path);
            cells.push(Cell { name: key.text(), role, value });
        }
        cells
    }

    fn tests(
        &mut self,
        cells: &[Cell<'a>],
        aggregate: Option<&Aggregate<'a>>,
        path: Path,
    ) -> Vec<Test<'a>> {
        let shared = self.rule.get("clauses").map(|_| self.rule.list("where"));
        let mut tests = Vec::new();
        for (index, at) in shared.into_iter().flatten().chain(self.clause.list("where")).enumerate()
        {
            let path = format_args!("{path}.where[{index}]");
            let test = Test::read(&mut self.scope, at, path);
            let mut is_scoped = true;
            for (key, side) in test.sides() {
                let path = format_args!("{path}.{key}");
                let is_visible =
                    |name| aggregate.map_or(self.scope.is_bound(name), |it| it.keeps(name, cells));
                let Some((name, at)) = side.reads.iter().find(|read| !is_visible(read.0)) else {
                    side.report_fault(self.cx, path);
                    continue;
                };
                let binder = if aggregate.is_some() { "the head or by `as`" } else { BODY };
                self.cx.error(
                    "derivation-term-unbound",
                    path,
                    *at,
                    self.scope.unbound(name, binder),
                );
                is_scoped = false;
            }
            if is_scoped {
                test.check_types(self.cx, "term-comparison-type", true, path);
            }
            tests.push(test);
        }
        tests
    }

    /// Atoms that nothing links to the result only multiply the rows.
    fn check_components(
        &self,
        body: &[Pattern<'a>],
        cells: &[Cell<'a>],
        aggregate: Option<&Aggregate<'a>>,
        path: Path,
    ) {
        let mut groups = UnionFind::<usize>::new(body.len());
        let mut first_use = HashMap::default();
        for (index, pattern) in body.iter().enumerate() {
            for (name, _) in pattern.variables() {
                groups.union(index, *first_use.entry(name).or_insert(index));
            }
        }
        let terms = cells.iter().map(|cell| &cell.value).chain(aggregate.map(|it| &it.of));
        let over = aggregate.into_iter().flat_map(|it| it.at.list("over")).filter_map(variable);
        let wanted = terms.flat_map(|term| &term.reads).map(|read| read.0).chain(over);
        let mut settled: HashSet<_> =
            wanted.filter_map(|name| Some(groups.find(*first_use.get(name)?))).collect();
        for (_, pattern) in
            body.iter().enumerate().filter(|(index, _)| settled.insert(groups.find(*index)))
        {
            let message =
                "no variable links this atom to the head; join it to the rest, or remove it";
            self.cx.error(
                "derivation-body-component-unused",
                format_args!("{path}.body"),
                pattern.at,
                message,
            );
        }
    }
}
