//! The ways in to the gate, run as a host runs them.

#![allow(clippy::unwrap_used)]

mod commit;
mod crash;
mod gate;
mod hook;
mod mcp;

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

/// Selling an item changes one fact type in each of two files.
const MODEL: &str = r#"
version: 6
object_types:
  item: String
  buyer: Integer
  quantity: Integer
  money: {primitive: Number, scale: 2}
  text: String
  weight: Float
fact_types:
  stock: item | left:quantity
  sold: buyer | item
  sold_out: item
  note: buyer | text
  weighs: item | weight
  till: "| money"
  card: {roles: buyer | number:text, redact: true}
rules:
  - sold_out($item) if stock($item, 0)
operations:
  sell:
    parameters: buyer item
    preconditions:
      in_stock: {require: ['stock($item, $left)', '$left > 0'], remedy: Offer something else.}
    effects:
      - increase: stock($item, -1)
      - assert: sold($buyer, $item)
  annotate:
    parameters: buyer text
    effects: [{set: 'note($buyer, $text)'}]
  weigh:
    parameters: item weight
    effects: [{set: 'weighs($item, $weight)'}]
  count_till:
    parameters: money
    effects: [{set: 'till($money)'}]
"#;

const STATE: &str = "model.yaml --state stock.json --state sales.yaml";

struct Shop(tempfile::TempDir);

struct Run {
    code: i32,
    stdout: String,
    stderr: String,
}

impl Shop {
    fn with_stock(left: u32) -> Self {
        let shop = Self(tempfile::tempdir().unwrap());
        shop.write("model.yaml", MODEL);
        let stock = json!({"facts": {"stock": [{"item": "tea", "left": left}]}});
        shop.write("stock.json", &stock.to_string());
        shop.write(
            "sales.yaml",
            "facts: {sold: [], note: [], weighs: [], till: [], card: [{buyer: 1, number: s3cret}]}",
        );
        shop
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    /// `words` is split at blanks.
    fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gnd"));
        command.args(words.split_whitespace()).current_dir(self.0.path());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn start(&self, words: &str, input: &str) -> Child {
        feed(&mut self.command(words), input)
    }

    fn gnd(&self, words: &str, input: &str) -> Run {
        self.start(words, input).into()
    }

    fn gate(&self, flags: &str, calls: &str) -> Run {
        self.gnd(&format!("gate {STATE} {flags}"), calls)
    }

    /// The rows that a file holds, whatever its syntax.
    fn rows(&self, file: &str, fact_type: &str) -> Vec<Value> {
        let document = self.gnd(&format!("convert model.yaml {file}"), "").exits(0).json();
        document["facts"][fact_type].as_array().unwrap().clone()
    }

    /// The tea in stock, and the number of sales.
    fn books(&self) -> (u64, u64) {
        let left = self.rows("stock.json", "stock")[0]["left"].as_u64().unwrap();
        (left, self.rows("sales.yaml", "sold").len() as u64)
    }

    fn hidden_files(&self) -> Vec<String> {
        let names = fs::read_dir(self.0.path()).unwrap().map(|entry| entry.unwrap().file_name());
        names.map(|name| name.into_string().unwrap()).filter(|name| name.starts_with('.')).collect()
    }
}

fn feed(command: &mut Command, input: &str) -> Child {
    let mut child = command.spawn().unwrap();
    // A command that ends at a usage error reads nothing.
    let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    child
}

fn call(name: &str, arguments: &Value) -> String {
    json!({"name": name, "arguments": arguments}).to_string()
}

fn sell(buyer: u64) -> String {
    call("sell", &json!({"buyer": buyer, "item": "tea"}))
}

impl From<Child> for Run {
    fn from(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let code = output.status.code().unwrap();
        Self { code, stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Run {
    #[track_caller]
    fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "stdout:\n{}stderr:\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    fn says(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "no {text:?} in:\n{}", self.stdout);
        self
    }

    /// Ends with nothing on stdout, and this reason on stderr.
    #[track_caller]
    fn stops(self, code: i32, reason: &str) -> Self {
        assert!(self.stderr.contains(reason), "no {reason:?} in:\n{}", self.stderr);
        assert_eq!(self.stdout, "");
        self.exits(code)
    }

    #[track_caller]
    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}
