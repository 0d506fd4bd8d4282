//! Merges recordings, and reads the result in each way that the command can.
//!
//! An input is [plans](super) with a line `process` between them. The last one's filter and reader hold for all. A line
//! `log {…}` goes into the driver's log, and `list {…}` is added to the list of members.

use std::error::Error;
use std::fs;
use std::io::sink;
use std::os::unix::fs::symlink;
use std::path::Path;

use gpuprof_analysis::diff::{DEFAULT_THRESHOLD, Diff};
use gpuprof_analysis::merged::report::MergedReport;
use gpuprof_analysis::merged::{self, Candidate, Job, Merged};
use gpuprof_analysis::read::Recording;
use gpuprof_analysis::{chrome, html, perfetto};
use gpuprof_format::job::{DRIVER_FOLDER, log_file};
use gpuprof_format::merged::MEMBERS_FILE;

use super::build::Plan;
use super::checks::{ROWS, assert_is_trace, assert_no_wild_number, data_of_page, spelled};
use super::{cluster, scene, seeding};

pub const BETWEEN_PLANS: &str = "\nprocess\n";
const MOST_PROCESSES: usize = 4;
const READERS: u64 = 6;

pub fn seeds() -> Vec<Vec<u8>> {
    let stored = |name| seeding::excerpts(&super::examples().join(name));
    let ranks = stored("rank-0").into_iter().zip(stored("rank-1")).map(<[String; 2]>::from);
    let pairs = ranks.chain(scene::plans().into_iter().map(|plan| [plan.clone(), plan]));
    let all = cluster::plans().into_iter().chain(pairs.map(|pair| pair.join(BETWEEN_PLANS)));
    all.flat_map(|plan| seeding::with_readers(plan, READERS)).collect()
}

pub fn run(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let plans: Vec<_> = text.split(BETWEEN_PLANS).take(MOST_PROCESSES).map(Plan::of).collect();
    let saved: Vec<_> = plans.iter().map(Plan::save).collect();
    let folder = super::build::empty_folder();
    merge(saved.iter().map(|saved| saved.path()), folder.path(), &text);
    // An error is a fine answer to damage.
    let _ = read(folder.path(), plans.last().unwrap(), &text);
}

fn merge<'a>(sources: impl Iterator<Item = &'a Path>, folder: &Path, text: &str) {
    let driver = folder.join(DRIVER_FOLDER);
    fs::create_dir(&driver).unwrap();
    fs::write(driver.join(log_file(1)), lines_after("log ", text)).unwrap();
    let candidates = sources.filter_map(|source| Some(Candidate::of(&Recording::open(source).ok()?))).collect();
    let plan = merged::Plan::of(candidates, Vec::new(), &Job::read(&driver));
    for (source, member) in &plan.members {
        symlink(source, folder.join(&member.folder)).expect("each member has a folder of its own");
    }
    fs::write(folder.join(MEMBERS_FILE), plan.to_text() + &lines_after("list ", text)).unwrap();
}

/// One that is no JSON stays without its checksum, as damage.
fn lines_after(prefix: &str, text: &str) -> String {
    let encoded = |line: &str| match serde_json::from_str::<serde_json::Value>(line) {
        Ok(entry) => gpuprof_format::line::encode(&entry),
        Err(_) => format!("{line}\n"),
    };
    text.lines().filter_map(|line| line.strip_prefix(prefix)).map(encoded).collect()
}

fn read(folder: &Path, plan: &Plan, source: &str) -> Result<(), Box<dyn Error>> {
    let mut merged = Merged::open(folder)?;
    merged.check()?;
    merged.select(plan.filter.clone())?;
    let check_text = |text: &str| assert_no_wild_number(text, source);
    let mut out = Vec::new();
    match plan.reader % READERS {
        0 => {
            let report = MergedReport::of(&merged, &mut drop);
            check_text(&spelled(&report));
            check_text(&report.to_text(ROWS));
        }
        1 => {
            html::export_merged(&merged, &mut out, &mut drop)?;
            check_text(data_of_page(&out));
        }
        2 => {
            let diff = Diff::of(&[Merged::open(folder)?], &[merged], DEFAULT_THRESHOLD, &mut drop)?;
            check_text(&spelled(&diff));
            check_text(&diff.to_text(ROWS, true));
        }
        3 => {
            chrome::export_merged(&merged, &mut out, &mut drop)?;
            assert_is_trace(&out);
        }
        4 => {
            let member = merged.members.last().unwrap();
            chrome::export_rank((&merged, member), &merged.open_member(member)?, &mut out, &mut drop)?;
            assert_is_trace(&out);
        }
        _ => drop(perfetto::export_merged(&merged, sink(), &mut drop)?),
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_made_up_clusters_each_have_a_straggler() {
        for text in cluster::plans() {
            let saved: Vec<_> = text.split(BETWEEN_PLANS).map(|plan| Plan::of(plan).save()).collect();
            let folder = super::super::build::empty_folder();
            merge(saved.iter().map(|saved| saved.path()), folder.path(), &text);
            let report = MergedReport::of(&Merged::open(folder.path()).unwrap(), &mut drop);
            assert!(!report.stragglers.is_empty(), "{}", report.to_text(ROWS));
        }
    }
}
