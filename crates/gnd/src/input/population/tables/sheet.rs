//! Reads the cells of one table by the types of their roles.
//!
//! A cell such as `03/04/2031` or `1,234` has two readings. It waits until the whole column has
//! been seen, and is refused unless another cell or an option settles which is meant.

use std::borrow::Cow;

use gnd_model::{FactTypeId, Primitive};
use gnd_syntax::{Decimal, Event, Integer, Node, Span, excerpt, quoted};

use super::dates;
use super::numbers::{self, Amount};
use crate::input::issues::shown;
use crate::input::population::builder::{Builder, Filling, Rule};
use crate::{DateOrder, DecimalMark, Options};

const ORDERS: [DateOrder; 2] = [DateOrder::DayFirst, DateOrder::MonthFirst];
const MARKS: [DecimalMark; 2] = [DecimalMark::Point, DecimalMark::Comma];
/// Positions in [`MARKS`].
const POINT: usize = 0;
const COMMA: usize = 1;

pub(super) struct Sheet<'b, 'm> {
    pub(super) builder: &'b mut Builder<'m>,
    table: Filling,
    /// What messages call the table.
    label: &'b str,
    columns: Vec<Column>,
    options: &'b Options,
    /// Whether the format makes `1.234` a decimal when nothing speaks against that.
    pub(super) presumes_point: bool,
    rows: usize,
}

#[derive(Default)]
struct Column {
    primitive: Option<Primitive>,
    /// For each of the two conventions, the first cell that only it can read.
    proof: [Option<Written>; 2],
    waiting: Vec<Written>,
    currency: Option<char>,
}

#[derive(Clone)]
struct Written {
    text: Box<str>,
    row: usize,
    span: Span,
}

impl<'b, 'm> Sheet<'b, 'm> {
    pub(super) fn new(
        builder: &'b mut Builder<'m>,
        id: FactTypeId,
        label: &'b str,
        options: &'b Options,
    ) -> Self {
        let columns = builder.domain[id]
            .roles
            .iter()
            .map(|role| Column { primitive: role.primitive, ..Column::default() })
            .collect();
        let table = builder.open(id, Span::default());
        Self { builder, table, label, columns, options, presumes_point: true, rows: 0 }
    }

    #[inline]
    pub(super) fn begin_row(&mut self, offset: u32) {
        self.table.row = self.rows;
        self.rows += 1;
        self.builder.begin_row(&mut self.table, offset);
    }

    pub(super) fn primitive(&self, role: usize) -> Option<Primitive> {
        self.columns[role].primitive
    }

