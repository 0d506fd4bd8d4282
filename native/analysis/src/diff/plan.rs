//! Which steps are compared, and how they are grouped.

use std::ops::Range;

use super::run::{Process, Run, Window};

pub const MIN_STEPS: usize = 10;
const MAX_CELLS: usize = 200;
/// Few and long, so that one batch says little of the next even if each step follows the one before it.
const MAX_BATCHES: usize = 10;

/// The same steps of every run, because a JVM may still be getting faster where a shorter run has ended.
/// Neighbouring steps are added up in a cell, which bounds memory, and neighbouring cells make a batch.
pub struct Plan {
    /// Empty if whole runs are compared, each as one step.
    pub steps: Range<usize>,
}

impl Plan {
    pub fn of(runs: &[Run]) -> Self {
        let shared = runs.iter().map(|run| run.steps().len()).min().unwrap_or(0);
        Self { steps: runs.iter().map(|run| warm_up(&run.steps()[..shared])).max().unwrap_or(0)..shared }
    }

    pub fn shows_noise(&self) -> bool {
        self.steps.len() >= MIN_STEPS
    }

    /// `None` if it has too few steps.
    pub fn windows<'a>(&self, process: &'a Process) -> Option<&'a [Window]> {
        const EVERYTHING: Window = Window { from: 0, step_start: 0, end: u64::MAX };
        if self.steps.is_empty() { Some(&[EVERYTHING]) } else { process.steps.get(self.steps.clone()) }
    }

    pub fn cells(&self) -> usize {
        self.steps.len().clamp(1, MAX_CELLS)
    }

    /// Of one of [`Self::windows`].
    pub fn cell_of(&self, window: usize) -> usize {
        window * self.cells() / self.steps.len().max(1)
    }

    pub fn steps_in(&self, cells: Range<usize>) -> usize {
        let first_step = |cell: usize| (cell * self.steps.len().max(1)).div_ceil(self.cells());
        first_step(cells.end) - first_step(cells.start)
    }

    /// The cells of each.
    pub fn batches(&self) -> impl Iterator<Item = Range<usize>> {
        let (cells, batches) = (self.cells(), (self.cells() / 2).clamp(1, MAX_BATCHES));
        (0..batches).map(move |batch| batch * cells / batches..(batch + 1) * cells / batches)
    }
}

/// The marginal standard error rule: the cut after which the mean is best known, from a tenth of the steps to half.
/// It takes logarithms, so that one slow step doesn't decide it.
fn warm_up(steps: &[Window]) -> usize {
    let least = steps.len().div_ceil(10).min(steps.len() / 2);
    let most = (steps.len() / 2).min(steps.len().saturating_sub(MIN_STEPS));
    let (mut sum, mut squares, mut best) = (0.0, 0.0, (f64::INFINITY, least));
    for (cut, step) in steps.iter().enumerate().skip(least).rev() {
        let (value, kept) = ((step.end.saturating_sub(step.from) as f64).ln_1p(), (steps.len() - cut) as f64);
        (sum, squares) = (sum + value, squares + value * value);
        // The floor keeps rounding from choosing between equal steps.
        let error = (squares / kept - (sum / kept).powi(2)).max(1e-8) / kept;
        if cut <= most && error <= best.0 {
            best = (error, cut);
        }
    }
    best.1
}
