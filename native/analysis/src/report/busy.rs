use crate::correlate::Interval;

/// The union of intervals that come in the order of their start.
#[derive(Default)]
pub struct Busy {
    pub total: u64,
    pub first_start: Option<u64>,
    pub until: u64,
}

impl Busy {
    pub fn add(&mut self, time: Interval) {
        self.first_start.get_or_insert(time.start);
        self.total += time.end().saturating_sub(time.start.max(self.until));
        self.until = self.until.max(time.end());
    }
}
