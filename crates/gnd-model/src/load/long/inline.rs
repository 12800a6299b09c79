//! The constraint families that are written inside a fact type.

use gnd_syntax::{Decimal, Integer, Scalar};

use super::families::{bound, check_durations, value};
use crate::load::at::At;
use crate::load::context::{Context, shown};
use crate::load::findings::Path;
use crate::{FactTypeId, Family, Operand, Primitive, Ring, RingProperty, RoleRef, Word};

const CLOCK: [&str; 5] = ["now", "today", "current_date", "current_time", "current_timestamp"];

/// `None` after an error.
pub(in crate::load) fn inline_family(
    cx: Context,
    at: At,
    host: FactTypeId,
    path: Path,
) -> Option<Family> {
    let role = |name: At| cx.role(host, name.name(), "string-ref", path);
    let roles =
        || at.list("roles").map(role).collect::<Vec<_>>().into_iter().collect::<Option<Vec<_>>>();
    Some(match at.string("type")? {
        "uniqueness" => Family::Uniqueness(roles()?),
        "mandatory" => Family::Mandatory(role(at.field("role"))?),
        "frequency" => {
            let bound = bound(cx, at, path);
            Family::Frequency(roles()?, bound)
        }
        "value" => value(cx, at, path)?,
        "ring" => ring(cx, at, host, path)?,
        "value-comparison" => comparison(cx, at, host, path)?,
        _ => anchored(cx, at, host, path)?,
    })
}

fn ring(cx: Context, at: At, host: FactTypeId, path: Path) -> Option<Family> {
    let fault = match &cx.domain[host].roles[..] {
        [one, other] if cx.are_compatible(one.object_type, other.object_type) => None,
        [one, other] => Some(format!(
            "a ring constraint needs roles of compatible types, and `{}` and `{}` have no common supertype",
            cx.domain[one.object_type].id, cx.domain[other.object_type].id
        )),
        roles => Some(format!("a ring constraint needs exactly two roles, not {}", roles.len())),
    };
    fault.into_iter().for_each(|fault| cx.error("ring-binary", path, at.field("type"), fault));
    let variant = at.string("variant")?;
    let ring = match RingProperty::from_word(variant) {
        Some(property) => Ring(property, None),
        None => {
            let (first, second) = variant.split_once('-')?;
            Ring(RingProperty::from_word(first)?, RingProperty::from_word(second))
        }
    };
    Some(Family::Ring(host, ring))
}

fn comparison(cx: Context, at: At, host: FactTypeId, path: Path) -> Option<Family> {
    let sides = [at.field("role_a"), at.field("role_b")];
    let named = |side: At| {
        let role = cx.domain[host].role_named(side.field("role").text())?;
        Some(RoleRef { fact_type: host, role })
    };
    let roles = sides.map(named);
    check_durations(cx, at, roles, path);
    if let Some(unknown) =
        sides.iter().filter(|side| named(**side).is_none()).find_map(|it| it.get("role"))
    {
        cx.role(host, unknown.name(), "string-ref", path);
        return None;
    }
    if roles == [None, None] {
        let names = cx.domain[host].roles.iter().map(|role| &*role.name);
        let hint =
            sides.iter().map(|it| cx.hint(it.text(), names.clone())).max().unwrap_or_default();
        let message = format!("neither side is a role of `{}`{hint}", cx.domain[host].id);
        cx.error("string-ref", path, sides[0], message);
        return None;
    }
    let operand = |side: usize| {
        let facing = roles[1 - side].and_then(|role| cx.domain[role].primitive);
        match (roles[side], sides[side].get("literal")) {
            (Some(role), _) => Operand::Role(role),
            (None, Some(literal)) => Operand::Literal(cx.scalar(literal, facing)),
            (None, None) => bare(sides[side].text(), facing, cx.domain.is_compact()),
        }
    };
    Some(Family::ValueComparison(operand(0), at.word("operator")?, operand(1)))
}

fn bare(text: &str, facing: Option<Primitive>, exact: bool) -> Operand {
    let word = text.to_lowercase();
    if CLOCK.contains(&word.strip_suffix("()").unwrap_or(&word)) {
        return Operand::Clock;
    }
    let are_digits =
        |pair: &[u8]| pair[1] != b'_' || (pair[0].is_ascii_digit() && pair[2].is_ascii_digit());
    let is_grouped = format!(" {} ", word.trim()).as_bytes().windows(3).all(are_digits);
    let number = if is_grouped { word.trim().replace('_', "") } else { String::new() };
    let converted = match facing {
        Some(Primitive::Integer) => Integer::parse(&number, 10).map(Scalar::Integer),
        Some(Primitive::Number) if exact => Decimal::parse(&number).map(Scalar::Decimal),
        Some(Primitive::Float | Primitive::Number) => {
            number.parse().ok().filter(|it: &f64| it.is_finite()).map(Scalar::Float)
        }
        Some(Primitive::Boolean) => word.parse().ok().map(Scalar::Bool),
        _ => None,
    };
    Operand::Bare(converted.unwrap_or_else(|| Scalar::Text(text.into())))
}

fn anchored(cx: Context, at: At, host: FactTypeId, path: Path) -> Option<Family> {
    let Some(name) = at.get("role") else {
        let roles = (0..cx.domain[host].roles.len()).map(|role| RoleRef { fact_type: host, role });
        return Some(Family::Anchored(roles.collect()));
    };
    let role = cx.role(host, name.name(), "anchored-invalid", format_args!("{path}.role"))?;
    for recogniser in at.list("recognise") {
        let fitting: &[Primitive] = match recogniser.text() {
            "integer" | "time-fs" => &[Primitive::Integer],
            "decimal" => &[Primitive::Float, Primitive::Number],
            "percent" => &[Primitive::Integer, Primitive::Float, Primitive::Number],
            _ => &[Primitive::Date],
        };
        if !cx.domain[role].primitive.is_some_and(|primitive| fitting.contains(&primitive)) {
            let fitting: Vec<_> = fitting.iter().map(|it| it.as_str()).collect();
            let message = format!(
                "{} needs a role of type {}",
                shown(recogniser.text()),
                fitting.join(" or ")
            );
            cx.error("anchored-invalid", format_args!("{path}.recognise"), recogniser, message);
        }
    }
    Some(Family::Anchored(vec![role]))
}
