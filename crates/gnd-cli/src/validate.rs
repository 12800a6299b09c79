//! `gnd validate`.

use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use gnd::report::{Command, Refusal};
use gnd::{Given, Model, Options, Report};

use crate::exit::{Stop, catch};
use crate::output::Out;
use crate::render::{self, Format};
use crate::text;

/// Check that a model is well formed
#[derive(Args)]
#[command(after_help = "Example:\n  gnd validate model.orm.yaml --trace")]
pub(crate) struct Validate {
    /// The model, in YAML or JSON
    model: PathBuf,

    /// Also print the digests, the obligations that preconditions imply, and the frame (text only)
    #[arg(long)]
    trace: bool,

    /// Print the model's canonical identity, and the JSON that it hashes
    #[arg(long, conflicts_with = "trace")]
    identity: bool,

    /// How to print the report
    #[arg(long, value_enum, default_value_t, overrides_with = "format")]
    format: Format,

    /// Show the values that the model marks `redact`
    #[arg(long)]
    unredacted: bool,

    /// List at most N issues [default: 200]
    #[arg(long, value_name = "N")]
    max_findings: Option<usize>,
}

impl Validate {
    pub(crate) fn run(self) -> Result<u8, Stop> {
        if self.identity && self.format != Format::Text {
            return Err(Stop::Usage("--identity prints text only; leave out --format".into()));
        }
        let mut options = Options::default();
        options.unredacted = self.unredacted;
        options.limits.max_findings = self.max_findings;
        if self.format == Format::Text && (self.trace || self.identity) {
            return self.describe(&options);
        }
        let report = catch(|| gnd::validate(Given::Path(self.model), &options))
            .unwrap_or_else(|panic| Report::refused(Command::Validate, panic.into()));
        render::print(report, self.format, &options)
    }

    fn describe(&self, options: &Options) -> Result<u8, Stop> {
        let print = |model| {
            let mut report = gnd::validate(model, options);
            report.model = Some(self.model.display().to_string());
            render::print(report, Format::Text, options)
        };
        let model = match Model::load(&self.model) {
            Ok(model) => model,
            Err(refusal) => return print(Given::Refused(refusal)),
        };
        let mut out = Out::stdout();
        if self.trace {
            text::trace(&mut out, model.domain());
            out.finish()?;
            return print(Given::Loaded(model));
        }
        match model.domain().identity() {
            Ok(identity) => {
                let (digest, version) = (&identity.digest, identity.version);
                out.line(format_args!("MODEL IDENTITY {digest} (identity_version {version})"));
                // Byte for byte what was hashed.
                let _ = writeln!(out, "{}", identity.json.trim_end_matches('\n'));
                out.finish().map(|()| 0)
            }
            Err(issue) => print(Given::Refused(Refusal::from(vec![issue.clone()]))),
        }
    }
}
