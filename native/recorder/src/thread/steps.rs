//! Whether a thread is inside a step.

use super::{Region, Thread};

impl Thread {
    pub fn is_in_step(&mut self) -> bool {
        self.forget_regions_ended_elsewhere();
        self.strand.open.iter().any(|open| matches!(open.region, Region::Java { step: true, .. }))
    }
}
