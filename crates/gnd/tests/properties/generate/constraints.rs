//! Constraints of every long-form family, as entries of a sketch.

use serde_json::{Value as Json, json};

use super::logic::{Dialect, Logic};
use super::{Dice, Relation, sort};

const RINGS: [&str; 13] = [
    "irreflexive",
    "asymmetric",
    "intransitive",
    "antisymmetric",
    "acyclic",
    "symmetric",
    "reflexive",
    "purely-reflexive",
    "transitive",
    "asymmetric-intransitive",
    "acyclic-intransitive",
    "symmetric-irreflexive",
    "symmetric-intransitive",
];

fn bound(dice: &mut Dice) -> Json {
    dice.pick(&[
        json!({"max": 1}),
        json!({"max": 2}),
        json!({"min": 2}),
        json!({"min": 1, "max": 3}),
    ])
}

fn allowed(dice: &mut Dice, of: &str) -> Json {
    let range = |dice: &mut Dice| {
        let end = dice.pick(&["min", "max"]);
        json!({end: dice.value(of), format!("{end}_inclusive"): dice.chance(70)})
    };
    match dice.below(3) {
        0 if of != "flag" => json!({"type": "value", "object_type": of, "range": range(dice)}),
        1 if of != "flag" => {
            json!({"type": "value", "object_type": of, "ranges": dice.some(2, 2, range)})
        }
        _ => {
            json!({"type": "value", "object_type": of, "allowed": dice.some(3, 5, |dice| dice.value(of))})
        }
    }
}

fn inline(dice: &mut Dice, host: &Relation) -> Json {
    let roles = host.roles();
    let (role, of) = dice.pick(&roles);
    let key: Vec<_> =
        roles.iter().map(|r| r.0).filter(|name| *name == role || dice.chance(30)).collect();
    let twin = roles.iter().find(|other| other.0 != role && other.1 == of);
    match dice.below(9) {
        0..=3 if host.sorts() == ["node", "node"] => {
            json!({"type": "ring", "variant": if dice.chance(25) { "acyclic" } else { dice.pick(&RINGS) }})
        }
        0 | 4 => json!({"type": "uniqueness", "roles": key}),
        1 | 5 => json!({"type": "mandatory", "role": role}),
        2 | 6 => {
            json!({"type": "frequency", "scope": "internal", "roles": key, "bound": bound(dice)})
        }
        7 if of != "span" => {
            let other = twin
                .map_or_else(|| json!({"literal": dice.value(of)}), |twin| json!({"role": twin.0}));
            json!({"type": "value-comparison", "role_a": {"role": role}, "operator": dice.operator(), "role_b": other})
        }
        _ => allowed(dice, of),
    }
}

struct Roles<'a> {
    dice: &'a mut Dice,
    /// As `fact_type.role`, with its object type.
    all: Vec<(String, &'static str, &'a Relation)>,
}

