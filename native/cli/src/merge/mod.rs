//! `gpuprof merge`.

mod copy;
mod sources;

use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};
use gpuprof_analysis::merged::Plan;
use gpuprof_control::output_folder;
use gpuprof_format::RECORDING_FOLDER;
use gpuprof_format::job::DRIVER_FOLDER;
use gpuprof_format::merged::{MEMBERS_FILE, Missing};

use crate::export::write_text;
use crate::{Failure, progress, report, say};
use sources::Sources;

#[derive(Args)]
pub struct Request {
    /// Output folders, or a folder that holds them, as the Spark plugin writes
    #[arg(value_name = "DIR", value_hint = ValueHint::DirPath, required = true)]
    folders: Vec<PathBuf>,
    /// The new output folder; if it holds a recording already, DIR-2 is used
    #[arg(short, long, alias = "out", value_name = "DIR", value_hint = ValueHint::DirPath)]
    output: PathBuf,
    /// Write the recording and the report, but no trace
    #[arg(long)]
    no_trace: bool,
}

pub fn merge(request: &Request) -> Result<(), Failure> {
    let Sources { candidates, unreadable, driver, job } = Sources::find(&request.folders)?;
    let plan = Plan::of(candidates, unreadable, &job);
    drop(job);
    if plan.members.is_empty() {
        plan.missing.iter().for_each(|missing| say(format_args!("{}: {}", missing.name, missing.cause)));
        return Err(Failure::NoMatch("none of these is a recording that opens, so there is nothing to merge".into()));
    }
    let pattern = request.output.to_string_lossy().replace('%', "%%");
    let out =
        output_folder::claim(&pattern, 0, None).map_err(|it| Failure::Write { path: it.folder, cause: it.cause })?;
    fill(&out.join(RECORDING_FOLDER), plan, driver.as_deref()).inspect_err(|_| output_folder::abandon(&out))?;
    report::finish_merged(&out, !request.no_trace)
}

/// The list comes last, so a merge that was cut short is no recording.
fn fill(folder: &Path, mut plan: Plan, driver: Option<&Path>) -> Result<(), Failure> {
    let mut progress = progress::show("copying the recordings", plan.members.len() as u64);
    for (done, (source, member)) in (1..).zip(std::mem::take(&mut plan.members)) {
        match copy::recording(&source, &folder.join(&member.folder))? {
            Ok(()) => plan.members.push((source, member)),
            Err(cause) => plan.missing.push(Missing { name: member.name, cause }),
        }
        progress(done);
    }
    if let Some(source) = driver
        && let Err(cause) = copy::recording(source, &folder.join(DRIVER_FOLDER))?
    {
        plan.missing.push(Missing { name: "the driver's log".into(), cause });
    }
    write_text(&plan.to_text(), &folder.join(MEMBERS_FILE))
}
