//! Names the mistake behind a JSON parser's error.

use jiter::{JiterErrorType, JsonErrorType as Type};

use crate::{Fault, excerpt, quoted};

/// The fault, and the character boundary where it is.
pub(super) fn diagnose(text: &str, index: usize, error: &JiterErrorType) -> (Fault, usize) {
    let at = text.floor_char_boundary(index);
    let (before, rest) = text.split_at(at);
    let JiterErrorType::JsonError(kind) = error else {
        return unexpected(text, at, &Type::ExpectedSomeValue);
    };
    let end = text.trim_end().len();
    let invalid = |cause: &str, mend| (Fault::Json { cause: cause.into(), mend }, at);
    match kind {
        _ if end == 0 => (Fault::Empty, 0),
        Type::EofWhileParsingList => (Fault::Truncated("a list"), end),
        Type::EofWhileParsingObject => (Fault::Truncated("an object"), end),
        Type::EofWhileParsingString => (Fault::Truncated("a string"), end),
        Type::EofWhileParsingValue => (Fault::Truncated("a value"), end),
        Type::TrailingComma => (Fault::TrailingComma, before.rfind(',').unwrap_or(at)),
        Type::NumberOutOfRange => (Fault::TooManyDigits, word_start(before)),
        Type::LoneLeadingSurrogateInHexEscape
        | Type::UnexpectedEndOfHexEscape
        | Type::InvalidUnicodeCodePoint => {
            (Fault::LoneSurrogate, before.rfind("\\u").unwrap_or(at))
        }
        Type::ControlCharacterWhileParsingString if at >= end => {
            (Fault::Truncated("a string"), end)
        }
        Type::ControlCharacterWhileParsingString if rest.starts_with(['\n', '\r']) => invalid(
            "the string runs past the end of the line",
            "close it with \", or write the break as \\n",
        ),
        Type::ControlCharacterWhileParsingString => {
            (Fault::ControlCharacter(rest.chars().next().map_or(0, u32::from)), at)
        }
        Type::InvalidEscape => invalid("unknown escape in a string", "write a backslash as \\\\"),
        Type::InvalidNumber | Type::ExpectedSomeIdent => unexpected(text, word_start(before), kind),
        _ => unexpected(text, at, kind),
    }
}

fn in_word(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '-' | '+' | '.')
}

fn word_start(before: &str) -> usize {
    before.trim_end_matches(in_word).len()
}

fn unexpected(text: &str, at: usize, kind: &Type) -> (Fault, usize) {
    let rest = &text[at..];
    let first = rest.chars().next().map_or(0, char::len_utf8);
    let word = &rest[..rest.find(|character| !in_word(character)).unwrap_or(rest.len()).max(first)];
    let found = quoted(&excerpt(word));
    let invalid = |cause, mend| Fault::Json { cause, mend };
    let fault = match (word, kind) {
        ("'", _) => Fault::SingleQuotes,
        ("\u{201c}" | "\u{201d}" | "\u{2018}" | "\u{2019}", _) => Fault::CurlyQuotes,
        _ if ["//", "/*", "#"].iter().any(|mark| rest.starts_with(mark)) => Fault::Comment,
        (_, Type::KeyMustBeAString) => {
            invalid(format!("expected a key, found {found}"), "put each key in double quotes")
        }
        (_, Type::ExpectedColon) => {
            invalid(format!("expected a colon after the key, found {found}"), "add the colon")
        }
        (_, Type::ExpectedListCommaOrEnd) => invalid(
            format!("expected a comma or ], found {found}"),
            "add the comma, or close the list",
        ),
        (_, Type::ExpectedObjectCommaOrEnd) => invalid(
            format!("expected a comma or }}, found {found}"),
            "add the comma, or close the object",
        ),
        (_, Type::TrailingCharacters) => invalid(
            format!("{found} comes after the end of the document"),
            "keep one document in the file",
        ),
        ("NaN" | "Infinity" | "-Infinity", _) => Fault::NotFinite(word.into()),
        ("True" | "False" | "None" | "TRUE" | "FALSE" | "NULL" | "Null", _) => {
            invalid(format!("{word} is not a value"), "write true, false or null")
        }
        _ if word.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first)) => {
            invalid(
                format!("{} is not a number", excerpt(word)),
                "write it with no plus sign or leading zero and with digits on both sides of a point, or quote it if it is text",
            )
        }
        _ => invalid(
            format!("expected a value, found {found}"),
            "supply one, in double quotes if it is text",
        ),
    };
    (fault, at)
}
