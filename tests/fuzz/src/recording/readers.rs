//! The ways to read a recording, and what must hold for their output.

use std::error::Error;
use std::io::sink;
use std::path::Path;

use gpuprof_analysis::diff::{DEFAULT_THRESHOLD, Diff};
use gpuprof_analysis::kernel::Profiles;
use gpuprof_analysis::merged::report::MergedReport;
use gpuprof_analysis::merged::{self, Candidate, Job, Merged};
use gpuprof_analysis::read::Recording;
use gpuprof_analysis::report::Report;
use gpuprof_analysis::tree::{Measure, Options};
use gpuprof_analysis::{chrome, csv, folded, html, perfetto, pprof};
use gpuprof_format::merged::Member;
use serde::Serialize;
use serde::de::IgnoredAny;

use super::build::Plan;

pub const READERS: u64 = 10;
const ROWS: usize = 8;

/// `source` is the plan's text.
pub fn read(folder: &Path, plan: &Plan, source: &str) -> Result<(), Box<dyn Error>> {
    let mut recording = Recording::open(folder)?;
    recording.select(&plan.filter, &mut drop)?;
    let variant = plan.variant as usize;
    let options = Options { framework_frames: variant & 1 == 1, max_nodes: [1000, 5][variant >> 1 & 1] };
    let tree = (options, Measure::ALL.get((variant >> 2) % (Measure::ALL.len() + 1)).copied());
    // The folder's random name can spell NaN.
    let check_text = |text: &str| assert_no_wild_number(&text.replace(&*folder.to_string_lossy(), ""), source);
    let mut out = Vec::new();
    match plan.reader % READERS {
        0 => {
            let report = Report::of(&recording, &mut drop)?;
            check_text(&spelled(&report));
            check_text(&report.to_text(ROWS));
        }
        1 => {
            let profiles = Profiles::of(&recording, &mut drop)?;
            check_text(&spelled(&profiles));
            check_text(&profiles.overview(ROWS));
            (0..profiles.kernels.len().min(ROWS)).for_each(|place| check_text(&profiles.to_text(place, ROWS)));
        }
        2 => {
            let (whole, narrowed) = ([Recording::open(folder)?], [recording]);
            let diff = Diff::of(&whole, &narrowed, DEFAULT_THRESHOLD, &mut drop)?;
            check_text(&spelled(&diff));
            check_text(&diff.to_text(ROWS, true));
        }
        3 => {
            chrome::export(&recording, &mut out, &mut drop)?;
            serde_json::from_slice::<IgnoredAny>(&out).expect("a trace is JSON");
        }
        4 => {
            html::export(&recording, &mut out, &mut drop)?;
            let page = str::from_utf8(&out).expect("a page is UTF-8");
            let data = page.split_once(r#"id="data">"#).and_then(|(_, rest)| rest.split_once("</script>")).unwrap().0;
            serde_json::from_str::<IgnoredAny>(data).expect("a page's data is JSON");
            check_text(data);
        }
        5 => {
            csv::export(&recording, csv::Table::ALL[variant % csv::Table::ALL.len()], &mut out, &mut drop)?;
            check_text(str::from_utf8(&out).expect("a table is UTF-8"));
        }
        6 => drop(perfetto::export(&recording, sink(), &mut drop)?),
        7 => drop(pprof::export(&recording, tree, sink(), &mut drop)?),
        8 => drop(folded::export(&recording, tree, sink(), &mut drop)?),
        _ => {
            let merged = merged_with_itself(&recording, plan);
            let report = MergedReport::of(&merged, &mut drop);
            check_text(&spelled(&report));
            check_text(&report.to_text(ROWS));
            chrome::export_merged(&merged, &mut out, &mut drop)?;
            serde_json::from_slice::<IgnoredAny>(&out).expect("a trace is JSON");
        }
    }
    Ok(())
}

fn merged_with_itself(recording: &Recording, plan: &Plan) -> Merged {
    let twice = vec![Candidate::of(recording), Candidate::of(recording)];
    let planned = merged::Plan::of(twice, Vec::new(), &Job::default());
    let members = planned.members.into_iter().map(|(_, member)| Member { folder: ".".into(), ..member }).collect();
    let (folder, filter) = (recording.folder.clone(), plan.filter.clone());
    Merged { folder, unix_ns: 0, members, missing: planned.missing, filter, demangler: None }
}

/// JSON would hide NaN and infinity as null.
fn spelled(output: &impl Serialize) -> String {
    format!("{:?}", serde_fmt::to_debug(output))
}

/// A name in the plan may have these words in it.
fn assert_no_wild_number(text: &str, source: &str) {
    for word in ["NaN", "inf"] {
        let ends_word = |at: &usize| !text[at + word.len()..].starts_with(char::is_alphabetic);
        let found = text.match_indices(word).map(|(at, _)| at).find(ends_word);
        if let Some(at) = found.filter(|_| !source.contains(word)) {
            let before = &text.as_bytes()[at.saturating_sub(40)..at];
            panic!("{} is followed by {word}", String::from_utf8_lossy(before));
        }
    }
}
