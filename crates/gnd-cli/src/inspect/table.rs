//! Rows as aligned text, or as CSV.

use std::io::Write;

use clap::ValueEnum;
use gnd::report::{Cell, Scalar};
use unicode_width::UnicodeWidthStr;

use crate::output::Out;

/// A longer value pushes its own row out of line, and not every other row.
const WIDEST: usize = 40;

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub(super) enum Format {
    #[default]
    Text,
    Json,
    Csv,
}

pub(super) fn count(rows: usize) -> String {
    format!("{rows} {}", if rows == 1 { "row" } else { "rows" })
}

pub(super) fn text<'c>(
    out: &mut Out,
    columns: &[&str],
    rows: impl Iterator<Item = impl Iterator<Item = &'c Cell>> + Clone,
) {
    let mut widths: Vec<usize> = columns.iter().map(|name| name.width()).collect();
    for row in rows.clone() {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = cell.to_string().width().min(WIDEST).max(*width);
        }
    }
    let mut line = |cells: &mut dyn Iterator<Item = String>| {
        let mut line = String::new();
        for (cell, width) in cells.zip(&widths) {
            line.push_str(&cell);
            line.extend(std::iter::repeat_n(' ', width.saturating_sub(cell.width()) + 2));
        }
        out.line(line.trim_end());
    };
    line(&mut columns.iter().map(ToString::to_string));
    line(&mut widths.iter().map(|&width| "-".repeat(width)));
    rows.for_each(|row| line(&mut row.map(Cell::to_string)));
}

pub(super) fn csv<'c>(
    out: &mut Out,
    columns: &[&str],
    rows: impl Iterator<Item = impl Iterator<Item = &'c Cell>>,
) {
    let field = |cell: &Cell| match cell {
        Cell::Scalar(Scalar::Text(text)) => text_field(text),
        other => other.to_string(),
    };
    let mut record = |fields: Vec<String>| _ = writeln!(out, "{}", fields.join(","));
    record(columns.iter().map(|name| text_field(name)).collect());
    rows.for_each(|row| record(row.map(field).collect()));
}

/// An apostrophe keeps a spreadsheet from running text as a formula. Quotes also go round what
/// another locale would take for a separator, since a formula could start after it.
fn text_field(text: &str) -> String {
    let is_formula = text.starts_with(['\t', '\r', '\n'])
        || text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    let guard = if is_formula { "'" } else { "" };
    if text.is_empty() || text.trim() != text || text.contains([',', ';', '"', '\t', '\r', '\n']) {
        format!("\"{guard}{}\"", text.replace('"', "\"\""))
    } else {
        format!("{guard}{text}")
    }
}
