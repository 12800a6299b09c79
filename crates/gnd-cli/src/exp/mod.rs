//! `gnd exp` and `gnd judgments`.

mod args;
mod html;
mod judgments;
mod run;
mod table;

use std::io::Write;
use std::path::Path;

use gnd_exp::{Bind, Error, Expectation, Init};

pub(crate) use args::ExpArgs;
use args::{Action, ShowFormat};
pub(crate) use judgments::{JudgmentsArgs, run_judgments};

use crate::exit::Stop;
use crate::output::Out;

pub(crate) fn run_exp(args: ExpArgs) -> Result<u8, Stop> {
    let mut out = Out::stdout();
    let code = match act(args.action, &mut out) {
        Ok(code) => code,
        Err(Error::Usage(message)) => return Err(Stop::Usage(message)),
        Err(error) => {
            out.lines(format_args!("error: {error}"));
            error.exit_code()
        }
    };
    out.finish().map(|()| code)
}

fn act(action: Action, out: &mut Out) -> Result<u8, Error> {
    match action {
        Action::Run(args) => return run::run(args, out),
        Action::Init(args) => init(&args.into(), out)?,
        Action::Validate { dir, contract } => validate(&dir, contract, out)?,
        Action::Bind { dir, reseal, test_argv } => bind(&dir, &Bind { reseal, test_argv }, out)?,
        Action::AuthorExpectation {
            dir,
            case,
            output_id,
            candidate_path,
            from,
            media_type,
            encoding,
        } => {
            let request =
                Expectation { case, output_id, candidate_path, from, media_type, encoding };
            out.line(gnd_exp::author_expectation(&dir, &request)?);
        }
        Action::Show { dir, format } => {
            let history = gnd_exp::history(&dir)?;
            match format {
                ShowFormat::Text => table::print(&history, out),
                ShowFormat::Json => out.json(&history),
                ShowFormat::Html => drop(write!(out, "{}", html::Page(&history))),
            }
        }
        Action::Close { dir } => out.line(format_args!("CLOSED {}", gnd_exp::close(&dir)?.id())),
    }
    Ok(0)
}

fn init(request: &Init, out: &mut Out) -> Result<(), Error> {
    for path in gnd_exp::init(request)? {
        out.line(format_args!("CREATED {}", path.display()));
    }
    if request.model.is_some() {
        let dir = request.out.join(&request.id);
        out.line("Write the task in SPEC.md, then run:");
        out.line(format_args!("  gnd exp run {} --agent 'COMMAND'", dir.display()));
    }
    Ok(())
}

fn validate(dir: &Path, with_contract: bool, out: &mut Out) -> Result<(), Error> {
    let (spec, contract) = gnd_exp::validate(dir, with_contract)?;
    out.line(format_args!("VALID {}", spec.id()));
    out.line(format_args!("  kind: {}", spec.kind().name()));
    out.line(format_args!("  title: {}", spec.title()));
    out.line(format_args!("  questions: {}", spec.question_ids().join(", ")));
    if !spec.follows().is_empty() {
        out.line(format_args!("  follows: {}", spec.follows().join(", ")));
    }
    if let Some(contract) = contract {
        let (version, cases) = (contract.schema_version(), contract.case_ids().join(", "));
        out.line(format_args!("  contract: version {version}; cases: {cases}"));
    }
    Ok(())
}

fn bind(dir: &Path, request: &Bind, out: &mut Out) -> Result<(), Error> {
    let bindings = gnd_exp::bind(dir, request)?;
    if bindings.is_empty() {
        out.line("nothing to change");
    }
    bindings.iter().for_each(|binding| out.line(binding));
    gnd_exp::validate(dir, true).map(drop)
}
