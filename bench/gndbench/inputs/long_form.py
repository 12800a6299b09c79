"""Builders for version-2 models, which the reference reads too."""

import re
from typing import Any

from gndbench.inputs.job import Json

STATED: Json = {"source": "explicit", "status": "confirmed", "provenance": {"csdp_step": 7}}
ALETHIC: Json = {"modality": "alethic", **STATED}


def pascal(name: str) -> str:
    return name.title().replace("_", "")


def value_type(name: str, primitive: str) -> Json:
    return {"id": name, "name": pascal(name), "kind": "value", "primitive": primitive}


def entity_type(name: str, primitive: str) -> list[Json]:
    """An entity type and the value type that identifies it."""
    reference = {"mode": "popular", "value_type": f"{name}_id"}
    entity = {"id": name, "name": pascal(name), "kind": "entity", "reference": reference}
    return [entity, value_type(f"{name}_id", primitive)]


def fact_type(name: str, reading: str, *constraints: Json, rule: Json | None = None) -> Json:
    """A fact type whose roles are the reading's `{type}` or `{type:role}` placeholders."""
    roles = [
        {"object_type": player, "role_name": role or player}
        for player, role in re.findall(r"\{(\w+):?(\w*)\}", reading)
    ]
    result: Json = {"id": name, "reading": reading, "roles": roles}
    if constraints:
        result["constraints"] = list(constraints)
    if rule:
        result |= {"derivation": "derived", "storage": "computed", "derivation_rule": rule}
    return result


def constraint(name: str, family: str, **fields: Any) -> Json:
    return {"id": name, "type": family, **fields, **ALETHIC}


def unique(name: str, *roles: str) -> Json:
    return constraint(name, "uniqueness", roles=list(roles))


def atom(relation: str, **bind: Any) -> Json:
    return {"fact_type": relation, "bind": bind}


def at_most(left: str, right: str) -> Json:
    return {"comparison": {"operator": "<=", "left": left, "right": right}}


def replace(relation: str, key: str, **values: Any) -> list[Json]:
    """Effects that replace the fact about the parameter `key`."""
    subject = {key: f"${key}"}
    return [{"retract": atom(relation, **subject)}, {"assert": atom(relation, **subject, **values)}]


def operation(
    name: str, reading: str, parameters: dict[str, str], needs: Json, effects: list[Json]
) -> Json:
    return {
        "id": name,
        "reading": reading,
        "parameters": [{"name": key, "object_type": kind} for key, kind in parameters.items()],
        "preconditions": [{"id": key, "require": [a], **ALETHIC} for key, a in needs.items()],
        "effects": effects,
        "frame": {"modality": "alethic"},
        **STATED,
    }


def model_of(object_types: list[Json], fact_types: list[Json], **sections: list[Json]) -> Json:
    return {
        "version": 2,
        "source": {"kind": "text-conversation", "confidence": "standard", "mode": "one-shot"},
        "object_types": object_types,
        "fact_types": fact_types,
        **sections,
    }


def role_names(model: Json) -> dict[str, list[str]]:
    """The roles of each fact type, in the long form or the compact one."""
    declared = model["fact_types"]
    entries = declared if isinstance(declared, dict) else {f["id"]: f for f in declared}
    return {
        name: [role.partition(":")[0] for role in entry.replace("|", " ").split()]
        if isinstance(entry, str)
        else [role["role_name"] for role in entry["roles"]]
        for name, entry in entries.items()
    }


def constraint_refs(model: Json) -> dict[str, str]:
    """Each constraint's id, and the `constraint_ref` by which a report names it."""
    holders = {f"fact_types[{f['id']}].": f for f in model["fact_types"]} | {"": model}
    return {
        rule["id"]: f"{prefix}constraints[{index}]"
        for prefix, holder in holders.items()
        for index, rule in enumerate(holder.get("constraints", []))
    }