impl Roles<'_> {
    fn one(&mut self, fits: impl Fn(&str, &Relation) -> bool) -> Option<String> {
        let fitting: Vec<_> = self.all.iter().filter(|(_, of, within)| fits(of, within)).collect();
        (!fitting.is_empty()).then(|| self.dice.pick(&fitting).0.clone())
    }

    /// Roles of these sorts, in one fact type or joined over several.
    fn sequence(&mut self, sorts: &[&str]) -> Option<Vec<String>> {
        let mut sequence = Vec::new();
        for wanted in sorts {
            sequence.push(self.one(|of, _| sort(of) == *wanted).filter(|r| !sequence.contains(r))?);
        }
        Some(sequence)
    }

    fn set_comparison(&mut self, sorts: &[&str]) -> Option<Json> {
        let (a, b) = (self.sequence(sorts)?, self.sequence(sorts)?);
        Some(match self.dice.pick(&["subset", "subset", "equality", "exclusion", "exclusive-or"]) {
            "subset" => json!({"type": "subset", "subset_role_seq": a, "superset_role_seq": b}),
            "exclusive-or" if sorts.len() == 1 => return None,
            "exclusive-or" => json!({"type": "exclusive-or", "role_seqs": [a, b]}),
            family => json!({"type": family, "role_seq_a": a, "role_seq_b": b}),
        })
    }

    fn constraint(&mut self) -> Option<Json> {
        let (role, of, _) = self.dice.pick(&self.all);
        let pair = [sort(of), sort(self.dice.pick(&self.all).1)];
        let (bound, operator) = (bound(self.dice), self.dice.operator());
        let players = [self.one(|of, _| of == "node")?, self.one(|of, _| of == "node")?];
        Some(match self.dice.below(15) {
            0 | 1 => self.set_comparison(&pair[..1])?,
            2..=4 => self.set_comparison(&pair)?,
            5 => {
                json!({"type": "uniqueness", "scope": "external", "role_refs": self.sequence(&pair)?})
            }
            6 => {
                json!({"type": "frequency", "scope": "external", "role_refs": self.sequence(&pair)?, "bound": bound})
            }
            7 => json!({"type": "mandatory-disjunctive", "role_refs": players}),
            8 => json!({"type": "exclusive-or", "role_seqs": players.map(|role| [role])}),
            9 => {
                let roles = self.sequence(&[sort(of), sort(of)])?;
                json!({"type": "value-comparison", "role_a": roles[0], "operator": operator, "role_b": roles[1]})
            }
            10 => json!({"type": "cardinality", "scope": "role", "role_ref": role, "bound": bound}),
            11 => {
                json!({"type": "cardinality", "scope": "object", "object_type": of, "bound": bound})
            }
            12 => {
                let (exclusive, exhaustive) =
                    self.dice.pick(&[(true, false), (false, true), (true, true)]);
                json!({"type": "subtype-partition", "supertype": "node", "subtypes": ["hub", "leaf"], "exclusive": exclusive, "exhaustive": exhaustive})
            }
            13 if self.dice.chance(10) => json!({"type": "textual", "expression": "Be kind"}),
            _ => {
                let mut value = allowed(self.dice, of);
                if self.dice.chance(50) {
                    value["role_ref"] = role.into();
                }
                value
            }
        })
    }
}

/// Sets a key unless the list is empty, which the long form refuses.
pub(super) fn set_list(entry: &mut Json, key: &str, list: Vec<String>) {
    if !list.is_empty() {
        entry[key] = list.into();
    }
}

fn consequent(logic: &mut Logic<'_>) -> Json {
    match logic.dice.below(6) {
        _ if logic.variable("day").is_some() && logic.dice.chance(60) => {
            let (moved, operator, day) =
                (logic.date(), logic.dice.operator(), logic.dice.value("day"));
            json!({"comparison": format!("{moved} {operator} date({day})")})
        }
        0 => json!({"atom": logic.any_ground(0)}),
        1 => json!({"absence": logic.any_ground(0)}),
        2 | 3 => json!({"comparison": logic.test(1)}),
        _ => logic.nested(|logic| {
            let mut exists = json!({"atoms": logic.atoms(2, 85)});
            set_list(&mut exists, "where", logic.some(0, 2, |logic| logic.test(1)));
            json!({"exists": exists})
        }),
    }
}

fn guard(logic: &mut Logic<'_>) -> Json {
    let mut guard = json!({"type": "guarded", "antecedent": logic.atoms(2, 93)});
    if logic.dice.chance(30) {
        set_list(&mut guard, "negate", logic.some(0, 1, |logic| logic.any_ground(0)));
        set_list(&mut guard, "where", logic.some(0, 2, |logic| logic.test(1)));
    }
    let has_choice = logic.dice.chance(20);
    guard["consequent"] = if has_choice {
        json!({"any_of": logic.some(2, 3, consequent)})
    } else {
        consequent(logic)
    };
    guard
}

/// Adds one constraint to a sketch, inline or at the top.
pub(super) fn add_constraint(
    dice: &mut Dice,
    sketch: &mut Json,
    relations: &[Relation],
    dialect: Dialect,
) {
    let host = dice.pick(relations);
    let named = |r| {
        Relation::roles(r).into_iter().map(move |(role, of)| (format!("{}.{role}", r.id), of, r))
    };
    let all = relations.iter().flat_map(named).collect();
    let (list, mut constraint) = match dice.below(10) {
        0..=2 if sketch["fact_types"][&host.id].is_object() => {
            (&mut sketch["fact_types"][&host.id]["constraints"], inline(dice, &host))
        }
        3..=5 if dialect == Dialect::Long => {
            (&mut sketch["constraints"], guard(&mut Logic::new(dice, relations, dialect)))
        }
        _ => {
            let mut roles = Roles { dice, all };
            (
                &mut sketch["constraints"],
                std::iter::repeat_with(|| roles.constraint()).flatten().next().unwrap(),
            )
        }
    };
    constraint["modality"] = dice.modality().into();
    list.as_array_mut().unwrap().push(constraint);
}
