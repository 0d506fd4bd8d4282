//! `gpuprof diff`.

use std::path::PathBuf;

use clap::{Args, ValueHint};
use gpuprof_analysis::diff::{DEFAULT_THRESHOLD, Diff, Program};

use crate::report::print_json;
use crate::subject::Subject;
use crate::{Failure, print, progress};

const ROWS: usize = 15;

#[derive(Args)]
pub struct Request {
    /// The output folders of the run before and the run after; with --to, those of the runs before
    #[arg(value_name = "DIR", value_hint = ValueHint::DirPath, required = true)]
    folders: Vec<PathBuf>,
    /// The runs after. Several of each also show how much one run differs from the next
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath, num_args = 1..)]
    to: Vec<PathBuf>,
    /// Report only what surely changed by more than this
    #[arg(long, value_name = "PERCENT", value_parser = percent, default_value_t = DEFAULT_THRESHOLD * 100.0)]
    threshold: f64,
    /// Print every row as JSON
    #[arg(long)]
    json: bool,
    /// Also list the rows in which no change was found
    #[arg(long)]
    all: bool,
    /// How many rows each table of the text shows
    #[arg(long, value_name = "N", default_value_t = ROWS)]
    top: usize,
}

fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.trim().trim_end_matches('%').trim_end().parse().ok();
    number
        .filter(|number| (0.0..100.0).contains(number))
        .ok_or("give a percentage from 0 to below 100, such as 5 or 2.5%")
}

pub fn diff(request: &Request) -> Result<(), Failure> {
    let (before, after) = match (&request.folders[..], &request.to[..]) {
        (both @ [_, _], []) => both.split_at(1),
        (_, []) => {
            let advice =
                "give two folders, as in `gpuprof diff old new`, or several as `gpuprof diff old-* --to new-*`";
            return Err(Failure::WrongCall(advice.into()));
        }
        sides => sides,
    };
    let (before, after) = (open_all(before)?, open_all(after)?);
    let bytes: u64 = before.iter().chain(&after).map(Subject::work).sum();
    let diff =
        Diff::of(&before, &after, request.threshold / 100.0, &mut progress::show("reading the recordings", 2 * bytes))?;
    if request.json { print_json(&diff) } else { print(&diff.to_text(request.top, request.all)) }
}

fn open_all(folders: &[PathBuf]) -> Result<Vec<Subject>, Failure> {
    let mut all: Vec<Subject> = Vec::new();
    for folder in folders {
        let subject = Subject::open(folder)?;
        if matches!(&subject, Subject::One(recording) if recording.journal.captures.is_empty()) {
            return Err(Failure::WrongCall(format!(
                "{folder:?} holds nothing: its program never called GpuProf.start()"
            )));
        }
        if all.iter().any(|earlier| is_same_run(earlier, &subject)) {
            let cause = "repeats another run on its side, which would pass for an absence of noise; give each run once";
            return Err(Failure::WrongCall(format!("{folder:?} {cause}")));
        }
        all.push(subject);
    }
    Ok(all)
}

fn is_same_run(one: &Subject, other: &Subject) -> bool {
    match (one, other) {
        (Subject::One(one), Subject::One(other)) => one.journal.header == other.journal.header,
        (Subject::Merged(one), Subject::Merged(other)) => {
            (one.unix_ns, &one.members) == (other.unix_ns, &other.members)
        }
        _ => false,
    }
}
