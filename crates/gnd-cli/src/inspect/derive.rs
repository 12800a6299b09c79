//! `gnd derive`.

use clap::Args;
use gnd::report::{Cell, Row};
use gnd::{Derivations, Model};

use super::table::{self, Format};
use super::{Inputs, say_undecided};
use crate::exit::Stop;
use crate::flags::RunFlags;
use crate::output::Out;

const AFTER_HELP: &str = "\
Example:
  gnd derive model.orm.yaml state.pop.yaml --format json > with-claims.pop.json

Exit codes:
  0 all is listed   3 bad input   4 a fact type could not be computed, and is left out";

/// Print the facts that the model's rules derive
#[derive(Args)]
#[command(after_help = AFTER_HELP)]
pub(crate) struct Derive {
    #[command(flatten)]
    inputs: Inputs,

    /// Print just this derived fact type
    #[arg(long, value_name = "FACT_TYPE", required_if_eq("format", "csv"))]
    only: Option<String>,

    /// `json` prints a population: the input, with the derived facts as its claims
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    #[command(flatten, next_help_heading = None::<&str>)]
    flags: RunFlags,
}

impl Derive {
    pub(super) fn run(self) -> Result<u8, Stop> {
        self.inputs.answer(
            &self.flags,
            |population, options| Ok(gnd::derive(population, self.only.as_deref(), options)?),
            |out, derivations, model| {
                let code = say_undecided(&derivations.undecided);
                match self.format {
                    Format::Json => out.document(&derivations.into_document()),
                    Format::Text | Format::Csv => tables(out, &derivations, model, self.format),
                }
                code
            },
        )
    }
}

fn cells(row: &Row) -> impl Iterator<Item = &Cell> {
    row.iter().map(|(_, cell)| cell)
}

fn tables(out: &mut Out, derivations: &Derivations, model: &Model, format: Format) {
    let domain = model.domain();
    if domain.components.is_empty() {
        out.line("The model has no rules, so nothing is derived.");
    }
    for (at, (name, rows)) in derivations.facts.iter().enumerate() {
        let roles = domain.fact_type_named(name).into_iter().flat_map(|it| &domain[it].roles);
        let columns: Vec<&str> = roles.map(|role| role.name.as_str()).collect();
        if format == Format::Csv {
            return table::csv(out, &columns, rows.iter().map(cells));
        }
        if at > 0 {
            out.line("");
        }
        out.line(format_args!("{name}: {}", table::count(rows.len())));
        if !rows.is_empty() {
            table::text(out, &columns, rows.iter().map(cells));
        }
    }
}
