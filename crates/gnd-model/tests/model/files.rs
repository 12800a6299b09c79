//! Includes, and the declarations of reference populations.

use std::fs;
use std::path::Path;

use gnd_model::{Domain, LoadError};
use gnd_syntax::sha256_hex;

use crate::support::{fact, harbour, load, try_load};

const UNIQUE: &str = "{type: uniqueness, roles: [b], modality: alethic, source: explicit, status: confirmed, provenance: {}}";

/// Writes `parts/base.yaml` and loads a model that includes `path` with that file's hash.
fn including(folder: &Path, included: &str, path: &str, rest: &str) -> Result<Domain, LoadError> {
    fs::create_dir_all(folder.join("parts")).unwrap();
    fs::write(folder.join("parts/base.yaml"), included).unwrap();
    let model = format!(
        "version: 5\nincludes: [{{id: base, path: '{path}', sha256: '{}'}}]\n{rest}",
        sha256_hex(included.as_bytes())
    );
    gnd_model::load("m.yaml", model.into(), Some(folder))
}

fn refusal(result: Result<Domain, LoadError>) -> String {
    let Err(LoadError::Invalid { issues, .. }) = result else { panic!("not refused with issues") };
    format!("{} {}", issues[0].rule_id, issues[0].path)
}

#[test]
fn included_types_follow_the_models_own() {
    let folder = tempfile::tempdir().unwrap();
    let rest = format!(
        "fact_types: [{{{}}}]\nfact_type_constraints: [{{fact_type: named, constraints: [{UNIQUE}]}}]",
        fact("own", &[("b", "boat")])
    );
    let domain = including(folder.path(), &harbour("", "", ""), "parts/base.yaml", &rest).unwrap();
    assert_eq!([&domain.fact_types[0].id, &domain.fact_types[1].id], ["own", "named"]);
    assert_eq!(domain.constraints[0].locator, "fact_types[named].constraints[0]");
    assert!(domain.fact_types[1].place.source.name().ends_with("base.yaml"));
    assert_eq!(domain.identity().unwrap().json.matches("\"uniqueness\"").count(), 2);
}

#[test]
fn an_include_cannot_leave_the_folder() {
    let folder = tempfile::tempdir().unwrap();
    let attempt = |path| refusal(including(folder.path(), &harbour("", "", ""), path, ""));
    for path in [
        "../base.yaml",
        "parts/../parts/base.yaml",
        "/base.yaml",
        "C:base.yaml",
        "parts\\base.yaml",
    ] {
        assert_eq!(attempt(path), "include:path $.includes[0].path", "{path}");
    }
    assert_eq!(attempt("parts"), "include:unreadable $.includes[0].path");
    assert_eq!(attempt("missing.yaml"), "include:unreadable $.includes[0].path");
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("parts", folder.path().join("link")).unwrap();
        assert_eq!(attempt("link/base.yaml"), "include:path $.includes[0].path");
    }
}

#[test]
fn faults_of_an_included_file() {
    let (folder, base) = (tempfile::tempdir().unwrap(), harbour("", "", ""));
    let attempt = |included: &str, rest: &str| {
        refusal(including(folder.path(), included, "parts/base.yaml", rest))
    };
    assert_eq!(attempt("a: [", ""), "include:parse includes[base]:$");
    assert_eq!(
        attempt(&base.replace("version: 4", "version: 6"), ""),
        "include:forbidden-section includes[base]:$.version"
    );
    assert_eq!(
        attempt(&harbour("", &fact("f", &[("x", "x")]), ""), ""),
        "include:invalid-included-model includes[base]:$.fact_types[id=f].roles[x]"
    );
    assert_eq!(
        attempt(&base, "object_types: [{id: nr, kind: value, primitive: Date}]"),
        "include:collision includes[base]:$.object_types[id=nr]"
    );
    let added = format!("fact_type_constraints: [{{fact_type: x, constraints: [{UNIQUE}]}}]");
    assert_eq!(
        attempt(&base, &added),
        "include:unknown-target $.fact_type_constraints[0].fact_type"
    );
    fs::write(folder.path().join("other.yaml"), "changed").unwrap();
    assert_eq!(
        refusal(including(folder.path(), &base, "other.yaml", "")),
        "include:hash-mismatch $.includes[0].sha256"
    );
    fs::File::create(folder.path().join("big.yaml")).unwrap().set_len(16 << 20).unwrap();
    assert_eq!(
        refusal(including(folder.path(), &base, "big.yaml", "")),
        "include:size $.includes[0].path"
    );
    let entry =
        format!("{{id: a, path: parts/base.yaml, sha256: '{}'}}", sha256_hex(base.as_bytes()));
    let twice = gnd_model::load(
        "m.yaml",
        format!("version: 5\nincludes: [{entry}, {entry}]").into(),
        Some(folder.path()),
    );
    assert_eq!(refusal(twice), "include:declaration $.includes[1].id");
}

fn referencing(fact_types: &str, entries: &[(&str, &str, &str)], rest: &str) -> String {
    let hash = "a".repeat(64);
    let entries = entries.iter().map(|(id, path, owns)| {
        format!("{{id: {id}, path: {path}, sha256: {hash}, fact_types: [{owns}]}}")
    });
    harbour(
        "",
        fact_types,
        &format!("reference_populations: [{}]\n{rest}", entries.collect::<Vec<_>>().join(", ")),
    )
}

#[test]
fn references_need_no_model_id_or_rationale() {
    let spelled_out = format!("{}, derivation: asserted", fact("f", &[("b", "boat")]));
    let domain = load(&referencing(
        &spelled_out,
        &[("z", "z.json", "f"), ("a", "a.json", "tows")],
        "deontic_notes: [{text: x}]",
    ));
    assert_eq!(domain.references.iter().map(|it| &*it.id).collect::<Vec<_>>(), ["a", "z"]);
}

#[test]
fn faults_of_a_reference_declaration() {
    let prose = format!("{}, derivation: derived, derivation_rule: x", fact("f", &[("b", "boat")]));
    let writer = "operations: [{id: op, reading: x, parameters: [{name: b, object_type: boat}], effects: [{retract: {fact_type: tows, bind: {a: $b}}}], frame: {modality: alethic}, SOURCE}]";
    for (entries, cause) in [
        (&[("a", "a", "named"), ("a", "b", "draws")][..], "same id"),
        (&[("a", "a", "named"), ("b", "b", "named")], "owns `named` already"),
        (&[("a", "../a", "named")], "model's folder"),
        (&[("a", "a", "x")], "no fact type"),
        (&[("a", "a", "f")], "is derived"),
        (&[("a", "a", "tows")], "`op` writes"),
    ] {
        let result = try_load(&referencing(&prose, entries, writer));
        assert!(
            matches!(result, Err(LoadError::Reference(error)) if error.to_string().contains(cause)),
            "{cause}"
        );
    }
}
