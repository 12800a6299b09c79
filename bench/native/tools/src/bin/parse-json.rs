//! `parse-json FILE`: the least that a process which reads a JSON state could do.

use std::error::Error;
use std::{env, fs, mem};

use serde_json::Value;

fn main() -> Result<(), Box<dyn Error>> {
    let path = env::args_os().nth(1).ok_or("usage: parse-json FILE")?;
    let document: Value = serde_json::from_slice(&fs::read(path)?)?;
    let tables = document["facts"].as_object().ok_or("the file has no facts")?;
    println!("{}", tables.values().filter_map(Value::as_array).map(Vec::len).sum::<usize>());
    // Freeing the tree is no part of parsing it.
    mem::forget(document);
    Ok(())
}
