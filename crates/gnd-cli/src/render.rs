//! Prints a report in the format that was asked for.

use clap::ValueEnum;
use gnd::{Options, Report};

use crate::exit::Stop;
use crate::output::Out;
use crate::{formats, text};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    #[default]
    Text,
    Json,
    Html,
    Junit,
    Sarif,
}

/// Gives the report's exit code.
pub(crate) fn print(report: Report, format: Format, options: &Options) -> Result<u8, Stop> {
    let mut out = Out::stdout();
    match format {
        Format::Text => text::report(&mut out, &report, options),
        Format::Json => out.json(&report.payload()),
        // `Out` keeps a failure to write for `finish`.
        Format::Html => drop(formats::html(&mut out, &report)),
        Format::Junit => drop(formats::junit(&mut out, &report)),
        Format::Sarif => out.json(&formats::sarif(&report)),
    }
    let exit_code = report.exit_code;
    // The process is about to end, and freeing a large report row by row takes long.
    std::mem::forget(report);
    out.finish().map(|()| exit_code)
}
