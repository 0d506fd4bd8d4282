//! Filters, as people type them.

use std::ops::{Range, RangeInclusive};
use std::path::Path;

use clap::Args;
use gpuprof_analysis::diff::Program;
use gpuprof_analysis::filter::{self, Filter};

use crate::subject::Subject;
use crate::{Failure, progress};

#[derive(Args, Default)]
#[command(next_help_heading = "Filters")]
pub struct Filters {
    /// Only this stretch of the trace's time: 2s..2.5s, 2s.. or ..500ms
    #[arg(long, value_name = "FROM..TO", value_parser = time_range, allow_hyphen_values = true)]
    time: Option<Range<u64>>,
    /// Only these steps, counted from 0, and the GPU work launched in them: 7, 10..12 or 10..
    #[arg(long, alias = "step", value_name = "FIRST..LAST", value_parser = step_range, allow_hyphen_values = true)]
    steps: Option<RangeInclusive<u64>>,
    /// Only what happened inside this region, and the GPU work launched there; can be repeated
    #[arg(long, value_name = "NAME")]
    region: Vec<String>,
}

impl Filters {
    /// Opens a recording, narrowed to what the filters select.
    pub fn open(&self, folder: &Path) -> Result<Subject, Failure> {
        let mut subject = Subject::open(folder)?;
        let filter = Filter { time: self.time.clone(), steps: self.steps.clone(), regions: self.region.clone() };
        let mut progress = progress::show("finding what the filter selects", subject.work());
        let selected = match &mut subject {
            Subject::One(recording) => recording.select(&filter, &mut progress),
            Subject::Merged(merged) => merged.select(filter),
        };
        match selected {
            Ok(()) => Ok(subject),
            Err(filter::Error::Read(error)) => Err(error.into()),
            Err(filter::Error::NoMatch(message)) => Err(Failure::NoMatch(message)),
        }
    }
}

/// Either end may be empty. A leading dash could be a minus, so it is no separator.
fn ends(text: &str) -> Option<(&str, &str)> {
    let separated = |separator: &&str| text.split_once(*separator).filter(|_| !text.starts_with('-'));
    let (from, to) = ["..=", "..", "-", ":", " to "].iter().find_map(separated)?;
    Some((from.trim(), to.trim())).filter(|&ends| ends != ("", ""))
}

fn time_range(text: &str) -> Result<Range<u64>, String> {
    let parse = || {
        let (from, to) = ends(text.trim())?;
        // In 1.5..2s, both ends have the one unit.
        let unit = to.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
        let nanoseconds = gpuprof_options::nanoseconds;
        let start = if from.is_empty() { 0 } else { nanoseconds(from).or(nanoseconds(&format!("{from}{unit}")))? };
        Some(start..if to.is_empty() { u64::MAX } else { nanoseconds(to)? })
    };
    match parse() {
        None => Err("give two times since the agent started, with units, as in 2s..2.5s, 2s.. or ..500ms".into()),
        Some(range) if range.is_empty() => Err("the range must end after it starts".into()),
        Some(range) => Ok(range),
    }
}

fn step_range(text: &str) -> Result<RangeInclusive<u64>, String> {
    let (first, last) = ends(text.trim()).unwrap_or((text.trim(), text.trim()));
    let number =
        |text: &str, if_empty| if text.is_empty() { Some(if_empty) } else { text.replace('_', "").parse().ok() };
    match (number(first, 0), number(last, u64::MAX)) {
        (Some(first), Some(last)) if first > last => Err("the last step must not come before the first".into()),
        (Some(first), Some(last)) if !text.trim().is_empty() => Ok(first..=last),
        _ => Err("give a step's number, counted from 0, or a range, as in 7, 10..12 or 10..".into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_are_read_in_any_usual_spelling() {
        for typed in ["1.5s..2s", "1500ms-2s", " 1.5 s .. 2 S ", "1.5..2s", "1.5s:2s", "1.5s to 2s"] {
            assert_eq!(time_range(typed), Ok(1_500_000_000..2_000_000_000), "{typed}");
        }
        assert_eq!([time_range("..1us"), time_range("1us..")], [Ok(0..1000), Ok(1000..u64::MAX)]);
        assert_eq!(
            ["7", "3-5", "3..5", "3..=5", "3..", "..3"].map(|typed| step_range(typed).unwrap()),
            [7..=7, 3..=5, 3..=5, 3..=5, 3..=u64::MAX, 0..=3]
        );
    }

    #[test]
    fn a_range_that_could_be_misread_is_refused() {
        assert!(["", "..", "2s", "1..2", "-2s", "2s..1s", "1s..1s", "1,5s..2s"].iter().all(|t| time_range(t).is_err()));
        assert!(["", "..", "-1", "1,3", "5..3", "1.5", "last"].iter().all(|typed| step_range(typed).is_err()));
    }
}