    fn role_name(&self, role: usize) -> &'m str {
        &self.builder.domain[self.table.id].roles[role].name
    }

    #[cold]
    pub(super) fn missing(&mut self, role: usize, span: Span) {
        let (name, row) = (shown(self.role_name(role)), self.rows);
        let message = format!(
            "data row {row} of {} has no value for the role {name}; fill it in, or leave the row out",
            self.label
        );
        self.builder.report_row(Rule::MissingRole, &self.table, None, message, span);
    }

    #[cold]
    pub(super) fn reject(&mut self, role: usize, rule: Rule, why: &str, span: Span) {
        let name = self.role_name(role);
        let message = format!(
            "column {}, data row {} of {}: {why}",
            shown(name),
            self.table.row + 1,
            self.label
        );
        self.builder.report_row(rule, &self.table, Some(name), message, span);
    }

    #[inline]
    pub(super) fn put(&mut self, role: usize, event: &Event<'_>, span: Span) {
        if !self.builder.put(&self.table, role, event, span) {
            let object_type = self.builder.domain[self.table.id].roles[role].object_type;
            let why = self.builder.misfit(object_type, &Node::from(event.clone().into_kind()));
            self.reject(role, Rule::CellMismatch, &why, span);
        }
    }

    /// A cell that holds text, which only a role of strings takes just as it is.
    #[inline]
    pub(super) fn text(&mut self, role: usize, text: &str, span: Span) {
        let primitive = match self.primitive(role) {
            Some(Primitive::String | Primitive::Binary) => {
                return self.put(role, &Event::Text(text.into()), span);
            }
            Some(primitive) => primitive,
            None => return self.put(role, &untyped(text), span),
        };
        let text = text.trim();
        match primitive {
            _ if text.is_empty() => self.missing(role, span),
            Primitive::Boolean => self.put(
                role,
                &numbers::boolean(text).map_or(Event::Text(text.into()), Event::Bool),
                span,
            ),
            Primitive::Date | Primitive::DateTime => {
                let is_clean = text.as_bytes().get(4) == Some(&b'-')
                    && text.as_bytes().get(10).is_none_or(|&byte| byte == b'T');
                if !(is_clean
                    && self.builder.put(&self.table, role, &Event::Text(text.into()), span))
                {
                    self.weigh(role, text, span);
                }
            }
            _ => match text.parse() {
                Ok(integer) => self.put(role, &Event::Integer(integer), span),
                Err(_)
                    if self.columns[role].proof[POINT].is_some()
                        && numbers::is_plain_decimal(text) =>
                {
                    self.number(role, text, span)
                }
                Err(_) => self.weigh(role, text, span),
            },
        }
    }

    /// A number in digits, `-`, `.` and `e` alone.
    pub(super) fn number(&mut self, role: usize, plain: &str, span: Span) {
        if let Some(integer) = Integer::parse(plain, 10) {
            return self.put(role, &integer.into(), span);
        }
        let wants_integer =
            matches!(self.primitive(role), Some(Primitive::Integer | Primitive::Duration));
        match (wants_integer.then(|| Decimal::parse(plain)).flatten(), Event::float(plain.into())) {
            (_, Err(fault)) => self.reject(role, Rule::CellMismatch, &fault.to_string(), span),
            (Some(_), _) if numbers::hides_digits(plain) => {
                let why = format!("{} may have been rounded; write all its digits", excerpt(plain));
                self.reject(role, Rule::CellMismatch, &why, span);
            }
            (Some(Decimal { digits, scale: 0 }), _) => self.put(role, &digits.into(), span),
            (_, Ok(float)) => self.put(role, &float, span),
        }
    }

    fn holds_dates(&self, role: usize) -> bool {
        matches!(self.primitive(role), Some(Primitive::Date | Primitive::DateTime))
    }

    /// The clean spelling of a cell under each convention.
    fn readings(&self, role: usize, text: &str) -> [Option<String>; 2] {
        match self.primitive(role) {
            Some(Primitive::Date) => ORDERS.map(|order| dates::date(text, order)),
            Some(Primitive::DateTime) => ORDERS.map(|order| dates::date_time(text, order)),
            _ => MARKS.map(|mark| Amount::of(text).plain(mark)),
        }
    }

    fn put_clean(&mut self, role: usize, clean: &str, span: Span) {
        if self.holds_dates(role) {
            self.put(role, &Event::Text(clean.into()), span)
        } else {
            self.number(role, clean, span)
        }
    }

    /// Puts a cell that has one reading, and holds back one that has two.
    fn weigh(&mut self, role: usize, text: &str, span: Span) {
        let text = &*numbers::narrowed(text);
        let (readings, row) = (self.readings(role, text), self.table.row);
        let (column, written) =
            (&mut self.columns[role], || Written { text: text.into(), row, span });
        if Amount::of(text)
            .currency
            .is_some_and(|currency| *column.currency.get_or_insert(currency) != currency)
        {
            return self.reject(
                role,
                Rule::CellMismatch,
                "the column mixes currencies; use one",
                span,
            );
        }
        let (side, clean) = match readings {
            [Some(one), Some(other)] if one == other => return self.put_clean(role, &one, span),
            [Some(_), Some(_)] => return column.waiting.push(written()),
            [Some(clean), None] => (0, clean),
            [None, Some(clean)] => (1, clean),
            [None, None] => {
                let why = format!("{} {}", quoted(&excerpt(text)), unreadable(column.primitive));
                return self.reject(role, Rule::CellMismatch, &why, span);
            }
        };
        column.proof[side].get_or_insert_with(written);
        self.put_clean(role, &clean, span);
    }

    /// Settles the cells that were held back.
    pub(super) fn finish(mut self) {
        let roles = 0..self.columns.len();
        self.presumes_point &= roles
            .clone()
            .all(|role| self.holds_dates(role) || self.columns[role].proof[COMMA].is_none());
        for role in roles {
            let Some(side) = self.convention(role) else { continue };
            for Written { text, row, span } in std::mem::take(&mut self.columns[role].waiting) {
                self.table.seek(row);
                let clean = self.readings(role, &text)[side].take().unwrap_or_default();
                self.put_clean(role, &clean, span);
            }
        }
    }

    /// Which convention a column follows, if that matters and is known. If it is not, says so.
    fn convention(&mut self, role: usize) -> Option<usize> {
        let (rule, option, words, chosen) = if self.holds_dates(role) {
            let chosen = ORDERS.iter().position(|&order| Some(order) == self.options.date_order);
            (Rule::AmbiguousDate, "--date-order", ["day-first", "month-first"], chosen)
        } else {
            let chosen = MARKS.iter().position(|&mark| Some(mark) == self.options.decimal_mark);
            (Rule::AmbiguousNumber, "--decimal-mark", ["point", "comma"], chosen)
        };
        let column = &self.columns[role];
        let shows = |cell: &Written, side: usize| {
            format!(
                "{} in data row {} fits only {option} {}",
                shown(&cell.text),
                cell.row + 1,
                words[side]
            )
        };
        let proved =
            column.proof.iter().enumerate().find_map(|(side, proof)| Some((side, proof.as_ref()?)));
        let (cell, why) = match (&column.proof, proved, column.waiting.first(), chosen) {
            ([Some(one), Some(other)], ..) => (
                other,
                format!(
                    "{}, but {}; write the whole column one way",
                    shows(one, 0),
                    shows(other, 1)
                ),
            ),
            (_, _, None, _) => return None,
            (_, Some((side, proof)), _, Some(chosen)) if side != chosen => {
                (proof, format!("{}; correct the cell or the option", shows(proof, side)))
            }
            (_, Some((side, _)), ..) | (.., Some(side)) => return Some(side),
            (_, None, Some(first), None) if self.is_presumed(role) => {
                let (span, name) = (first.span, self.role_name(role));
                let message = format!(
                    "the points in the column {} of {} are read as decimal points; say so, or otherwise, with {option}",
                    shown(name),
                    self.label
                );
                let path = format!("$.facts.{}", self.builder.domain[self.table.id].id);
                self.builder.warn("decimal-mark-presumed", path, message, Some(span));
                return Some(POINT);
            }
            (_, None, Some(first), None) => {
                let [one, other] = self.readings(role, &first.text).map(Option::unwrap_or_default);
                let mend = format!("give {option} {} or {option} {}", words[0], words[1]);
                (
                    first,
                    format!(
                        "{} could be {one} or {other}, and no cell of the column settles it; {mend}",
                        shown(&first.text)
                    ),
                )
            }
        };
        let (row, span) = (cell.row, cell.span);
        self.table.seek(row);
        self.reject(role, rule, &why, span);
        None
    }

    /// `1.234` is how a clean file spells a decimal, so it must not need an option.
    fn is_presumed(&self, role: usize) -> bool {
        let column = &self.columns[role];
        self.presumes_point
            && matches!(column.primitive, Some(Primitive::Float | Primitive::Number))
            && column.waiting.iter().all(|cell| {
                cell.text.bytes().all(|byte| byte.is_ascii_digit() || matches!(byte, b'.' | b'-'))
            })
    }
}

fn unreadable(primitive: Option<Primitive>) -> &'static str {
    match primitive {
        Some(Primitive::Date) => {
            "is not a real day with a four-digit year and no time; write it like 2031-03-01"
        }
        Some(Primitive::DateTime) => {
            "is not a real day with a four-digit year and a time; write it like 2031-03-01T09:30:00Z"
        }
        _ => "is not a number; write it like 1234.5, with no unit or percent sign",
    }
}

/// With no type to go by, a cell is a number or a boolean only if JSON would spell one that way.
fn untyped(text: &str) -> Event<'_> {
    let digits = text.strip_prefix('-').unwrap_or(text);
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, "0"));
    let is_run = |run: &str| !run.is_empty() && run.bytes().all(|byte| byte.is_ascii_digit());
    let is_number = is_run(whole) && is_run(fraction) && (whole == "0" || !whole.starts_with('0'));
    let number = || {
        Integer::parse(text, 10).map(Event::from).or_else(|| Event::float(Cow::Borrowed(text)).ok())
    };
    text.parse()
        .ok()
        .map(Event::Bool)
        .or_else(|| is_number.then(number)?)
        .unwrap_or(Event::Text(text.into()))
}
