//! `gpuprof open`.

mod browser;
mod server;

use std::env;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, ValueHint};
use gpuprof_analysis::report::format_time;
use gpuprof_format::text::shell_word;

use crate::export::{Choices, Filters, Format, KernelCode, belongs_to_a_recording, loss_warning, write_file};
use crate::output_file::Named;
use crate::{Failure, say};
use server::{PERFETTO_ORIGIN, PERFETTO_PORT, Server};

#[derive(Args)]
pub struct Request {
    /// The agent's output folder, of a finished, running or crashed program
    #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
    folder: PathBuf,
    /// Open the trace at ui.perfetto.dev instead; that page reads it from this machine and uploads nothing
    #[arg(long)]
    perfetto: bool,
    /// The file to write; by default DIR/report.html, or DIR/trace.pftrace
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    output: Option<PathBuf>,
    /// Start no browser, and print how to open it
    #[arg(long)]
    no_browser: bool,
    /// Serve the trace on this port, or with 0 on any; Perfetto reaches other ports only through ssh -L
    #[arg(long, requires = "perfetto", default_value_t = PERFETTO_PORT)]
    port: u16,
    /// How long to wait for Perfetto to ask for the trace
    #[arg(long, value_name = "TIME", requires = "perfetto", default_value = "300s", value_parser = duration)]
    wait: Duration,
    #[command(flatten)]
    code: KernelCode,
    #[command(flatten)]
    filters: Filters,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("can't write {path:?}: {cause}; choose another place with -o FILE")]
    Write { path: PathBuf, cause: std::io::Error },
    #[error(
        "can't listen on 127.0.0.1:{port}: {cause}; stop what uses the port, such as trace_processor, \
         or over ssh add --port 0"
    )]
    Listen { port: u16, cause: std::io::Error },
    #[error("Perfetto did not fetch the trace in {waited}; raise --wait, or drop {path:?} onto {PERFETTO_ORIGIN}")]
    NotFetched { waited: String, path: PathBuf },
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    gpuprof_options::nanoseconds(text).map(Duration::from_nanos).ok_or("give a time with its unit, as in 90s")
}

pub fn open(request: &Request) -> Result<(), Failure> {
    request.code.check(!request.perfetto)?;
    if let Some(output) = &request.output {
        if belongs_to_a_recording(output) {
            return Err(Failure::IntoRecording(output.clone()));
        }
        if output == Path::new("-") || output.metadata().is_ok_and(|existing| !existing.is_file()) {
            return Err(Failure::WrongCall(format!("a browser can't open {output:?}; give -o the name of a file")));
        }
    }
    if request.perfetto { open_trace(request) } else { open_report(request) }
}

fn open_report(request: &Request) -> Result<(), Failure> {
    let path = write(request, Format::Html, "report.html")?;
    if let Err(reason) = start_browser(request, &browser::file_address(&path)) {
        let remote = format!("{}:{}", this_machine(), path.display());
        say(format_args!("{reason}; open that file yourself, or copy it from another machine with"));
        crate::print(&format!("scp {} .\n", gpuprof_format::text::printable(&shell_word(&remote))))?;
    }
    Ok(())
}

fn open_trace(request: &Request) -> Result<(), Failure> {
    // Before the export, which may take long.
    let server = Server::listen(request.port).map_err(|cause| Error::Listen { port: request.port, cause })?;
    let path = write(request, Format::Perfetto, "trace.pftrace")?;
    let waited = format_time(request.wait.as_nanos().try_into().unwrap_or(u64::MAX));
    let (port, here, forwarded) = (server.port, server.address(server.port), server.address(PERFETTO_PORT));
    let serving = server.serve(path.clone());
    if let Err(reason) = start_browser(request, &here) {
        say(format_args!("{reason}; within {waited}, run this where your browser is, and then open the address"));
        let machine = shell_word(&this_machine());
        crate::print(&format!("ssh -N -L {PERFETTO_PORT}:127.0.0.1:{port} {machine}\n{forwarded}\n"))?;
    } else {
        say(format_args!("waiting up to {waited} for {here}"));
    }
    if !serving.is_fetched_within(request.wait) {
        return Err(Error::NotFetched { waited, path }.into());
    }
    say("Perfetto has the trace");
    Ok(())
}

/// Returns the file's absolute path.
fn write(request: &Request, format: Format, default_name: &str) -> Result<PathBuf, Failure> {
    let subject = request.filters.open(&request.folder)?;
    let (path, named) = match &request.output {
        Some(path) => (path.clone(), Named::ByUser),
        None => (subject.beside(default_name), Named::ByUs),
    };
    let exported =
        write_file(format, &Choices::with_code(request.code.clone()), &subject, &path, named).map_err(|failure| {
            match failure {
                Failure::Write { path, cause } => Error::Write { path, cause }.into(),
                other => other,
            }
        })?;
    say(format_args!("wrote {}{}", path.display(), loss_warning(&exported)));
    Ok(path.canonicalize().unwrap_or(path))
}

fn start_browser(request: &Request, address: &str) -> Result<(), String> {
    if request.no_browser { Err("no browser was started".into()) } else { browser::start(address) }
}

/// As ssh and scp name it.
fn this_machine() -> String {
    let host = std::fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or_else(|_| "HOST".into());
    env::var("USER").map_or(host.trim().into(), |user| format!("{user}@{}", host.trim()))
}
