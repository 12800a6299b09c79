use gnd_syntax::Format::{Either, Json, Yaml};
use gnd_syntax::{Fault, ReadError, decode, read_file};

use crate::read;

#[test]
fn a_bad_file_names_its_line_cause_and_mend() {
    let cases = [
        (Json, "{\"a\": [1,\n 2,\n]}", "f:2:3", ",", "trailing comma; remove"),
        (Json, "{\"a\": 1,\n}", "f:1:8", ",", "trailing comma"),
        (Json, "{'a': 1}", "f:1:2", "'", "single quotes; use double"),
        (Json, "{\"é\": 'x'}", "f:1:7", "'", "single quotes"),
        (Json, "{“a”: 1}", "f:1:2", "“", "typographic"),
        (Json, "{\r\n// why\r\n}", "f:2:1", "/", "comment; remove"),
        (Json, "{\"a\": 1 /* one */}", "f:1:9", "/", "comment"),
        (Json, "```json\n{}\n```", "f:1:1", "```", "code fence"),
        (Yaml, "```yaml\na: 1\n```", "f:1:1", "```", "code fence"),
        (Json, "{\"a\": [1, 2", "f:1:12", "", "truncated"),
        (Json, "{\"a\": \"x\n", "f:1:9", "\n", "truncated"),
        (Either, "{\"a\": [1, 2", "f:1:12", "", "truncated"),
        (Json, " \n", "f:1:1", " ", "empty"),
        (Json, "{\"a\": 1,\r\"a\": 2}", "f:2:1", "\"a\"", "duplicate key \"a\""),
        (Json, "{\"a\": 1, \"\\u0061\": 2}", "f:1:10", "\"\\u0061\"", "duplicate key \"a\""),
        (Either, "{\"a\": 1, \"a\": 2}", "f:1:10", "\"a\"", "duplicate key"),
        (Yaml, "a: 1\n'a': 2", "f:2:1", "'a'", "duplicate key \"a\""),
        (Json, "[\"\\ud800\"]", "f:1:3", "\\", "lone surrogate"),
        (Json, "[\"\\udc00\"]", "f:1:3", "\\", "lone surrogate"),
        (Json, "[NaN]", "f:1:2", "N", "not a finite"),
        (Either, "[-Infinity]", "f:1:2", "-", "not a finite"),
        (Json, "[1e999]", "f:1:2", "1e999", "overflows"),
        (Json, "[040]", "f:1:2", "0", "040 is not a number"),
        (Json, "[True]", "f:1:2", "T", "write true"),
        (Json, "{a: 1}", "f:1:2", "a", "double quotes"),
        (Json, "{} {}", "f:1:4", "{", "one document"),
        (Yaml, "a:\n\tb: 1", "f:2:2", "b", "tab here; indent with spaces"),
        (Yaml, "a: \u{1b}[0m", "f:1:4", "\u{1b}", "U+001B"),
        (Yaml, "a:\u{a0}1\nb: 2", "f:1:3", "\u{a0}", "no-break space"),
        (Yaml, "a: 1\n---\nb: 2", "f:2:1", "---", "more than one"),
        (Yaml, "a: !!binary aGk=", "f:1:13", "aGk=", "tag !!binary"),
        (Yaml, "a: &x [*x]", "f:1:8", "*x", "contains it"),
        (Yaml, "<<: 1", "f:1:1", "<<", "merge key"),
    ];
    for (format, text, location, underlined, words) in cases {
        let error = read(format, text).expect_err(text);
        let place = error.place().unwrap();
        assert!(error.to_string().contains(words), "{text}: {error}");
        assert_eq!(
            (&*place.location().to_string(), &text[place.span.range()]),
            (location, underlined),
            "{text}"
        );
    }
    assert_eq!(read(Yaml, "a: \"\\ud800\"").unwrap_err().fault(), &Fault::LoneSurrogate);
    assert_eq!(read(Yaml, "%YAML 1.1\n---\na: no").unwrap_err().fault(), &Fault::YamlVersion);
}

#[test]
fn limits_are_exact() {
    for format in [Json, Yaml] {
        let nested = |depth| read(format, &("[".repeat(depth) + &"]".repeat(depth)));
        assert!(nested(64).is_ok());
        assert_eq!(nested(65).unwrap_err().fault(), &Fault::TooDeep);
        assert!(read(format, &"7".repeat(4300)).is_ok());
        for number in ["7".repeat(4301), format!("0.{}", "7".repeat(4301)), "1e999999999".into()] {
            assert_eq!(read(format, &number).unwrap_err().fault(), &Fault::TooManyDigits);
        }
    }
    let aliased =
        |count| read(Yaml, &format!("a: &a [{}]\nb: [{}]", "0,".repeat(999), "*a,".repeat(count)));
    assert!(aliased(1000).is_ok());
    assert_eq!(aliased(1001).unwrap_err().fault(), &Fault::TooManyAliasNodes);
    let deepened = format!("a: &a {}{}\nb: [*a]", "[".repeat(63), "]".repeat(63));
    assert_eq!(read(Yaml, &deepened).unwrap_err().fault(), &Fault::TooDeep);
}

#[test]
fn marked_encodings_read_as_the_clean_text() {
    let text = "{\"Åland\": \"𝄞\"}";
    let marked = format!("\u{feff}{text}");
    let little = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
    for bytes in [marked.into_bytes(), little, big] {
        assert_eq!(decode("f", bytes).unwrap().text(), text);
    }
}

#[test]
fn other_encodings_are_refused_where_they_show() {
    let error = decode("f", b"a: 1\nb: caf\xe9 x".to_vec()).unwrap_err();
    assert!(error.located().starts_with("f:2:7: the byte 0xE9 is not UTF-8"), "{error}");
    assert_eq!(decode("f", b"{\0}\0".to_vec()).unwrap_err().fault(), &Fault::WideEncoding);
    assert_eq!(decode("f", b"\xff\xfe{\0\0\xd8".to_vec()).unwrap_err().fault(), &Fault::BadUtf16);
}

#[cfg(unix)]
#[test]
fn an_endless_file_stops_at_the_limit() {
    assert!(matches!(
        read_file("/dev/zero".as_ref(), 4096),
        Err(ReadError::TooLarge { limit: 4096, .. })
    ));
}

#[test]
fn a_detached_place_keeps_its_location_and_drops_the_rest() {
    let text = format!("[\n{} 'x'{}\n]", "\"é\",".repeat(999), ",0".repeat(999));
    let place = read(Json, &text).unwrap_err().place().unwrap().clone();
    let detached = place.detached();
    assert_eq!(detached.location(), place.location());
    assert_eq!(&detached.source.text()[detached.span.range()], "'");
    assert!(detached.source.text().len() < 250);
}
