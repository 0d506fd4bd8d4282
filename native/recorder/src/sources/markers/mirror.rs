//! Keeps an outside tool's stack of ranges balanced.

use gpuprof_format::record::{NameId, Slot};

use crate::store::Names;

/// The ranges that a strand has pushed. A tool has one stack for each system thread, so this keeps
/// that stack balanced when regions end out of order and when a virtual thread changes carrier.
#[derive(Default)]
pub struct Mirror(Vec<(Slot, NameId)>);

impl Mirror {
    #[cold]
    pub fn push(&mut self, slot: Slot, shown: &[NameId], names: &Names) {
        let first = self.0.len();
        self.0.extend(shown.iter().map(|&name| (slot, name)));
        self.push_from(first, names);
    }

    #[cold]
    pub fn pop(&mut self, slot: Slot, names: &Names) {
        if let Some(first) = self.0.iter().position(|&(pushed, _)| pushed == slot) {
            self.pop_to(first);
            self.0.retain(|&(pushed, _)| pushed != slot);
            self.push_from(first, names);
        }
    }

    pub fn suspend(&self) {
        self.pop_to(0);
    }

    pub fn resume(&self, names: &Names) {
        self.push_from(0, names);
    }

    /// Each name once, or a task that resubmits itself would carry ever more.
    pub fn distinct_names(&self) -> Vec<NameId> {
        let mut distinct = Vec::new();
        for &(_, name) in &self.0 {
            if !distinct.contains(&name) {
                distinct.push(name);
            }
        }
        distinct
    }

    fn push_from(&self, first: usize, names: &Names) {
        for &(_, name) in &self.0[first..] {
            super::push(name, names);
        }
    }

    fn pop_to(&self, first: usize) {
        for _ in first..self.0.len() {
            super::pop();
        }
    }
}
