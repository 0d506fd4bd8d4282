//! `gpuprof attach`: loads the agent into a running JVM unless it is there, records for a while, and reports.

mod capture;
mod checks;
mod error;
mod inside;
mod interrupt;
mod listener;
mod load;
mod target;

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, ValueHint};
use gpuprof_analysis::filter::Filter;
use gpuprof_analysis::read::Recording;
use gpuprof_analysis::report::format_time;
use gpuprof_control::{Client, output_folder};
use gpuprof_format::text::printable;
use gpuprof_options::Options;

use crate::{Failure, record, report, say, subject};
use capture::Capture;
pub use error::Error;
use inside::Folder;
pub use load::FOLDER_PREFIX;
use target::Target;

const LONGEST: Duration = Duration::from_secs(24 * 3600);

#[derive(Args)]
pub struct Request {
    /// The JVM's process id, as this machine or container numbers it
    #[arg(value_parser = clap::value_parser!(u32).range(1..=i32::MAX.into()))]
    pid: u32,
    /// How long to record, as in 500ms, 5s or 2min; Ctrl-C ends it early
    #[arg(short, long, value_name = "TIME", default_value = "5s", value_parser = duration)]
    duration: Duration,
    /// The output folder; %p is the JVM's process id, %h the host name and %t the UTC time
    #[arg(short, long, value_name = "DIR", default_value = "gpuprof-%p", value_hint = ValueHint::DirPath)]
    #[arg(value_parser = gpuprof_options::path)]
    out: String,
    /// The agent's options, as in include=com.acme.*,stacks=java; `gpuprof options` lists them
    #[arg(long, value_name = "KEY=VALUE,...")]
    options: Vec<String>,
    /// Only load the agent, and leave it running as -javaagent would with these options
    #[arg(long, conflicts_with_all = ["duration", "out"])]
    leave: bool,
    /// The agent [default: the gpuprof-agent.jar beside this command]
    #[arg(long, value_name = "JAR", env = "GPUPROF_AGENT_JAR", hide_env_values = true)]
    agent: Option<PathBuf>,
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    let time = gpuprof_options::nanoseconds(text).map(|nanoseconds| Duration::from_millis(nanoseconds / 1_000_000));
    time.filter(|time| !time.is_zero() && *time <= LONGEST).ok_or("use a time from 1ms to 24h, with its unit, as in 5s")
}

pub fn attach(request: &Request) -> Result<(), Failure> {
    let text = request.options.join(",");
    let parse = if request.leave { Options::parse_to_leave } else { Options::parse_for_capture };
    let options = parse(&text).map_err(|error| Failure::WrongCall(error.to_string()))?;

    let client = connect_if_loaded(request.pid)?;
    let target = Target::open(request.pid).map_err(|_| Error::Ended(request.pid))?;
    let root = Folder::root_of(&target).map_err(|cause| Error::closed(&target, cause))?;
    let load = || -> Result<(), Failure> {
        let jar = record::find_agent(request.agent.clone())?;
        Ok(load::load(&target, &root, &jar, &text, request.leave)?)
    };
    if request.leave {
        client.map_or_else(load, |_| Err(Error::AlreadyLoaded(request.pid).into()))?;
        return Ok(tell_of_agent(request.pid, &options)?);
    }

    let out = output_folder::claim(&request.out, request.pid, None)
        .map_err(|unwritable| Error::Out { out: unwritable.folder, cause: unwritable.cause })?;
    interrupt::catch();
    let capture = || -> Result<_, Failure> {
        let client = match client {
            Some(client) => client,
            // Another command may have loaded it meanwhile.
            None => load()
                .and_then(|()| Ok(Client::connect(request.pid).map_err(Error::from)?))
                .or_else(|failure| connect_if_loaded(request.pid).ok().flatten().ok_or(failure))?,
        };
        let has_patterns = !(options.include.is_empty() && options.exclude.is_empty());
        Ok(Capture { target: &target, root: &root, client, duration: request.duration }.take(
            &text,
            has_patterns,
            &out,
        )?)
    };
    let end = capture().inspect_err(|_| output_folder::abandon(&out))?;
    let mut recording = subject::open_one(as_given(&out))?;
    let loss_of_start = loss_of_start(&recording, end);
    if let Some((end, dump)) = end.zip(recording.journal.dump.as_ref()) {
        let held_ns = dump.time.saturating_sub(recording.journal.header.monotonic_ns);
        let from = held_ns.saturating_sub(end.as_nanos() as u64);
        let filter = Filter { time: Some(from..u64::MAX), ..Filter::default() };
        recording.select(&filter, &mut |_| {}).map_err(|error| Failure::NoMatch(error.to_string()))?;
    }
    if report::print_and_finish(recording)?.regions.is_empty() {
        say("no region began during the capture, and a call that was running already can't become one; \
             name methods that are called often, as in --options 'include=com.acme.Model#forward'");
    }
    loss_of_start.into_iter().for_each(say);
    Ok(())
}

/// `end` is how much of the recording's end was asked for, if not its whole capture.
fn loss_of_start(recording: &Recording, end: Option<Duration>) -> Option<String> {
    let journal = &recording.journal;
    let cut = journal.cut.as_ref().filter(|cut| cut.restates)?;
    let held = Duration::from_nanos(journal.dump.as_ref()?.time.saturating_sub(cut.time));
    let keep = journal.header.settings.get("keep")?;
    end.is_none_or(|end| held < end).then(|| {
        let held = format_time(held.as_nanos() as u64);
        format!(
            "this is only the last {held}, since the JVM's agent has keep={}; use a shorter --duration",
            printable(keep)
        )
    })
}

fn connect_if_loaded(pid: u32) -> Result<Option<Client>, Error> {
    use gpuprof_control::Error::{Hidden, NoSocket};
    match Client::connect(pid) {
        Err(NoSocket(_) | Hidden(_)) => Ok(None),
        client => Ok(Some(client?)),
    }
}

fn tell_of_agent(pid: u32, options: &Options) -> Result<(), Error> {
    if !options.control {
        say(format_args!("the agent is running in process {pid}"));
        return Ok(());
    }
    let mut client = Client::connect(pid)?;
    client.prepare("")?.notes.iter().for_each(say);
    let folder = client.status()?.folder;
    say(format_args!("the agent is running in process {pid} and writes to {folder}; `gpuprof ctl {pid}` steers it"));
    Ok(())
}

fn as_given(folder: &Path) -> &Path {
    let relative = std::env::current_dir().ok().and_then(|here| folder.strip_prefix(here).ok());
    relative.filter(|relative| !relative.as_os_str().is_empty()).unwrap_or(folder)
}
