//! Object types, in either form, and what they inherit.

use super::at::{At, Member};
use super::context::Context;
use super::findings::Findings;
use crate::analysis::components;
use crate::{Domain, ObjectKind, ObjectType, ObjectTypeId, Primitive, Word};

/// Fills `domain.object_types`, with the stand-in for undeclared types last.
pub(super) fn declare(domain: &mut Domain, members: &[Member], findings: &Findings) {
    let exact = domain.is_compact();
    domain.object_types = members.iter().map(|member| declared(*member, exact)).collect();
    domain.object_types.push(named(""));
    let cx = Context { domain, findings };
    let links: Vec<_> = members.iter().map(|member| links(cx, *member)).collect();
    for (object_type, (supertypes, value_type)) in domain.object_types.iter_mut().zip(links) {
        object_type.supertypes = supertypes;
        object_type.reference_value_type = value_type.filter(|_| object_type.has_reference);
    }
    inherit(domain);
    warn_of_cycles(Context { domain, findings }, members);
}

fn named(id: &str) -> ObjectType {
    ObjectType {
        id: id.into(),
        name: id.into(),
        description: None,
        kind: ObjectKind::Value,
        primitive: None,
        identifier: None,
        has_reference: false,
        reference_value_type: None,
        inherits_reference: false,
        supertypes: Vec::new(),
        defined_in_prose: false,
        scale: None,
        values: None,
    }
}

fn declared(member: Member, exact: bool) -> ObjectType {
    let (id, body) = (member.anchor().text(), member.body);
    let is_entity = body.string("kind") == Some("entity");
    let primitive = Primitive::from_word(body.field("primitive").text()).filter(|_| !is_entity);
    let scale = body.count("scale").filter(|_| exact && primitive == Some(Primitive::Number));
    ObjectType {
        name: body.string("name").unwrap_or(id).into(),
        description: body.get("description").map(|it| it.field("summary").text().into()),
        kind: if is_entity { ObjectKind::Entity } else { ObjectKind::Value },
        primitive,
        has_reference: is_entity && body.get("reference").is_some(),
        inherits_reference: body.flag("inherits_reference") == Some(true),
        defined_in_prose: matches!(body.string("derivation"), Some("derived" | "semiderived")),
        scale: scale.map(|scale| u32::try_from(scale).unwrap_or(u32::MAX)),
        ..named(id)
    }
}

/// Its supertypes, and the value type of its reference.
fn links(cx: Context, member: Member) -> (Vec<ObjectTypeId>, Option<ObjectTypeId>) {
    let id = member.anchor().text();
    let supertypes = member.body.list("subtype_of").filter_map(|name| {
        cx.object_type(
            name.name(),
            "subtype-ref",
            format_args!("$.object_types[id={id}].subtype_of"),
        )
    });
    let value_type = |name: At| {
        let path = format_args!("$.object_types[id={id}].reference.value_type");
        let found = cx.object_type(name.name(), "reference-value-type", path)?;
        if cx.domain[found].kind != ObjectKind::Value {
            let message =
                format!("`{}` is an entity type; a reference needs a value type", name.text());
            cx.error("reference-value-type", path, name, message);
        }
        Some(found)
    };
    let reference = member.body.get("reference").and_then(|it| it.get("value_type"));
    (supertypes.collect(), reference.and_then(value_type))
}

fn only<T: PartialEq>(mut answers: impl Iterator<Item = T>) -> Option<T> {
    let first = answers.next()?;
    answers.all(|other| other == first).then_some(first)
}

/// Gives each entity type the identifier, primitive and scale of its reference or its supertypes.
fn inherit(domain: &mut Domain) {
    let own = |domain: &Domain, id: ObjectTypeId| match domain[id].kind {
        ObjectKind::Value => Some(id),
        ObjectKind::Entity => domain[id].reference_value_type,
    };
    let mut edges = Vec::new();
    for id in domain.object_type_ids() {
        if let Some(identifier) = own(domain, id) {
            let (primitive, scale) = (domain[identifier].primitive, domain[identifier].scale);
            let object_type = &mut domain.object_types[id.index()];
            (object_type.identifier, object_type.primitive) = (Some(identifier), primitive);
            object_type.scale = scale;
        } else if domain[id].inherits_reference {
            edges.extend(domain[id].supertypes.iter().map(|supertype| (id.0, supertype.0)));
        }
    }
    for group in components(domain.object_types.len(), &edges) {
        let types = &domain.object_types;
        if group.iter().any(|&it| types[it].identifier.is_some() || !types[it].inherits_reference) {
            continue;
        }
        let parents = group.iter().flat_map(|&it| &types[it].supertypes).map(|&it| &domain[it]);
        let identifier = only(parents.clone().filter_map(|parent| parent.identifier));
        let primitive = only(parents.clone().filter_map(|parent| parent.primitive));
        let scale = parents.filter_map(|parent| parent.scale).min();
        for member in group {
            let object_type = &mut domain.object_types[member];
            (object_type.identifier, object_type.primitive) = (identifier, primitive);
            object_type.scale = scale.filter(|_| primitive == Some(Primitive::Number));
        }
    }
}

fn warn_of_cycles(cx: Context, members: &[Member]) {
    let domain = cx.domain;
    let edges = domain
        .object_type_ids()
        .flat_map(|id| domain[id].supertypes.iter().map(move |it| (id.0, it.0)));
    let edges: Vec<_> = edges.collect();
    let mut cyclic: Vec<_> =
        edges.iter().filter(|it| it.0 == it.1).map(|it| it.0 as usize).collect();
    cyclic
        .extend(components(members.len(), &edges).into_iter().filter(|it| it.len() > 1).flatten());
    cyclic.sort_unstable();
    cyclic.dedup();
    for member in cyclic.into_iter().map(|index| members[index]) {
        let id = member.anchor().text();
        cx.warn(
            "subtype-cycle",
            format_args!("$.object_types[id={id}].subtype_of"),
            member.body.field("subtype_of"),
            format!(
                "`{id}` is its own supertype, so all the types on the cycle have one population"
            ),
        );
    }
}
