//! The constraint families that are written at the top level.

use foldhash::HashSet;
use indexmap::IndexSet;

use super::guard::guard;
use crate::load::at::At;
use crate::load::context::Context;
use crate::load::findings::Path;
use crate::load::values::{allowed, numeric_order};
use crate::{Bound, Family, Operand, Partition, Primitive, RoleRef, Scope};

/// Role references as written, each with the role that it names, if any.
struct Sequence<'a>(Vec<(At<'a>, Option<RoleRef>)>);

impl Sequence<'_> {
    fn resolved(&self) -> Option<Vec<RoleRef>> {
        self.0.iter().map(|(_, role)| *role).collect()
    }
}

/// `None` after an error.
pub(in crate::load) fn top_family(cx: Context, at: At, path: Path) -> Option<Family> {
    let pair = |one, other| {
        let sequences = comparable(cx, [at.field(one), at.field(other)].into_iter(), path);
        Some((sequences[0].resolved()?, sequences[1].resolved()?))
    };
    Some(match at.string("type")? {
        "uniqueness" => Family::Uniqueness(joined(cx, at.list("role_refs"), path).resolved()?),
        "frequency" => {
            let bound = bound(cx, at, path);
            Family::Frequency(joined(cx, at.list("role_refs"), path).resolved()?, bound)
        }
        "mandatory-disjunctive" => {
            let roles = sequence(cx, at.list("role_refs"), path);
            check_one_subject(cx, roles.0.iter(), path);
            Family::MandatoryDisjunctive(roles.resolved()?)
        }
        "value" => value(cx, at, path)?,
        "subset" => {
            let (subset, superset) = pair("subset_role_seq", "superset_role_seq")?;
            Family::Subset { subset, superset }
        }
        "equality" => pair("role_seq_a", "role_seq_b").map(|(a, b)| Family::Equality(a, b))?,
        "exclusion" => pair("role_seq_a", "role_seq_b").map(|(a, b)| Family::Exclusion(a, b))?,
        "exclusive-or" => {
            let sequences = comparable(cx, at.list("role_seqs"), path);
            if sequences.iter().all(|sequence| sequence.0.len() == 1) {
                check_one_subject(cx, sequences.iter().flat_map(|sequence| &sequence.0), path);
            }
            Family::ExclusiveOr(sequences.iter().map(Sequence::resolved).collect::<Option<_>>()?)
        }
        "value-comparison" => {
            let sides = joined(cx, [at.field("role_a"), at.field("role_b")].into_iter(), path);
            let (a, b) = (sides.0[0].1?, sides.0[1].1?);
            check_durations(cx, at, [Some(a), Some(b)], path);
            Family::ValueComparison(Operand::Role(a), at.word("operator")?, Operand::Role(b))
        }
        "cardinality" => {
            let bound = bound(cx, at, path);
            let scope = match at.get("role_ref") {
                Some(role) => Scope::Role(role_ref(cx, role, path)?),
                None => Scope::Object(cx.object_type(
                    at.field("object_type").name(),
                    "string-ref",
                    path,
                )?),
            };
            Family::Cardinality(scope, bound)
        }
        "subtype-partition" => partition(cx, at, path)?,
        "textual" => Family::Textual(at.owned("expression")?),
        _ => Family::Guarded(guard(cx, at, path)?),
    })
}

fn role_ref(cx: Context, at: At, path: Path) -> Option<RoleRef> {
    let fact_type = cx.fact_type(at.field("fact_type").name(), "cross-ref", path)?;
    cx.role(fact_type, at.field("role").name(), "cross-ref", path)
}

fn sequence<'a>(cx: Context, refs: impl Iterator<Item = At<'a>>, path: Path) -> Sequence<'a> {
    Sequence(refs.map(|at| (at, role_ref(cx, at, path))).collect())
}

/// A sequence whose fact types are joined on the roles that it does not name.
fn joined<'a>(cx: Context, refs: impl Iterator<Item = At<'a>>, path: Path) -> Sequence<'a> {
    let sequence = sequence(cx, refs, path);
    let Some(roles) = sequence.resolved() else { return sequence };
    let fact_types: IndexSet<_> = roles.iter().map(|role| role.fact_type).collect();
    if fact_types.len() < 2 {
        return sequence;
    }
    let named: HashSet<_> = roles.into_iter().collect();
    for fact_type in fact_types {
        let all = (0..cx.domain[fact_type].roles.len()).map(|role| RoleRef { fact_type, role });
        let mut anchors =
            all.filter(|role| !named.contains(role)).map(|role| cx.domain[role].object_type);
        let mut seen = HashSet::default();
        let twice = anchors.find(|&it| cx.is_declared(it) && !seen.insert(it));
        let first =
            sequence.0.iter().find(|(_, role)| role.is_some_and(|it| it.fact_type == fact_type));
        if let Some((twice, (at, _))) = twice.zip(first) {
            let message = format!(
                "`{}` has two unlisted roles of type `{}`, so it is unclear which one joins it to the others",
                cx.domain[fact_type].id, cx.domain[twice].id
            );
            cx.error("join-anchor-ambiguous", path, *at, message);
        }
    }
    sequence
}

