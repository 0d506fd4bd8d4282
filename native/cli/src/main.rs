//! The `gpuprof` command. Exit codes: 0 done, 1 failed, 2 wrong call.

mod demangle;
mod devices;
mod doctor;
mod export;
mod output_file;
mod progress;
mod report;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand, ValueEnum};
use gpuprof_analysis::read;
use gpuprof_format::text::printable;

/// Tells which Java code put which work on the GPU.
///
/// Record with: java -javaagent:gpuprof-agent.jar -jar app.jar
#[derive(Parser)]
#[command(name = "gpuprof", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Print how busy the GPU was, then regions, kernels, copies and losses
    Report {
        /// The agent's output folder, of a finished, running or crashed program
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// Print the whole report as JSON
        #[arg(long)]
        json: bool,
        /// How many rows each table of the text shows
        #[arg(long, value_name = "N", default_value_t = report::ROWS)]
        top: usize,
    },
    /// Write a recording as a trace
    Export {
        /// The agent's output folder, of a finished, running or crashed program
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        #[arg(long, value_enum, default_value_t = Format::Chrome, ignore_case = true)]
        format: Format,
        /// The file to write; a name that ends in .gz compresses, and - is standard output
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
    },
    /// Do what the agent does at exit: write report.txt and trace.json.gz, and print the summary
    Finish {
        /// The agent's output folder
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// Print only where the files are
        #[arg(long)]
        quiet: bool,
    },
    /// Check the driver, devices, CUPTI and permissions, and name the fix for what is missing
    Doctor {
        /// Check this libcupti, as the agent's cupti= would use it
        #[arg(long, value_name = "PATH", env = "GPUPROF_CUPTI")]
        cupti: Option<PathBuf>,
    },
    /// List the agent's options
    Options,
    /// For the agent: print CUDA's devices as JSON
    #[command(hide = true)]
    ListDevices,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// For Perfetto, chrome://tracing and PyTorch's trace tools
    Chrome,
}

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error(transparent)]
    Read(#[from] read::Error),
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
}

/// A reader that has seen enough, as `head` does, is no failure.
fn print(text: &str) -> Result<(), Failure> {
    match io::stdout().write_all(text.as_bytes()) {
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

fn main() -> ExitCode {
    let result = match Arguments::parse().command {
        Command::Report { folder, json, top } => report::report(&folder, json, top),
        Command::Export { folder, format: Format::Chrome, output } => export::export(&folder, &output),
        Command::Finish { folder, quiet } => report::finish(&folder, quiet),
        Command::Doctor { cupti } => doctor::doctor(cupti.as_deref()),
        Command::Options => print(&gpuprof_options::help()),
        Command::ListDevices => devices::list(),
    };
    result.inspect_err(|failure| say(failure)).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
