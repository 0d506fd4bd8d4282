//! The figure that a budget is about, over several recordings, or why there is none.

use std::path::PathBuf;

use gpuprof_analysis::correlate::PoolKind;
use gpuprof_analysis::read::State;
use gpuprof_analysis::report::{RegionRow, Report, Slowed};
use gpuprof_format::loss::{Loss, Severity};

pub struct Run {
    pub folder: PathBuf,
    pub report: Report,
}

pub struct Measured {
    pub total: u64,
    pub calls: u64,
    /// Why the true figure may be higher.
    pub doubt: Option<String>,
}

impl Run {
    fn doubt(&self) -> Option<String> {
        let cause = match self.report.recording.state {
            State::Running => "the program is still running".into(),
            State::Crashed => "the program died without closing its recording".into(),
            _ if self.report.estimate.is_some() => "always_on recorded only a part of the time".into(),
            State::Finished => {
                let loss = self.report.losses.iter().find(|loss| loss.severity == Severity::Lost)?;
                format!("data was lost ({}: {})", loss.key, loss.meaning)
            }
        };
        Some(format!("in {}, {cause}", self.folder.display()))
    }

    /// A native range of the same name may lie inside the Java region, so only one of them counts.
    fn region(&self, name: &str) -> Option<&RegionRow> {
        let named = self.report.regions.iter().filter(|row| row.name == name && row.origin != "span");
        named.max_by_key(|row| row.origin == "java")
    }

    /// Why a source recorded nothing, if it didn't.
    fn off(&self, source: &str) -> Option<String> {
        match self.report.sources.iter().find(|row| row.name == source) {
            Some(row) => (!row.on).then(|| row.detail.clone()),
            None => Some(format!("the recording is from a gpuprof that had no {source} source")),
        }
    }

    fn without_gpu(&self) -> Option<String> {
        (!self.report.gpu.recorded).then(|| format!("no GPU work was recorded: {}", self.report.gpu.detail))
    }
}

/// A region's figure, or why it is not the program's own.
pub type Figure = fn(&RegionRow) -> Result<u64, String>;

pub fn gpu_time(row: &RegionRow) -> Result<u64, String> {
    let refusal = |slowed: &Slowed| format!("{}; take times from a run without that", slowed.clause());
    row.slowed.as_ref().map(refusal).map_or(Ok(row.gpu_ns), Err)
}

/// An inspected launch counts once, whether it left no kernel on record or one for each pass.
pub fn launches(row: &RegionRow) -> Result<u64, String> {
    Ok(row.slowed.as_ref().map_or(row.kernels, |slowed| row.kernels.saturating_sub(slowed.kernels) + slowed.launches))
}

pub fn region(runs: &[Run], name: &str, figure: Figure) -> Result<Measured, String> {
    let mut measured = Measured { total: 0, calls: 0, doubt: runs.iter().find_map(Run::doubt) };
    for (run, row) in runs.iter().filter_map(|run| Some((run, run.region(name)?))) {
        run.without_gpu().map_or(Ok(()), Err)?;
        let figure = figure(row).map_err(|cause| format!("in {}, {cause}", run.folder.display()))?;
        measured.total = measured.total.saturating_add(figure);
        measured.calls += row.calls;
    }
    if measured.calls > 0 {
        return Ok(measured);
    }
    let names = runs.iter().flat_map(|run| &run.report.regions).filter(|row| row.origin != "span").map(|row| &row.name);
    Err(match names.max_by(|a, b| strsim::jaro_winkler(a, name).total_cmp(&strsim::jaro_winkler(b, name))) {
        Some(nearest) => format!("no region of that name ran; the nearest is {nearest:?}"),
        None => "no region ran; add @GpuRegion, or include=PATTERN".into(),
    })
}

pub fn peak(runs: &[Run], kind: PoolKind) -> Result<Measured, String> {
    let pools = || runs.iter().flat_map(|run| &run.report.memory.pools).filter(|row| row.pool.kind == kind);
    let of_driver = !matches!(kind, PoolKind::Tensors | PoolKind::HostTensors);
    if let Some(cause) = runs.iter().find_map(|run| run.off("memory")) {
        return Err(cause);
    }
    // Of a test's forks, some may rightly use no GPU.
    if of_driver && runs.iter().all(|run| run.without_gpu().is_some()) {
        return Err(runs.iter().find_map(Run::without_gpu).unwrap_or_default());
    }
    if !of_driver && pools().next().is_none() {
        return Err("no such tensor was recorded; check that the program runs PyTorch there".into());
    }
    let began_late = |run: &&Run| run.report.losses.iter().any(|loss| loss.key == Loss::EarlierAllocations.key());
    let late = runs.iter().filter(|_| of_driver).find(began_late).map(|run| {
        let folder = run.folder.display();
        format!("in {folder}, tracing began after CUDA did; start recording sooner, or limit the pool tensors")
    });
    let detached = |run: &&Run| run.report.losses.iter().any(|loss| loss.key == Loss::DetachedAllocations.key());
    let gap =
        runs.iter().filter(|_| of_driver).find(detached).map(|run| {
            format!("in {}, allocations between captures went unseen; set detach=off", run.folder.display())
        });
    let total = pools().map(|row| row.figures.peak_bytes).max().unwrap_or(0);
    Ok(Measured { total, calls: 1, doubt: runs.iter().find_map(Run::doubt).or(late).or(gap) })
}
