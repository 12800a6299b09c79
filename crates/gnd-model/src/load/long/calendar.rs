//! Where durations and calendar terms may stand, before version 6 allows them everywhere.

use crate::load::at::{At, Member};
use crate::load::context::Context;
use crate::load::findings::Path;

pub(in crate::load) fn check_calendar_sites(cx: Context, members: &[Member], section: &str) {
    if cx.domain.is_compact() {
        return;
    }
    for (index, Member { body, .. }) in members.iter().enumerate() {
        let path = format_args!("$.{section}[{index}]");
        if cx.domain.version < 3 && body.string("primitive") == Some("Duration") {
            cx.error(
                "temporal-site",
                path,
                body.field("primitive"),
                "`Duration` needs `version: 3` or later",
            );
        }
        for key in ["derivation_rule", "where", "consequent"] {
            if let Some(inner) = body.get(key) {
                search(cx, inner, false, format_args!("{path}.{key}"));
            }
        }
    }
}

/// Looks for terms. Only a guard's consequent has the key `comparison`.
fn search(cx: Context, at: At, is_allowed: bool, path: Path) {
    for (index, item) in at.items().enumerate() {
        search(cx, item, is_allowed, format_args!("{path}[{index}]"));
    }
    for (key, value) in at.entries() {
        let path = format_args!("{path}.{}", key.text());
        match key.text() {
            "bind" => {}
            "head" => value
                .entries()
                .for_each(|(role, it)| term(cx, it, false, format_args!("{path}.{}", role.text()))),
            "left" | "right" | "of" => term(cx, value, is_allowed, path),
            other => search(cx, value, other == "comparison", path),
        }
    }
}

fn term(cx: Context, at: At, is_allowed: bool, path: Path) {
    let is_calendar = matches!(at.string("fn"), Some("date_add" | "date_sub"))
        || at.get("date").or(at.get("duration_days")).is_some();
    if is_calendar && cx.domain.version < 3 {
        cx.error("temporal-site", path, at, "a calendar term needs `version: 3` or later");
    } else if is_calendar && !is_allowed {
        let message = "below version 6, a calendar term may stand only in a guarded constraint's `comparison`";
        cx.error("temporal-site", path, at, message);
    }
    for (index, item) in at.items().enumerate() {
        term(cx, item, is_allowed, format_args!("{path}[{index}]"));
    }
    for (index, argument) in at.list("args").enumerate() {
        term(cx, argument, is_allowed, format_args!("{path}.args[{index}]"));
    }
}
