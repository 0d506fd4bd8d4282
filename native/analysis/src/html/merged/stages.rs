//! The stages' names and their order by GPU time, which gives each the same colour in every chart.

use std::cmp::Reverse;

use foldhash::HashMap;

use crate::merged::report::{MergedReport, StageRow, TaskRow, stage_label};

pub struct Stages<'a> {
    /// The most GPU time first.
    pub ranked: Vec<&'a StageRow>,
    ranks: HashMap<(u64, u32), usize>,
}

impl<'a> Stages<'a> {
    pub fn of(report: &'a MergedReport) -> Self {
        let mut ranked = Vec::from_iter(&report.stages);
        ranked.sort_by_key(|stage| Reverse((stage.gpu_ns, stage.host_ns)));
        let ranks = ranked.iter().enumerate().map(|(rank, stage)| ((stage.id, stage.attempt), rank)).collect();
        Self { ranked, ranks }
    }

    pub fn rank_of(&self, task: &TaskRow) -> Option<usize> {
        self.ranks.get(&(task.stage, task.stage_attempt)).copied()
    }
}

pub fn stage_title(stage: &StageRow) -> String {
    let number = stage_label(stage.id, stage.attempt);
    if stage.name.is_empty() { format!("stage {number}") } else { format!("stage {number}: {}", stage.name) }
}
