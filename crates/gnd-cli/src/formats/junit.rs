//! JUnit XML. A suite has a failure or an error exactly when the exit code is not 0.

use std::io::{self, Write};

use gnd::Report;
use gnd::report::{Location, Verdict};

use super::Escaped;
use super::entries::{Entry, entries};

/// The element that a test case holds, if it does not simply pass.
fn element(entry: &Entry<'_>) -> Option<&'static str> {
    match (entry.verdict, entry.blocks) {
        (Verdict::Pass, _) => None,
        (Verdict::Warning, _) => Some("system-out"),
        (Verdict::Fail, true) => Some("failure"),
        (_, true) => Some("error"),
        (_, false) => Some("skipped"),
    }
}

pub(crate) fn junit(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let entries = entries(report);
    let count = |name| entries.iter().filter(|entry| element(entry) == Some(name)).count();
    let (tests, failures, errors) = (entries.len().max(1), count("failure"), count("error"));
    let totals = format!(r#"tests="{tests}" failures="{failures}" errors="{errors}""#);
    let (command, model) = (report.command, Escaped(report.model.as_deref().unwrap_or("model")));
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(out, r#"<testsuites name="gnd {command}" {totals}>"#)?;
    writeln!(out, r#"  <testsuite name="{model}" {totals} skipped="{}">"#, count("skipped"))?;
    // Some CI systems take a report without tests for a failure.
    if entries.is_empty() {
        writeln!(out, r#"    <testcase classname="input" name="{command}"/>"#)?;
    }
    entries.iter().try_for_each(|entry| case(out, entry))?;
    writeln!(out, "  </testsuite>\n</testsuites>")
}

fn case(out: &mut impl Write, entry: &Entry<'_>) -> io::Result<()> {
    let (stage, subject, rule) =
        (Escaped(entry.stage), Escaped(entry.subject), Escaped(&entry.rule));
    write!(out, r#"    <testcase classname="{stage}" name="{subject}"#)?;
    if !entry.subject.contains(&*entry.rule) {
        write!(out, " ({rule})")?;
    }
    if let Some(Location { file, line, .. }) = &entry.location {
        write!(out, r#"" file="{}" line="{line}"#, Escaped(file))?;
    }
    let Some(element) = element(entry) else { return writeln!(out, "\"/>") };
    write!(out, "\">\n      <{element}")?;
    if element != "system-out" {
        write!(out, r#" message="{}""#, Escaped(entry.message))?;
    }
    if entry.blocks {
        write!(out, r#" type="{}""#, entry.verdict)?;
    }
    write!(out, ">")?;
    if let Some(Location { file, line, column }) = &entry.location {
        write!(out, "{}:{line}:{column}: ", Escaped(file))?;
    }
    entry.lines().iter().try_for_each(|line| writeln!(out, "{}", Escaped(line)))?;
    writeln!(out, "</{element}>\n    </testcase>")
}
