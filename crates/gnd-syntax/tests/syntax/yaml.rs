use gnd_syntax::{Format, first_alias, literal_text};

use crate::{literal, read};

#[test]
fn plain_scalars_resolve_by_the_core_schema() {
    let cases = [
        (
            "[~, null, NULL, nULL, True, FALSE, tRUE]",
            "[None, None, None, 'nULL', True, False, 'tRUE']",
        ),
        (
            "[yes, no, on, =, <<, 1:30, 2031-5-6, 2031-05-06T07:30]",
            "['yes', 'no', 'on', '=', '<<', '1:30', '2031-5-6', '2031-05-06T07:30']",
        ),
        (
            "[010, -0x1F, 0o17, 0b101, 1_000, +5, _1, 0x, 0X1]",
            "[10, -31, 15, 5, 1000, 5, '_1', '0x', '0X1']",
        ),
        (
            "[1., .5, 1e3, 1_0.5, .5e3, .5e+3, -.inf, .NaN, 1e999, ., 1e]",
            "[1.0, 0.5, 1000.0, 10.5, '.5e3', 500.0, -inf, nan, inf, '.', '1e']",
        ),
        ("['1', \"true\", !!str 1, !!float 1, !!int '7']", "['1', 'true', '1', 1.0, 7]"),
        ("a:\nb: |\n  x\nc: &k true\nd: *k", "{'a': None, 'b': 'x\\n', 'c': True, 'd': True}"),
        ("# nothing\n", "None"),
    ];
    for (yaml, expected) in cases {
        assert_eq!(literal(yaml), expected);
    }
}

#[test]
fn own_keys_outrank_merged_ones_and_earlier_merges_later_ones() {
    let text = "- &a {x: 1, y: 1}\n- &b {<<: *a, y: [2], z: 2}\n- {w: 3, <<: [{z: 3}, *b], x: 3}\n- {'<<': 4}";
    let expected = "[{'x': 1, 'y': 1}, {'y': [2], 'z': 2, 'x': 1}, {'w': 3, 'x': 3, 'z': 3, 'y': [2]}, {'<<': 4}]";
    assert_eq!(literal(text), expected);
    assert!(read(Format::Yaml, "<<: {a: 1, a: 2}").is_err());
    assert!(read(Format::Yaml, "<<: {a: 1}\n<<: {b: 2}").is_err());
    assert_eq!(&text[first_alias(text).unwrap().range()], "*a");
    assert_eq!(first_alias("a: '*x'"), None);
}

#[test]
fn a_flow_mapping_that_is_not_json_is_read_as_yaml() {
    assert_eq!(
        literal_text(&read(Format::Either, "{a: [1, 2,]} # note").unwrap()),
        "{'a': [1, 2]}"
    );
    assert_eq!(Format::of_model("M.JSON"), Format::Json);
    assert_eq!(Format::of_text("[{\"op\": 1,}]"), Format::Json);
}

#[test]
fn a_span_covers_its_node_and_no_more() {
    let text = "é:\n  - x\n  - [1, 2]\n\n# note\nb: 2\n";
    let root = read(Format::Yaml, text).unwrap();
    assert_eq!(&text[root.get("é").unwrap().span.range()], "- x\n  - [1, 2]");
}

#[test]
fn an_impossible_date_parses_and_says_so() {
    for (text, impossible) in [
        ("2031-02-30", true),
        ("0000-01-01", true),
        ("2031-01-01 24:00:00", true),
        ("2032-02-29", false),
    ] {
        assert_eq!(read(Format::Yaml, text).unwrap().is_impossible_date(), impossible, "{text}");
    }
}
