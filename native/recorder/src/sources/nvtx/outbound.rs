//! Regions as NVTX ranges, for Nsight and other outside tools.

use gpuprof_format::record::{NameId, Slot};

use crate::store::Names;

fn label(name: NameId, names: &Names) -> String {
    // NVTX takes C strings.
    names.text(name).map_or_else(|| "(name not recorded)".into(), |text| text.replace('\0', "\u{fffd}"))
}

pub fn mark(name: NameId, names: &Names) {
    nvtx::mark!("{}", label(name, names));
}

/// The ranges that a strand has pushed. NVTX has one stack for each system thread, so this keeps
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
            nvtx::range_push!("{}", label(name, names));
        }
    }

    fn pop_to(&self, first: usize) {
        for _ in first..self.0.len() {
            nvtx::range_pop!();
        }
    }
}
