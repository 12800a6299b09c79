//! The check of one population.

use gnd::Report;
use gnd::report::{Admission, Counts, Declared, FactRef, Modality, Verdict};

use super::verdicts::Printer;
use crate::output::Out;

pub(super) fn print(printer: &mut Printer<'_>, report: &Report, summary: bool) {
    for (heading, modality) in
        [("BLOCKING (alethic)", Modality::Alethic), ("ADVISORY (deontic)", Modality::Deontic)]
    {
        let verdicts = report.verdicts.iter().filter(|each| each.modality == modality);
        let mut group: Vec<_> = verdicts.filter(|each| each.verdict != Verdict::Pass).collect();
        // Violations first.
        group.sort_by_key(|each| each.verdict);
        if !group.is_empty() {
            printer.heading(heading);
        }
        group.into_iter().for_each(|verdict| printer.constraint(verdict));
    }
    if let Some(derivations) = report.derivations.get().filter(|all| !all.is_empty()) {
        printer.heading("DERIVATIONS");
        derivations.iter().for_each(|verdict| printer.derivation(verdict));
    }
    if !summary && !report.coverage.is_empty() {
        printer.heading("COVERAGE");
        for (fact_type, coverage) in report.coverage.iter() {
            let rows = if coverage.facts == 1 { "row" } else { "rows" };
            let note = if coverage.declared == Declared::Declared { "" } else { ", not covered" };
            let count = coverage.facts;
            printer.out.line(format_args!("    {fact_type}: {count} {rows} supplied{note}"));
        }
    }
    let Counts { pass, fail, warning, unchecked, vacuous } = report.counts;
    printer.out.line(format_args!(
        "pass={pass} fail={fail} warning={warning} unchecked={unchecked} vacuous={vacuous}"
    ));
}

pub(super) fn admission(out: &mut Out, admission: &Admission) {
    for row in &admission.admitted {
        let FactRef { fact_type, index } = &row.fact_ref;
        out.line(format_args!("ADMITTED {fact_type}[{index}]"));
    }
    for row in &admission.blocked {
        let FactRef { fact_type, index } = &row.fact_ref;
        out.line(format_args!("BLOCKED {fact_type}[{index}]: {}", row.blocked_by.join(", ")));
    }
}
