//! Running sums of the GPU work that has been traced, for those who watch the live process.

use gpuprof_format::record::Record;
use parking_lot::Mutex;

#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub gpu_ns: u64,
    pub kernels: u64,
    pub copied_bytes: u64,
}

static SO_FAR: Mutex<Totals> = Mutex::new(Totals { gpu_ns: 0, kernels: 0, copied_bytes: 0 });

pub fn totals() -> Totals {
    *SO_FAR.lock()
}

impl Totals {
    pub fn add(&mut self, duration: u64, work: &Record<'_>) {
        self.gpu_ns += duration;
        match work {
            Record::Kernel { .. } => self.kernels += 1,
            Record::Copy { bytes, .. } => self.copied_bytes = self.copied_bytes.saturating_add(*bytes),
            _ => {}
        }
    }

    /// Once for many records.
    pub fn publish(self) {
        let so_far = &mut *SO_FAR.lock();
        so_far.gpu_ns = so_far.gpu_ns.saturating_add(self.gpu_ns);
        so_far.kernels = so_far.kernels.saturating_add(self.kernels);
        so_far.copied_bytes = so_far.copied_bytes.saturating_add(self.copied_bytes);
    }
}
