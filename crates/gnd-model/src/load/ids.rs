//! The one namespace of object types, fact types, operations and constraints.

use foldhash::HashMap;

use super::at::{At, Member};
use super::findings::{Findings, Path};

/// Each id, and what has it.
#[derive(Default)]
pub(super) struct Ids(HashMap<String, &'static str>);

impl Ids {
    pub(super) fn claim(
        &mut self,
        findings: &Findings,
        id: &str,
        what: &'static str,
        path: Path,
        at: At,
    ) {
        if let Some(first) = self.0.insert(id.into(), what) {
            let message = format!("`{id}` is already the id of {first}; rename one of the two");
            findings.error("id-unique", path, at, message);
        }
    }

    pub(super) fn claim_member(
        &mut self,
        findings: &Findings,
        member: Member,
        what: &'static str,
        path: Path,
    ) {
        let id = member.anchor();
        self.claim(findings, id.text(), what, path, id);
        if let Some(inner) = member.body.get("id").filter(|inner| inner.text() != id.text()) {
            let message = format!("the key `{}` is the id; remove this one", id.text());
            findings.error("id-unique", path, inner, message);
        }
    }

    pub(super) fn claim_section(
        &mut self,
        findings: &Findings,
        members: &[Member],
        section: &str,
        what: &'static str,
    ) {
        for member in members {
            let path = format_args!("$.{section}[id={}]", member.anchor().text());
            self.claim_member(findings, *member, what, path);
        }
    }
}