/// Two or more sequences whose tuples are compared.
fn comparable<'a>(
    cx: Context,
    lists: impl Iterator<Item = At<'a>> + Clone,
    path: Path,
) -> Vec<Sequence<'a>> {
    let sequences: Vec<_> = lists.clone().map(|list| joined(cx, list.items(), path)).collect();
    let length = sequences.first().map_or(0, |first| first.0.len());
    if let Some((list, odd)) =
        lists.zip(&sequences).find(|(_, sequence)| sequence.0.len() != length)
    {
        let message =
            format!("this sequence has {} role(s) and the first has {length}", odd.0.len());
        cx.error("role-seq-arity", path, list, message);
        return sequences;
    }
    for position in 0..length {
        let Some(first) = sequences[0].0[position].1 else { continue };
        let mut others =
            sequences.iter().filter_map(|it| Some((it.0[position].0, it.0[position].1?)));
        let player = |role: RoleRef| cx.domain[role].object_type;
        if let Some((at, other)) = others.find(|it| !cx.are_compatible(player(first), player(it.1)))
        {
            cx.error("role-seq-type-compat", path, at, mismatch(cx, other, first));
        }
    }
    sequences
}

fn mismatch(cx: Context, role: RoleRef, first: RoleRef) -> String {
    let player = |role: RoleRef| &cx.domain[cx.domain[role].object_type].id;
    let (name, first_name) = (cx.role_name(role), cx.role_name(first));
    format!("{name} is played by `{}`, but {first_name} by `{}`", player(role), player(first))
}

fn check_one_subject<'s, 'a: 's>(
    cx: Context,
    roles: impl Iterator<Item = &'s (At<'a>, Option<RoleRef>)> + Clone,
    path: Path,
) {
    if let Some((at, _)) = roles.clone().find(|(_, role)| role.is_none()) {
        let message = "all the roles need the very same type, and this names no role";
        return cx.error("disjunctive-subject-type", path, *at, message);
    }
    let player = |role: RoleRef| cx.domain[role].object_type;
    let mut roles = roles
        .filter_map(|(at, role)| Some((*at, (*role)?)))
        .filter(|it| cx.is_declared(player(it.1)));
    let Some((_, first)) = roles.next() else { return };
    if let Some((at, other)) = roles.find(|it| player(it.1) != player(first)) {
        let message =
            format!("{}; all the roles need the very same type", mismatch(cx, other, first));
        cx.error("disjunctive-subject-type", path, at, message);
    }
}

pub(super) fn check_durations(cx: Context, at: At, sides: [Option<RoleRef>; 2], path: Path) {
    let [a, b] = sides
        .map(|side| side.is_some_and(|it| cx.domain[it].primitive == Some(Primitive::Duration)));
    if a != b {
        let other = at.field(if a { "role_b" } else { "role_a" });
        cx.error(
            "temporal-comparison-type",
            path,
            other,
            "a Duration role compares only with another Duration role",
        );
    }
}

pub(super) fn bound(cx: Context, constraint: At, path: Path) -> Bound {
    let at = constraint.field("bound");
    let [min, max] = ["min", "max"].map(|key| at.get(key).map(|end| cx.scalar(end, None)));
    if min.zip(max).is_some_and(|(min, max)| numeric_order(&min, &max).is_some_and(|it| it.is_gt()))
    {
        cx.error(
            "count-bound-order",
            format_args!("{path}.bound"),
            at,
            "`min` is above `max`, so no count fits",
        );
    }
    Bound { min: at.count("min"), max: at.count("max") }
}

pub(super) fn value(cx: Context, at: At, path: Path) -> Option<Family> {
    let role = at.get("role_ref").map(|role| role_ref(cx, role, path));
    let object_type = cx.object_type(at.field("object_type").name(), "string-ref", path)?;
    let allowed = allowed(cx, at, object_type, path);
    let of = match role {
        Some(role) => Scope::Role(role?),
        None => Scope::Object(object_type),
    };
    Some(Family::Value { of, object_type, allowed })
}

fn partition(cx: Context, at: At, path: Path) -> Option<Family> {
    let [exclusive, exhaustive] = ["exclusive", "exhaustive"].map(|key| at.flag(key) == Some(true));
    if !exclusive && !exhaustive {
        let message = "this says nothing; set `exclusive` or `exhaustive` to true";
        cx.error("partition-asserts-nothing", path, at.field("type"), message);
    }
    let resolve = |name: At| cx.object_type(name.name(), "string-ref", path);
    let supertype = resolve(at.field("supertype"));
    let subtypes: Vec<_> = at.list("subtypes").map(resolve).collect();
    let subtypes = subtypes.into_iter().collect::<Option<_>>()?;
    Some(Family::SubtypePartition(Partition {
        supertype: supertype?,
        subtypes,
        exclusive,
        exhaustive,
    }))
}
