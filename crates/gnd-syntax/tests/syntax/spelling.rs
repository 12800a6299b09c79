use gnd_syntax::{
    Decimal, Format, Scalar, canonical_json, float_text, nearest, quoted, sha256_hex,
    slight_difference,
};

use crate::{literal, read};

const SCALARS: &str = r#"
s: ["bosun's", "'\"\\", "Åland\t\e\xa0", no]
n: [1e16, 1e-5, 2.50, 0x10, 18446744073709551616, ~]
t: [2031-05-06, 2031-05-06 07:30:00, 2031-05-06T07:30:00.5-03:30]
"#;

#[test]
fn literal_text_spells_each_kind() {
    let expected = r#"{'s': ["bosun's", '\'"\\', 'Åland\t\x1b\xa0', 'no'], 'n': [1e+16, 1e-05, 2.5, 16, 18446744073709551616, None], 't': [datetime.date(2031, 5, 6), datetime.datetime(2031, 5, 6, 7, 30), TimeStamp(2031, 5, 6, 7, 30, 0, 500000, tzinfo=datetime.timezone(datetime.timedelta(days=-1, seconds=73800), '-03:30'))]}"#;
    assert_eq!(literal(SCALARS), expected);
    assert_eq!(
        literal("2031-12-31 23:59:59.9999995 Z"),
        "datetime.datetime(2032, 1, 1, 0, 0, tzinfo=datetime.timezone(datetime.timedelta(0), 'Z'))"
    );
    // The first was assigned in Unicode 14, the second only in 15.
    assert_eq!(literal("\u{1fae0}\u{1fae8}\u{200b}"), "'\u{1fae0}\\U0001fae8\\u200b'");
}

#[test]
fn canonical_json_sorts_keys_and_spells_dates() {
    let expected = "{\"n\":[1e+16,1e-05,2.5,16,18446744073709551616,null],\"s\":[\"bosun's\",\"'\\\"\\\\\",\"Åland\\t\\u001b\u{a0}\",\"no\"],\"t\":[\"2031-05-06\",\"2031-05-06T07:30:00\",\"2031-05-06T07:30:00.500000-03:30\"]}";
    assert_eq!(canonical_json(&read(Format::Yaml, SCALARS).unwrap()).unwrap(), expected);
    assert_eq!(
        canonical_json(&read(Format::Yaml, "a: [1, {b-c: .inf}]").unwrap()).unwrap_err().path,
        ".a[1]['b-c']"
    );
    assert_eq!(
        sha256_hex(b"[]"),
        "4f53cda18c2baa0c0354bb5f9a3ecbe5ed12ab4d8e11ba873c2f11161202b945"
    );
}

#[test]
fn floats_take_the_shortest_digits_with_ties_to_even() {
    for text in [
        "100.0",
        "0.0001",
        "-0.0",
        "1e+16",
        "9999999999999998.0",
        "2.5e+300",
        "5e-324",
        "562949953421312.2",
    ] {
        assert_eq!(float_text(text.parse().unwrap()), text);
    }
}

#[test]
fn decimals_are_exact_and_bounded() {
    let cases = [
        ("0.10", "0.1"),
        ("-12.50e1", "-125"),
        ("1e3", "1000"),
        (".5E-2", "0.005"),
        ("-0.0", "0"),
        ("0.1000000000000000000000001", "0.1000000000000000000000001"),
    ];
    for (written, plain) in cases {
        let decimal = Decimal::parse(written).unwrap();
        assert_eq!(decimal.to_string(), plain);
        assert_eq!(serde_json::to_string(&Scalar::Decimal(decimal)).unwrap(), plain);
    }
    for bad in ["", ".", "1e", "--1", "1.2.3", "1e4300", "1e-999999999", "inf"] {
        assert_eq!(Decimal::parse(bad), None, "{bad}");
    }
}

#[test]
fn quoted_text_cannot_forge_a_line_or_reach_the_terminal() {
    assert_eq!(
        quoted("a\n\u{1b}[2J\u{9b}\u{2028}\u{202e}\"é"),
        r#""a\n\u001b[2J\u009b\u2028\u202e\"é""#
    );
}

#[test]
fn near_names_and_slight_differences_are_named() {
    assert_eq!(nearest("Aprove", ["reject", "approve"]), Some("approve"));
    assert_eq!(nearest("pay", ["reject", "approve"]), None);
    assert_eq!(slight_difference("Kim ", "kim").unwrap(), "case and outer blanks");
    assert_eq!(slight_difference("Zoe\u{308}", "Zoë").unwrap(), "Unicode normalization");
    assert_eq!(slight_difference("kim", "kit"), None);
}
