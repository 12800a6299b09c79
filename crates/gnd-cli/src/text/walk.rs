//! A plan or an audit. A verdict that a step left alone is printed once, where it first appears.

use std::collections::HashMap;
use std::fmt;

use gnd::report::{
    ConstraintVerdict, Counts, DerivationVerdict, Document, Row, Snapshot, Step, Transition,
    Verdict,
};

use super::verdicts::Printer;
use super::{BOLD, YELLOW};

/// A longer walk lists only the steps that have a finding.
const STEPS: usize = 50;
/// A final state with more rows is not printed.
const STATE_ROWS: usize = 20;

/// The verdicts of one state that do not pass and that the state before did not have.
#[derive(Default)]
struct News<'a> {
    constraints: Vec<&'a ConstraintVerdict>,
    derivations: Vec<&'a DerivationVerdict>,
    /// The references of those that it did have.
    standing: Vec<&'a str>,
}

/// Remembers what has been printed.
#[derive(Default)]
struct Seen<'a> {
    constraints: HashMap<&'a str, &'a ConstraintVerdict>,
    derivations: HashMap<&'a str, &'a DerivationVerdict>,
}

impl<'a> Seen<'a> {
    fn advance(&mut self, snapshot: Option<&'a Snapshot>) -> News<'a> {
        let mut news = News::default();
        let Some(snapshot) = snapshot else { return news };
        for verdict in &snapshot.verdicts {
            let name = verdict.constraint_ref.as_str();
            if verdict.verdict == Verdict::Pass {
                self.constraints.remove(name);
            } else if self.constraints.insert(name, verdict) == Some(verdict) {
                news.standing.push(name);
            } else {
                news.constraints.push(verdict);
            }
        }
        for verdict in snapshot.derivations.iter().flatten() {
            let name = verdict.derivation_ref.as_str();
            if verdict.verdict == Verdict::Pass {
                self.derivations.remove(name);
            } else if self.derivations.insert(name, verdict) == Some(verdict) {
                news.standing.push(name);
            } else {
                news.derivations.push(verdict);
            }
        }
        news
    }
}

impl News<'_> {
    fn is_empty(&self) -> bool {
        self.constraints.is_empty() && self.derivations.is_empty()
    }

    fn print(&self, printer: &mut Printer<'_>) {
        self.constraints.iter().for_each(|verdict| printer.constraint(verdict));
        self.derivations.iter().for_each(|verdict| printer.derivation(verdict));
    }
}

pub(super) fn print(printer: &mut Printer<'_>, walk: &Transition, summary: bool) {
    let mut seen = Seen::default();
    let news = seen.advance(walk.pre_snapshot.as_ref());
    let obligations = walk.pre_snapshot_verdicts.as_deref().unwrap_or_default();
    section(printer, "PRE-STATE", news.is_empty() && obligations.is_empty());
    news.print(printer);
    obligations.iter().for_each(|finding| printer.finding(finding));

    steps(printer, walk.steps.as_deref().unwrap_or_default(), &mut seen, summary);
    match &walk.frame_verdicts {
        Some(findings) => {
            section(printer, "FRAME", findings.is_empty() && walk.unframed_differences.is_empty());
            findings.iter().for_each(|finding| printer.finding(finding));
            walk.unframed_differences.iter().for_each(|name| unframed(printer, name));
        }
        // A summary has no final state, and neither has a walk that stopped at a limit.
        None => walk.computed_post.get().into_iter().for_each(|state| {
            net_changes(printer, walk);
            whole_state(printer, state);
        }),
    }

    let news = seen.advance(walk.post_snapshot.as_ref());
    if walk.post_snapshot.is_some() {
        section(printer, "POST-STATE", news.is_empty() && news.standing.is_empty());
    }
    news.print(printer);
    printer.list("as above:", &news.standing, news.standing.len());
    if let Some(unmet) = &walk.goal_verdicts {
        section(printer, "GOALS", unmet.is_empty());
        unmet.iter().for_each(|finding| printer.finding(finding));
    }
    let Counts { fail, warning, unchecked, vacuous, .. } = printer.counts;
    let steps = walk.steps.as_ref().map_or(0, Vec::len);
    printer.out.line(format_args!(
        "steps={steps} fail={fail} warning={warning} unchecked={unchecked} vacuous={vacuous}"
    ));
}

fn section(printer: &mut Printer<'_>, heading: &str, is_clean: bool) {
    printer.out.styled(BOLD, heading, if is_clean { ": ok" } else { "" });
}

fn steps<'a>(printer: &mut Printer<'_>, steps: &'a [Step], seen: &mut Seen<'a>, summary: bool) {
    let list_all = !summary && steps.len() <= STEPS;
    for step in steps {
        let news = seen.advance(Some(&step.intermediate));
        if !list_all && news.is_empty() && step.verdicts.is_empty() {
            continue;
        }
        let heading = format_args!("STEP {} ({})", step.index, step.operation);
        let gap = if step.bindings.is_empty() { "" } else { " " };
        printer.out.styled(BOLD, heading, format_args!("{gap}{}", step.bindings));
        for change in &step.derived_changes {
            facts(printer, "derived -", &change.fact_type, &change.removed);
            facts(printer, "derived +", &change.fact_type, &change.added);
        }
        step.verdicts.iter().for_each(|finding| printer.finding(finding));
        news.print(printer);
    }
}

fn unframed(printer: &mut Printer<'_>, fact_type: &str) {
    let rest = format_args!(
        ": {fact_type} differs in the claimed state although no step touches it; \
         --frame all makes that a failure"
    );
    printer.out.styled(YELLOW, "WARNING", rest);
}

fn net_changes(printer: &mut Printer<'_>, walk: &Transition) {
    printer.out.styled(BOLD, "NET CHANGES", if walk.changes.is_empty() { ": none" } else { "" });
    for (fact_type, change) in walk.changes.iter() {
        facts(printer, "-", fact_type, &change.removed);
        facts(printer, "+", fact_type, &change.added);
    }
}

fn whole_state(printer: &mut Printer<'_>, state: &Document) {
    let rows: usize = state.facts.iter().map(|(_, rows)| rows.len()).sum();
    if rows > STATE_ROWS {
        let rest = format_args!(": {rows} rows; --post-out FILE writes them");
        return printer.out.styled(BOLD, "COMPUTED POST", rest);
    }
    printer.heading("COMPUTED POST");
    for (fact_type, rows) in state.facts.iter() {
        rows.iter().for_each(|row| printer.out.line(format_args!("    {}", Fact(fact_type, row))));
    }
}

fn facts(printer: &mut Printer<'_>, mark: &str, fact_type: &str, rows: &[Row]) {
    printer.list(mark, rows.iter().map(|row| Fact(fact_type, row)), rows.len());
}

struct Fact<'a>(&'a str, &'a Row);

impl fmt::Display for Fact<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}({})", self.0, self.1)
    }
}
