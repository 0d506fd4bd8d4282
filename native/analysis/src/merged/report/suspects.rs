//! Picks the slow task of a stage.

use gpuprof_format::job::Outcome;

use super::{Recorded, TaskRow, median};
use crate::report::format_count;

/// Spark's own scheduling makes tasks differ by less.
const SLOW: f64 = 1.5;
const LEAST_EXCESS_NS: u64 = 100_000_000;

pub struct Suspect<'a> {
    pub task: &'a TaskRow,
    pub usual_ns: u64,
    /// The tasks that it is compared with, less those that were slow too.
    peers: Vec<&'a TaskRow>,
    /// Whether it was among the first of its stage on its executor, and is compared with later ones.
    is_lone_first: bool,
}

pub fn is_slower(time: u64, usual: u64, factor: f64) -> bool {
    time as f64 > usual as f64 * factor
}

/// One that Spark killed for a quicker attempt can be a straggler, but says nothing of the usual time.
fn succeeded(mut tasks: Vec<&TaskRow>) -> Vec<&TaskRow> {
    tasks.retain(|task| task.outcome == Outcome::Succeeded);
    tasks
}

impl<'a> Suspect<'a> {
    /// An executor's first tasks of a stage also load and compile its code, so they are compared with each other.
    pub fn of(stage: Vec<&'a TaskRow>) -> Option<Self> {
        let (first, later): (Vec<_>, Vec<_>) = stage.iter().copied().partition(|task| task.is_first);
        let [usual_first, stage] = [first.clone(), stage].map(succeeded);
        let usual = |tasks: &[&TaskRow]| median(tasks.iter().map(|task| task.host_ns));
        let first_are_slower = usual_first.len() > 1 && usual(&usual_first) > usual(&stage);
        let among_first = Self::among(&first, if first_are_slower { &usual_first } else { &stage });
        let among_first = among_first.map(|suspect| Self { is_lone_first: usual_first.len() < 2, ..suspect });
        [among_first, Self::among(&later, &stage)].into_iter().flatten().max_by_key(Self::weight)
    }

    fn among(candidates: &[&'a TaskRow], others: &[&'a TaskRow]) -> Option<Self> {
        let usual_ns = median(others.iter().map(|task| task.host_ns))?;
        let is_slow = |task: &&TaskRow| is_slower(task.host_ns, usual_ns, SLOW);
        let task = candidates.iter().copied().max_by_key(|task| task.host_ns).filter(is_slow)?;
        let peers = others.iter().copied().filter(|task| !is_slow(task)).collect();
        (task.host_ns - usual_ns >= LEAST_EXCESS_NS).then_some(Self { task, usual_ns, peers, is_lone_first: false })
    }

    fn usual(&self, figure: fn(&TaskRow) -> Option<u64>) -> Option<u64> {
        median(self.peers.iter().filter_map(|peer| figure(peer)))
    }

    /// Warming up takes no GPU time.
    pub fn may_be_warm_up(&self) -> bool {
        let more_on_gpu = self.task.gpu_ns.saturating_sub(self.usual(|task| Some(task.gpu_ns)).unwrap_or(0));
        let is_first = self.is_lone_first || self.task.at.map_or(self.task.is_first, |at| at.is_first);
        is_first && more_on_gpu < (self.task.host_ns - self.usual_ns) / 2
    }

    /// The higher, the more it matters.
    pub fn weight(&self) -> (bool, u64) {
        (!self.may_be_warm_up(), self.task.host_ns - self.usual_ns)
    }

    pub fn whole_peers(&self) -> impl Iterator<Item = &&'a TaskRow> {
        self.peers.iter().filter(|peer| peer.recorded == Recorded::Whole)
    }

    pub fn notes(&self) -> Vec<String> {
        let (task, mut notes) = (self.task, Vec::new());
        let explaining_half = (task.host_ns as f64 / self.usual_ns.max(1) as f64 / 2.0).max(SLOW);
        if let Some((own, usual)) = task.records_read.zip(self.usual(|peer| peer.records_read))
            && is_slower(own, usual, explaining_half)
        {
            let [own, usual] = [own, usual].map(format_count);
            notes.push(format!("It read {own} records, against the usual {usual}; repartition the data more evenly."));
        }
        if self.may_be_warm_up() {
            notes.push("It was the first of its stage on its executor, so its time may be that of warming up.".into());
        }
        match task.recorded {
            Recorded::No => notes.push("It was not recorded, so only Spark's own figures are known.".into()),
            _ if self.whole_peers().count() == 0 => notes.push("No usual task was recorded to compare it with.".into()),
            Recorded::Part => notes.push("Its end or its last GPU work may be missing.".into()),
            Recorded::Whole => {}
        }
        notes
    }
}
