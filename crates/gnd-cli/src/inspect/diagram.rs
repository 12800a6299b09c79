//! `gnd diagram`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use gnd::{Model, Options};
use gnd_model::DiagramFormat;

use crate::exit::Stop;
use crate::output::Out;
use crate::text;

/// Draw a model's object types, fact types, keys and subtypes
#[derive(Args)]
#[command(
    after_help = "Example:\n  gnd diagram model.orm.yaml --format dot | dot -Tsvg > model.svg"
)]
pub(crate) struct Diagram {
    /// The model, in YAML or JSON
    model: PathBuf,

    /// Also draw what each operation reads and writes
    #[arg(long)]
    operations: bool,

    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Mermaid,
    Dot,
}

impl Diagram {
    pub(super) fn run(self) -> Result<u8, Stop> {
        let model = match Model::load_unbound(&self.model) {
            Ok(model) => model,
            Err(refusal) => return text::refuse(refusal, None, &Options::default()),
        };
        let format = match self.format {
            Format::Mermaid => DiagramFormat::Mermaid,
            Format::Dot => DiagramFormat::Dot,
        };
        let mut out = Out::stdout();
        out.lines(model.domain().diagram(format, self.operations));
        out.finish().map(|()| 0)
    }
}
