//! `gpuprof ctl`: steers the agent of a running JVM.

mod status;

use std::path::Path;
use std::time::Duration;

use clap::{Args, Subcommand};
use gpuprof_analysis::report::format_time;
use gpuprof_control::message::{Changed, Dump, Start};
use gpuprof_control::{Client, wire};
use gpuprof_format::TRACE_FILE;
use gpuprof_format::journal::SourceState;
use gpuprof_format::text::printable;
use serde::Serialize;

use crate::attach::FOLDER_PREFIX;
use crate::report::print_json;
use crate::{Failure, print, say};

#[derive(Args)]
pub struct Request {
    /// The JVM's process id, as ps shows it here
    pid: u32,
    #[command(subcommand)]
    action: Action,
    /// Print the answer as JSON
    #[arg(long, global = true)]
    json: bool,
    /// How long to wait for the answer [default: 10s for status, 10min for dump, else 1min]
    #[arg(long, global = true, value_name = "TIME", value_parser = time)]
    timeout: Option<Duration>,
}

#[derive(Subcommand)]
#[command(disable_help_subcommand = true)]
enum Action {
    /// Start recording, unless it is on
    Start {
        /// Have the JVM stop after this time; the command does not wait for it
        #[arg(long, value_name = "TIME", value_parser = time)]
        duration: Option<Duration>,
    },
    /// Stop recording, and wait for the GPU work that is queued
    Stop,
    /// Write what has been kept as a whole recording, with its report and trace, and print its folder
    Dump {
        /// Only what was recorded since the last start
        #[arg(long)]
        last_capture: bool,
        /// Leave out the report and the trace
        #[arg(long)]
        no_export: bool,
    },
    /// Say whether it is recording, with its sources, losses and the GPUs' live figures
    Status,
    /// Register the MXBean, as the agent's jmx=on does at start-up
    Jmx,
}

fn time(text: &str) -> Result<Duration, &'static str> {
    let time = gpuprof_options::nanoseconds(text).map(Duration::from_nanos);
    time.filter(|time| (1..=wire::MAX_DURATION_MS.into()).contains(&time.as_millis()))
        .ok_or("use a time from 1ms to a year with its unit, such as 500ms, 5s or 2min")
}

pub fn ctl(request: &Request) -> Result<(), Failure> {
    let pid = request.pid;
    let mut client = Client::connect_within(pid, request.timeout)?;
    match request.action {
        Action::Start { duration } => {
            let duration_ms = duration.map(|duration| duration.as_millis() as u64);
            let answer = client.start(Start { duration_ms, ..Start::default() })?;
            let outcome =
                started(&answer, duration, schedule(&mut client).is_some_and(|it| it.on || !answer.recording));
            request.show(&answer, &format!("JVM {pid} {outcome}\n"))
        }
        Action::Stop => {
            let answer = client.stop()?;
            let outcome = if answer.changed { "has stopped recording" } else { "was not recording" };
            let schedule = schedule(&mut client).map(|it| status::of_schedule(&it)).unwrap_or_default();
            request.show(&answer, &format!("JVM {pid} {outcome}{}\n", printable(&schedule)))
        }
        Action::Dump { last_capture, no_export } => {
            let mut answer = client.dump(Dump { last_capture, export: !no_export, ..Dump::default() })?;
            answer.folder = client.reach(&answer.folder).to_string_lossy().into();
            tell_of_dump(Path::new(&answer.folder), !no_export);
            request.show(&answer, &format!("{}\n", printable(&answer.folder)))
        }
        Action::Status => {
            let mut answer = client.status_with_gpus()?;
            for folder in answer.last_dump.iter_mut().chain([&mut answer.folder]) {
                *folder = client.reach(&*folder).to_string_lossy().into();
            }
            request.show(&answer, &status::text(pid, &answer))
        }
        Action::Jmx => {
            let answer = client.register_mxbean()?;
            request.show(&answer, &format!("JVM {pid} has the MXBean {}\n", printable(&answer.name)))
        }
    }
}

/// The command has succeeded by now, so a failure to ask is none.
fn schedule(client: &mut Client) -> Option<SourceState> {
    client.status().ok()?.sources.into_iter().find(|source| source.name == "schedule")
}

fn tell_of_dump(folder: &Path, wants_export: bool) {
    if wants_export && folder.join(TRACE_FILE).try_exists().is_ok_and(|exists| !exists) {
        say("the dump has no trace, as with export=off; `gpuprof report` reads it, and `gpuprof finish` adds one");
    }
    let output = folder.ancestors().nth(2).and_then(Path::file_name);
    if output.is_some_and(|name| name.to_string_lossy().starts_with(FOLDER_PREFIX)) {
        say("an attached agent's folder goes when the JVM exits; copy the dump to keep it");
    }
}

fn started(answer: &Changed, duration: Option<Duration>, runs_schedule: bool) -> String {
    let time = |duration: Duration| format_time(duration.as_nanos() as u64);
    match (answer.changed, answer.recording && !runs_schedule, duration) {
        (false, _, None) if runs_schedule => "was running its schedule already".into(),
        (false, _, None) => "was recording already".into(),
        (false, _, Some(_)) => "was recording already, so --duration does not end it; stop it first".into(),
        (true, _, Some(duration)) if runs_schedule => format!("has begun its schedule, for at most {}", time(duration)),
        (true, _, Some(duration)) => format!("is recording for {}", time(duration)),
        (true, true, None) => "is recording".into(),
        (true, false, None) => "has begun its schedule".into(),
    }
}

impl Request {
    fn show(&self, answer: &impl Serialize, text: &str) -> Result<(), Failure> {
        if self.json { print_json(&serde_json::json!(answer)) } else { print(text) }
    }
}
