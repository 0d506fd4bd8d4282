//! Narrows a recording to a time range, to steps or to regions, for everything that then reads it.

mod survey;

use std::fmt;
use std::ops::{Range, RangeInclusive};

use gpuprof_format::record::NameId;

use crate::correlate::Context;
use crate::read::{self, Capture, Recording};
use crate::report::format_time;

/// What the user asks for. An event must meet all of it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Filter {
    /// In nanoseconds since the agent started, as the trace counts them. An open end is `u64::MAX`.
    pub time: Option<Range<u64>>,
    pub steps: Option<RangeInclusive<u64>>,
    /// What happened inside any of these.
    pub regions: Vec<String>,
}

impl Filter {
    pub(crate) fn caveat(&self) -> String {
        format!("this is only {self}, so the GPU may seem idle while it ran other work")
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Read(#[from] read::Error),
    /// Names what the recording does have.
    #[error("{0}")]
    NoMatch(String),
}

/// A [`Filter`] in the terms of one recording.
#[derive(Debug, Clone)]
pub struct Selection {
    pub filter: Filter,
    /// On the recording's clock: what the time range and the steps have in common.
    pub window: Range<u64>,
    /// GPU work is selected if it starts in the time range, and was launched during the steps.
    pub(crate) work_starts: Range<u64>,
    pub(crate) launches: Range<u64>,
    pub(crate) regions: Vec<NameId>,
    /// The journal's captures before they were cut to the window. What is open in the window began earlier.
    pub(crate) whole_captures: Option<Vec<Capture>>,
}

const ALWAYS: Range<u64> = 0..u64::MAX;

impl Default for Selection {
    fn default() -> Self {
        Self {
            filter: Filter::default(),
            window: ALWAYS,
            work_starts: ALWAYS,
            launches: ALWAYS,
            regions: Vec::new(),
            whole_captures: None,
        }
    }
}

impl Selection {
    pub fn is_everything(&self) -> bool {
        self.filter == Filter::default()
    }

    pub(crate) fn has_regions(&self, open: &Context) -> bool {
        self.regions.is_empty() || open.calls().any(|call| self.regions.contains(&call.key.name))
    }
}

impl Recording {
    /// From here on, `correlate` gives only what `filter` selects. To find that, this may read the recording.
    pub fn select(&mut self, filter: &Filter, progress: &mut dyn FnMut(u64)) -> Result<(), Error> {
        if let Some(captures) = std::mem::take(&mut self.selection).whole_captures {
            self.journal.captures = captures;
        }
        if *filter == Filter::default() {
            return Ok(());
        }
        let base = self.journal.header.monotonic_ns;
        let on_clock = |time: &Range<u64>| base.saturating_add(time.start)..base.saturating_add(time.end);
        let work_starts = filter.time.as_ref().map_or(ALWAYS, on_clock);
        let launches = filter.steps.as_ref().map_or(Ok(ALWAYS), |steps| survey::time_of(steps, self, progress))?;
        let window = work_starts.start.max(launches.start)..work_starts.end.min(launches.end);
        if window.is_empty() && filter.time.is_some() && filter.steps.is_some() {
            let ran = time_text(&(launches.start.saturating_sub(base)..launches.end.saturating_sub(base)));
            return Err(Error::NoMatch(format!("those steps ran {ran}, outside the time range")));
        }

        let in_time = Filter { regions: Vec::new(), ..filter.clone() };
        self.selection = Selection { filter: in_time, window, work_starts, launches, ..Selection::default() };
        let found = survey::regions(&filter.regions, self, progress);
        let selection = std::mem::take(&mut self.selection);
        let Some(regions) = found? else { return Err(survey::nothing_in(&selection.filter, self, progress)) };

        let cut = self.journal.captures.iter().filter_map(|capture| cut_to(&selection.window, capture)).collect();
        let whole_captures = Some(std::mem::replace(&mut self.journal.captures, cut));
        self.selection = Selection { filter: filter.clone(), regions, whole_captures, ..selection };
        Ok(())
    }
}

fn cut_to(window: &Range<u64>, capture: &Capture) -> Option<Capture> {
    let (start, stop) = (capture.start.max(window.start), capture.stop.unwrap_or(u64::MAX).min(window.end));
    (start <= stop).then_some(Capture { start, stop: (stop != u64::MAX).then_some(stop) })
}

fn time_text(time: &Range<u64>) -> String {
    match (time.start, time.end) {
        (start, u64::MAX) => format!("from {} on", format_time(start)),
        // Three digits would not tell these ends apart.
        (start, end) if start < end && end - start < end / 10 => {
            let decimals = 9usize.saturating_sub((end - start).ilog10().saturating_sub(1) as usize);
            format!("from {:.decimals$} s to {:.decimals$} s", start as f64 / 1e9, end as f64 / 1e9)
        }
        (start, end) => format!("from {} to {}", format_time(start), format_time(end)),
    }
}

fn steps_text(steps: &RangeInclusive<u64>) -> String {
    match (*steps.start(), *steps.end()) {
        (first, u64::MAX) => format!("steps {first} and later"),
        (first, last) if first == last => format!("step {first}"),
        (first, last) => format!("steps {first} to {last}"),
    }
}

/// A phrase, as in `region "forward" in steps 2 to 4`.
impl fmt::Display for Filter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.regions.iter().map(|name| format!("\"{name}\"")).collect();
        let parts = [
            (!names.is_empty()).then(|| format!("region {}", names.join(" or "))),
            self.steps.as_ref().map(steps_text),
            self.time.as_ref().map(|time| format!("the time {}", time_text(time))),
        ];
        let parts: Vec<_> = parts.into_iter().flatten().collect();
        if parts.is_empty() { formatter.write_str("everything") } else { formatter.write_str(&parts.join(" in ")) }
    }
}
