//! The ways to read a recording.

use std::error::Error;
use std::io::sink;
use std::path::Path;

use gpuprof_analysis::diff::{DEFAULT_THRESHOLD, Diff};
use gpuprof_analysis::kernel::Profiles;
use gpuprof_analysis::read::Recording;
use gpuprof_analysis::report::Report;
use gpuprof_analysis::tree::{Measure, Options};
use gpuprof_analysis::{chrome, csv, folded, html, perfetto, pprof};

use super::build::Plan;
use super::checks::{ROWS, assert_is_trace, assert_no_wild_number, data_of_page, spelled};

pub const READERS: u64 = 9;

/// `source` is the plan's text.
pub fn read(folder: &Path, plan: &Plan, source: &str) -> Result<(), Box<dyn Error>> {
    let mut recording = Recording::open(folder)?;
    recording.select(&plan.filter, &mut drop)?;
    let variant = plan.variant as usize;
    let options = Options { framework_frames: variant & 1 == 1, max_nodes: [1000, 5][variant >> 1 & 1] };
    let tree = (options, Measure::ALL.get((variant >> 2) % (Measure::ALL.len() + 1)).copied());
    let check_text = |text: &str| assert_no_wild_number(text, source);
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
            assert_is_trace(&out);
        }
        4 => {
            html::export(&recording, &mut out, &mut drop)?;
            check_text(data_of_page(&out));
        }
        5 => {
            csv::export(&recording, csv::Table::ALL[variant % csv::Table::ALL.len()], &mut out, &mut drop)?;
            check_text(str::from_utf8(&out).expect("a table is UTF-8"));
        }
        6 => drop(perfetto::export(&recording, sink(), &mut drop)?),
        7 => drop(pprof::export(&recording, tree, sink(), &mut drop)?),
        _ => drop(folded::export(&recording, tree, sink(), &mut drop)?),
    }
    Ok(())
}
