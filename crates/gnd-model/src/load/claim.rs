//! Modality, source and status, with the rules that tie them together.

use super::at::At;
use super::context::Context;
use super::findings::Path;
use crate::{Claim, Modality, Origin, Status};

/// What a claim is when it says nothing.
pub(super) const PLAIN: Claim =
    Claim { modality: Modality::Alethic, source: Origin::Explicit, status: Status::Confirmed };

pub(super) fn claim(cx: Context, at: At, path: Path) -> Claim {
    let claim = Claim {
        modality: at.word("modality").unwrap_or(PLAIN.modality),
        source: at.word("source").unwrap_or(PLAIN.source),
        status: at.word("status").unwrap_or(PLAIN.status),
    };
    let is_rejected = at.string("status") == Some("rejected");
    if is_rejected {
        let message = "a rejected constraint belongs in `rejected_proposals`";
        cx.error("status-source", path, at.field("status"), message);
    } else if matches!(claim.source, Origin::Explicit | Origin::UserSupplied)
        && claim.status != Status::Confirmed
    {
        let message = format!("what is `{}` needs `status: confirmed`", claim.source);
        cx.error("status-source", path, at.field("status"), message);
    }
    if claim.source == Origin::Imported {
        check_import(
            cx,
            at.field("provenance"),
            claim.status == Status::Confirmed && !is_rejected,
            path,
        );
    }
    claim
}

fn check_import(cx: Context, provenance: At, is_confirmed: bool, path: Path) {
    let required = ["framework", "artifact", "commit", "sha256", "anchor"]
        .map(|key| ("imported-provenance", key));
    let reviewed = is_confirmed.then_some(("imported-confirmed-reviewed", "reviewed_in"));
    for (rule, key) in required.into_iter().chain(reviewed) {
        if provenance.string(key).is_none_or(|text| text.trim().is_empty()) {
            let message = format!("an imported claim needs some text in `{key}`");
            cx.error(rule, format_args!("{path}.provenance.{key}"), provenance.field(key), message);
        }
    }
}

/// A claim that can block: a constraint, a precondition or a dynamic rule.
pub(super) fn binding_claim(cx: Context, at: At, policy_rule: &'static str, path: Path) -> Claim {
    let claim = claim(cx, at, path);
    let is_guess = matches!(claim.source, Origin::LlmInferred | Origin::CommonSense);
    if is_guess && claim.status == Status::Proposed && claim.modality == Modality::Alethic {
        let message = format!(
            "this is `{}` and only proposed, yet it can block; confirm it, or make it deontic",
            claim.source
        );
        cx.warn(policy_rule, path, at.field("modality"), message);
    }
    claim
}
