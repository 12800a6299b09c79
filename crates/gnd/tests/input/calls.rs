use gnd::report::Refusal;
use gnd::{Model, Steps};

use crate::assert_refused;

pub(crate) fn shop() -> Model {
    let text = "version: 6\nobject_types: {item: Integer, price: Number, weight: Float}\nfact_types: {sold: item}\noperations:\n  sell: {parameters: 'item price weight extras:item[]'}\n";
    Model::from_bytes("shop.yaml", text.into()).unwrap()
}

fn parse(text: &str) -> Result<Steps, Refusal> {
    Steps::parse_calls("calls.json", text.into())
}

fn read(text: &str) -> Vec<String> {
    let steps = parse(text).unwrap_or_else(|refusal| panic!("{text}: {refusal}"));
    steps
        .calls
        .iter()
        .map(|call| format!("{}{}", call.op, gnd_syntax::canonical_json(&call.arguments).unwrap()))
        .collect()
}

const CALLS: [&str; 6] = [
    r#"{"op": "sell", "bindings": {"item": 1}, "reason": "asked", "type": "text"}"#,
    r#"{"id": "c", "type": "function", "function": {"name": "sell", "arguments": "{\"item\": 1}"}}"#,
    r#"{"type": "function_call", "call_id": "c", "name": "sell", "arguments": "{\"item\":1}"}"#,
    r#"{"type": "tool_use", "id": "c", "name": "sell", "input": {"item": 1}}"#,
    r#"{"name": "sell", "arguments": {"item": 1}}"#,
    r#"{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "sell", "arguments": {"item": 1}}}"#,
];

#[test]
fn every_shape_reads_in_every_wrapping() {
    let wrappings = [
        "@",
        "[@]",
        "@\n@\n",
        r#"{"steps": [@]}"#,
        r#"{"role": "assistant", "content": null, "tool_calls": [@]}"#,
        r#"{"content": [{"type": "thinking", "thinking": "hm"}, @], "tool_calls": [@]}"#,
        r#"{"output": [{"type": "reasoning", "content": [{"type": "reasoning_text"}]}, {"content": [{"type": "output_text"}, @]}]}"#,
        "steps:\n  - @\n",
        "Here is the plan:\n\n```json\n[@]\n```\nDone.",
        "~~~\r\n@\r\n@\r\n~~~\r\n",
    ];
    for (call, wrapping) in CALLS.iter().flat_map(|call| wrappings.map(|wrapping| (call, wrapping)))
    {
        assert_eq!(
            read(&wrapping.replace('@', call)),
            vec![r#"sell{"item":1}"#; wrapping.matches('@').count()]
        );
    }
}

#[test]
fn some_inputs_hold_no_calls_or_no_arguments() {
    for text in [
        "[]",
        r#"{"content": "Shall I?"}"#,
        r#"{"tool_calls": null}"#,
        r#"{"role": "assistant", "name": "Al", "content": "Hi", "function_call": null}"#,
        r#"{"name": "a plan", "steps": []}"#,
        "My arguments: none.\n```\n[]\n```",
    ] {
        assert!(read(text).is_empty());
    }
    assert_eq!(read(r#"{"method": "tools/call", "params": {"name": "look"}}"#), ["look{}"]);
    assert_eq!(read("name: look"), ["look{}"]);
}

#[test]
fn nothing_that_could_be_a_call_is_passed_over() {
    let cases = [
        ("", "empty"),
        ("I will sell it.", "expected a call"),
        ("[@, null]", "found null"),
        (r#"{"calls": [@]}"#, "expected a call"),
        (r#"{"content": null, "other": @}"#, "go unread"),
        (r#"{"content": null, "function_call": {"name": "sell"}}"#, "expected a call"),
        (r#"{"name": "sell", "args": {"item": 1}, "content": null}"#, "expected a call"),
        (
            r#"{"role": "assistant", "content": "", "toolCalls": [{"name": "sell"}]}"#,
            "expected a call",
        ),
        (r#"{"name": "sell", "content": "hello"}"#, "expected a call"),
        (r#"{"tool_name": "sell", "tool_input": {}, "output": null}"#, "expected a call"),
        (r#"{"type": "shell_call", "output": null}"#, "expected a call"),
        (r#"{"op": "look", "bindings": {}, "input": @}"#, "go unread"),
        (r#"{"op": "look", "bindings": {}, "params": @}"#, "go unread"),
        (r#"{"method": "tools/call", "params": {"name": "sell", "args": {}}}"#, "no `arguments`"),
        (r#"{"name": "sell", "arguments": ""}"#, "write {}"),
        (r#"{"name": "sell", "input": "secret"}"#, "are a single value"),
        ("@\n```\n[]\n```", "outside the code fence"),
        ("```\n[]\n```\n- op: sell\n  bindings:\n    item: 1", "outside the code fence"),
        (r#"[{"type": "text", "tool_calls": [@]}]"#, "go unread"),
        (r#"{"steps": "sell"}"#, "expected a call"),
        (r#"{"name": "sell", "parameters": {"item": 1}}"#, "expected a call"),
        (r#"{"type": "tool_use", "name": "sell", "content": "x"}"#, "expected a call"),
        (r#"{"op": "sell"}"#, "no `bindings`"),
        (r#"{"op": "look", "bindings": {}, "name": "sell", "input": {}}"#, "more than one way"),
        (r#"{"name": "sell", "arguments": "{\"item\": 1"}"#, "truncated"),
        (r#"{"name": "sell", "arguments": "{\"item\": 1, \"item\": 2}"}"#, "duplicate key"),
        (r#"{"name": "sell", "arguments": "[1]"}"#, "are a list"),
        ("[@,]", "trailing comma"),
        ("// plan\n@", "comment"),
        ("@\n{\"op\": ", "truncated"),
        ("```\n@\n```\nor\n```\n@\n```", "more than one code fence"),
        ("First ```@```\n```\n[]\n```", "more than one code fence"),
        ("```json\n@\n", "never closed"),
        ("```\n```", "empty"),
    ];
    for (text, words) in cases {
        assert_refused(parse(&text.replace('@', CALLS[4])), words);
    }
}

#[test]
fn a_fence_inside_a_string_hides_nothing() {
    assert_eq!(read("op: sell\nbindings: {}\nreason: |\n  ```\n  []\n  ```\n"), ["sell{}"]);
}

#[test]
fn a_fault_inside_a_fence_has_its_line_in_the_reply() {
    assert_refused(parse("Plan:\n```json\n[{\"op\": 'x'}]\n```"), "calls.json:3:9");
}

#[test]
fn digests_among_calls_are_verified() {
    let model = shop();
    assert_refused(
        parse(r#"{"model_digest": "old", "steps": []}"#).unwrap().verify(model.domain(), None),
        "model-digest-mismatch",
    );
    assert!(parse("[]").unwrap().verify(model.domain(), None).is_ok());
}

#[test]
fn a_call_id_hashes_numbers_by_their_type() {
    let steps =
        parse("{op: sell, bindings: {weight: 2.50e1, price: 2.50e1, extras: [2, 1], item: é}}")
            .unwrap();
    let hashed = r#"{"bindings":{"extras":[2,1],"item":"é","price":25,"weight":25.0},"op":"sell"}"#;
    assert_eq!(
        steps.calls[0].id(shop().domain()).unwrap(),
        gnd_syntax::sha256_hex(hashed.as_bytes())
    );
}
