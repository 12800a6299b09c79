//! `measure OUTPUT PROGRAM ARGS...`: runs a program with its stdout in a file, and prints its exit
//! code, wall seconds, CPU seconds and peak bytes.
//!
//! The kernel counts a parent's memory into its child's peak, so the parent has to be this small.

use std::env;
use std::error::Error;
use std::fs::File;
use std::process::{Command, Stdio};
use std::time::Instant;

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

const BYTES_PER_RSS_UNIT: i64 = if cfg!(target_os = "macos") { 1 } else { 1024 };

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    let [output, program, rest @ ..] = arguments.as_slice() else {
        return Err("usage: measure OUTPUT PROGRAM ARGS...".into());
    };
    let mut command = Command::new(program);
    command.args(rest).stdin(Stdio::null()).stdout(File::create(output)?);
    let start = Instant::now();
    let status = command.status()?;
    let wall = start.elapsed().as_secs_f64();
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
    let cpu = (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6;
    let peak = usage.max_rss() * BYTES_PER_RSS_UNIT;
    println!("{} {wall} {cpu} {peak}", status.code().unwrap_or(-1));
    Ok(())
}
