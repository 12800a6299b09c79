use gnd_syntax::{Format, Lines, canonical_json, float_text, literal_text};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

use crate::read;

fn document() -> impl Strategy<Value = Value> {
    let text = || "[a-c\"\\\\\n é𝄞:#-]{0,5}";
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        (-1e20..1e20).prop_map(|float: f64| Value::from(float)),
        text().prop_map(Value::from)
    ];
    leaf.prop_recursive(4, 30, 5, move |inner| {
        let map = prop::collection::btree_map(text(), inner.clone(), 0..5)
            .prop_map(|map| map.into_iter().collect::<Value>());
        prop_oneof![prop::collection::vec(inner, 0..5).prop_map(Value::from), map]
    })
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn json_reads_the_same_in_both_formats_and_survives_a_round_trip(value in document()) {
        let text = serde_json::to_string_pretty(&value).unwrap();
        let node = read(Format::Json, &text).unwrap();
        prop_assert_eq!(literal_text(&node), literal_text(&read(Format::Yaml, &text).unwrap()));
        prop_assert_eq!(serde_json::from_str::<Value>(&canonical_json(&node).unwrap()).unwrap(), value);
    }

    #[test]
    fn float_text_reads_back(bits in any::<u64>()) {
        let float = f64::from_bits(bits);
        prop_assume!(float.is_finite());
        prop_assert_eq!(float_text(float).parse::<f64>().unwrap().to_bits(), bits);
    }

    #[test]
    fn lines_agree_with_counting(text in "[aé𝄞\n]{0,200}") {
        let lines = Lines::of(&text);
        for (at, _) in text.char_indices() {
            let before: Vec<_> = text[..at].split('\n').collect();
            let column = before.last().unwrap().chars().count() + 1;
            prop_assert_eq!(lines.line_and_column(at as u32), (before.len() as u32, column as u32));
        }
    }
}
