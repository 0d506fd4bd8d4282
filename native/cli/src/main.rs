//! The `gpuprof` command. Exit codes: 0 done, 1 failed, 2 wrong call.

mod arguments;
mod attach;
mod check;
mod child;
mod completions;
mod counters;
mod ctl;
mod demangle;
mod devices;
mod diff;
mod doctor;
mod export;
mod kernel;
mod merge;
mod open;
mod output_file;
mod progress;
mod record;
mod report;
mod subject;
mod vendor;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use clap::error::{ContextKind, ContextValue};
use gpuprof_analysis::read;
use gpuprof_format::text::printable;

use arguments::{Arguments, Command};

/// Over a long recording glibc's heap fragments, and each event comes to take longer.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error(transparent)]
    Read(#[from] read::Error),
    #[error(transparent)]
    Open(#[from] open::Error),
    #[error(transparent)]
    Attach(#[from] attach::Error),
    #[error(transparent)]
    Control(#[from] gpuprof_control::Error),
    #[error(
        "can't write {path:?}: {cause}; the recording is unharmed, so make room or choose another place and try again"
    )]
    Write { path: PathBuf, cause: io::Error },
    #[error("{0:?} is a part of a recording, which writing it would destroy; choose another name")]
    IntoRecording(PathBuf),
    #[error("GPU work can't be recorded here until the above is fixed; Java regions can")]
    Unhealthy,
    #[error("{0}")]
    NoDevices(String),
    #[error("{0}")]
    NoCounters(String),
    #[error("{0}")]
    NoMatch(String),
    #[error("{failed} of {all} budgets failed")]
    Budgets { failed: usize, all: usize },
    #[error("can't run {program:?}: {cause}; give java, or a script that starts it, after --")]
    CannotRun { program: OsString, cause: io::Error },
    #[error("{0}")]
    WrongCall(String),
}

fn print(text: &str) -> Result<(), Failure> {
    printed(io::stdout().write_all(text.as_bytes()))
}

/// A reader that has seen enough, as `head` does, is no failure.
fn printed(outcome: io::Result<()>) -> Result<(), Failure> {
    match outcome {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => Err(Failure::Write { path: "-".into(), cause }),
        _ => Ok(()),
    }
}

/// Prints to standard error, which may be closed.
fn tell(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

fn say(message: impl std::fmt::Display) {
    tell(&format!("gpuprof: {}\n", printable(&message.to_string())));
}

fn options_as_json() -> String {
    let describe = |spec: &gpuprof_options::Spec| serde_json::json!({ "key": spec.key, "syntax": spec.syntax, "default": spec.default, "help": spec.help });
    format!("{:#}\n", gpuprof_options::specs().map(describe).collect::<serde_json::Value>())
}

fn with_advice(mut error: clap::Error) -> clap::Error {
    if let Some(ContextValue::String(value)) = error.get(ContextKind::InvalidValue)
        && gpuprof_options::has_comma_in_number(value)
    {
        let advice = vec![gpuprof_options::NO_COMMA_IN_NUMBERS.into()];
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(advice));
    }
    error
}

fn main() -> ExitCode {
    let result = match Arguments::try_parse().unwrap_or_else(|error| with_advice(error).exit()).command {
        Command::Report { folder, json, top } => report::report(&folder, json, top),
        Command::Export(request) => export::export(&request),
        Command::Kernel(request) => kernel::kernel(&request),
        Command::Diff(request) => diff::diff(&request),
        Command::Merge(request) => merge::merge(&request),
        Command::Open(request) => open::open(&request),
        Command::Finish { folder, quiet } => report::finish(&folder, quiet),
        Command::Doctor(vendor) => doctor::doctor(&vendor),
        Command::Counters(request) => counters::counters(&request),
        Command::Record(request) => record::record(request),
        Command::Attach(request) => attach::attach(&request),
        Command::Ctl(request) => ctl::ctl(&request),
        Command::Check { dry_run: true, .. } => Ok(()),
        Command::Check { folders, budgets, .. } => check::check(&folders, &budgets),
        Command::Options { check: Some(text), .. } => record::check_options(&text),
        Command::Options { json: true, .. } => print(&options_as_json()),
        Command::Options { .. } => print(&gpuprof_options::help()),
        Command::Completions { shell } => print(&completions::script(shell)),
        Command::TryCounters { cupti } => doctor::try_counters(&cupti),
        Command::ListDevices => devices::list(),
    };
    match result.inspect_err(|failure| say(failure)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(Failure::WrongCall(_)) => ExitCode::from(2),
        Err(_) => ExitCode::FAILURE,
    }
}
