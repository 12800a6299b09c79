//! `gnd exp show`, as text.

use gnd_exp::{AttemptSummary, History, RunSummary};

use crate::output::Out;

const HEADINGS: [&str; 5] = ["RUN", "ATTEMPT", "SECONDS", "DISPOSITION", "CASES"];

pub(super) fn print(history: &History, out: &mut Out) {
    out.line(format_args!("{}: {}", history.id, history.title));
    if history.runs.is_empty() {
        return out.line("no runs yet");
    }
    let rows = history
        .runs
        .iter()
        .flat_map(|run| run.attempts.iter().map(move |attempt| row(run, attempt)));
    let rows: Vec<_> = [HEADINGS.map(str::to_owned)].into_iter().chain(rows).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].len()).max().unwrap_or(0);
    let (a, b, c, d) = (width(0), width(1), width(2), width(3));
    if rows.len() > 1 {
        out.line("");
        for [run, attempt, seconds, disposition, cases] in &rows {
            out.line(
                format!("{run:a$}  {attempt:>b$}  {seconds:>c$}  {disposition:d$}  {cases}")
                    .trim_end(),
            );
        }
    }
    out.line("");
    for run in &history.runs {
        let reason = run.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
        let best =
            run.best_attempt.map(|best| format!(" (best attempt: {best})")).unwrap_or_default();
        out.line(format_args!("{} {}{reason}{best}", run.id, verdict(run)));
    }
}

pub(super) fn verdict(run: &RunSummary) -> String {
    run.disposition
        .map_or("has no result: it was interrupted, or is still going".into(), |it| it.to_string())
}

pub(super) fn cases(attempt: &AttemptSummary) -> String {
    let cases = attempt.cases.iter().map(|case| {
        format!("{}{}: {}", case.id, if case.required { "" } else { " (diagnostic)" }, case.state)
    });
    cases.collect::<Vec<_>>().join(", ")
}

fn row(run: &RunSummary, attempt: &AttemptSummary) -> [String; 5] {
    let (index, seconds) = (attempt.index.to_string(), format!("{:.1}", attempt.seconds));
    [run.id.clone(), index, seconds, attempt.disposition.to_string(), cases(attempt)]
}
