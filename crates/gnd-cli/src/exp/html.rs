//! `gnd exp show`, as one page with no script and nothing from outside.

use std::fmt::{self, Display, Formatter};

use gnd_exp::{Disposition, History, RunSummary};

use super::table::{cases, verdict};

const HEAD: &str = r#"<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --good: #1a7f37; --bad: #c0262d; --dim: #59636e; --rule: #d1d9e0 }
@media (prefers-color-scheme: dark) { :root { --good: #56d364; --bad: #ff8a80; --dim: #a0a8b2; --rule: #3d444d } }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 { margin: 0; line-height: 1.2 }
summary { cursor: pointer; font-size: 1.15rem; font-weight: 600 }
details { border-top: 1px solid var(--rule); padding: .75rem 0 }
li { margin: .5rem 0 }
ol, ul { padding-left: 1.5rem }
ul, pre { font: .85rem/1.5 ui-monospace, monospace; white-space: pre-wrap }
.good { color: var(--good) } .bad { color: var(--bad) } .dim { color: var(--dim) }
</style>
"#;

/// Displays text as text.
struct Escaped<'a>(&'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| match c {
            '&' | '<' | '>' | '"' | '\'' => write!(f, "&#{};", u32::from(c)),
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                write!(f, "{}", c.escape_default())
            }
            _ if c.is_control() && !c.is_whitespace() => write!(f, "{}", c.escape_default()),
            _ => write!(f, "{c}"),
        })
    }
}

pub(super) struct Page<'a>(pub(super) &'a History);

impl Display for Page<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let History { id, title, task, runs, .. } = self.0;
        writeln!(f, "{HEAD}<title>{}</title>", Escaped(id))?;
        match runs.last() {
            Some(run) => writeln!(
                f,
                "<h1 class=\"{}\">{} {}</h1>",
                tone(run.disposition),
                Escaped(&run.id),
                verdict(run)
            )?,
            None => writeln!(f, "<h1>No runs yet</h1>")?,
        }
        writeln!(f, "<p>{} <span class=\"dim\">{}</span></p>", Escaped(title), Escaped(id))?;
        for (age, run) in runs.iter().rev().enumerate() {
            write_run(f, run, age == 0)?;
        }
        writeln!(
            f,
            "<details><summary>The task</summary><pre>{}</pre></details>\n</html>",
            Escaped(task)
        )
    }
}

fn tone(disposition: Option<Disposition>) -> &'static str {
    match disposition {
        Some(Disposition::Accepted) => "good",
        Some(_) => "bad",
        None => "dim",
    }
}

fn write_run(f: &mut Formatter<'_>, run: &RunSummary, open: bool) -> fmt::Result {
    let (open, class) = (if open { " open" } else { "" }, tone(run.disposition));
    writeln!(
        f,
        "<details{open}><summary>{} <span class=\"{class}\">{}</span></summary>",
        Escaped(&run.id),
        verdict(run)
    )?;
    writeln!(f, "<p>{}</p>\n<ol>", Escaped(run.reason.as_deref().unwrap_or("")))?;
    for attempt in &run.attempts {
        let (index, disposition) = (attempt.index, attempt.disposition);
        let best = if run.best_attempt == Some(index) { ", the best attempt" } else { "" };
        write!(
            f,
            "<li value=\"{index}\"><b class=\"{}\">{disposition}</b> ",
            tone(Some(disposition))
        )?;
        write!(
            f,
            "{} <span class=\"dim\">({:.1} s{best})</span><ul>",
            Escaped(&cases(attempt)),
            attempt.seconds
        )?;
        attempt.notes.iter().try_for_each(|note| write!(f, "<li>{}</li>", Escaped(note)))?;
        writeln!(f, "</ul></li>")?;
    }
    writeln!(f, "</ol></details>")
}
