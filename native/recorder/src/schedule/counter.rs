//! Counts steps, or the calls of the region in `during=`, from all threads.

use gpuprof_options::{Repeat, Schedule};

use super::Want;

/// A round skips some, warms up with some, and records the rest. Each gets its place as it begins.
pub struct Counter {
    skipped: u64,
    /// The skipped ones and those of the warm-up.
    unrecorded: u64,
    round_length: Option<u64>,
    rounds_left: Option<u32>,
    /// Whether the capture goes on between two of a round.
    joins: bool,
    begun_in_round: u64,
    /// The recorded ones that have not ended. The capture lasts until the last does.
    running: u32,
    pub begun: u64,
}

impl Counter {
    pub fn new(schedule: &Schedule) -> Self {
        let joins = schedule.counts_steps();
        let times = match schedule.repeat {
            Some(Repeat::Times(times)) => Some(times),
            Some(Repeat::Forever) => None,
            None => joins.then_some(1),
        };
        let (recorded, rounds_left) = if joins { (schedule.record_steps, times) } else { (times, Some(1)) };
        let skipped = u64::from(schedule.skip_steps);
        let unrecorded = skipped + u64::from(schedule.warmup_steps);
        let round_length = recorded.map(|recorded| unrecorded + u64::from(recorded));
        Self { skipped, unrecorded, round_length, rounds_left, joins, begun_in_round: 0, running: 0, begun: 0 }
    }

    /// True if this one is to be recorded, and then [`Self::end`] must follow.
    pub fn begin(&mut self) -> bool {
        self.begun += 1;
        // One that begins while a round's last are still running belongs to no round.
        if self.is_over() || Some(self.begun_in_round) == self.round_length {
            return false;
        }
        self.begun_in_round += 1;
        let is_recorded = self.begun_in_round > self.unrecorded;
        self.running += u32::from(is_recorded);
        is_recorded
    }

    pub fn end(&mut self) {
        self.running -= 1;
        if self.running == 0 && Some(self.begun_in_round) == self.round_length {
            self.begun_in_round = 0;
            self.rounds_left = self.rounds_left.map(|rounds| rounds - 1);
        }
    }

    /// For a step that was noticed only at its end. It counts unless it should have been recorded.
    pub fn missed(&mut self) {
        if self.begun_in_round < self.unrecorded {
            self.begin();
        }
    }

    pub fn is_over(&self) -> bool {
        self.rounds_left == Some(0)
    }

    pub fn want(&self) -> Want {
        match self.begun_in_round {
            _ if self.running > 0 => Want::Record,
            begun if begun <= self.skipped || !self.joins => Want::Off,
            begun if begun <= self.unrecorded => Want::WarmUp,
            _ => Want::Record,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `(` begins one and `)` ends the oldest. Gives the want after each: off, warm-up or record.
    fn wants(options: &str, script: &str) -> String {
        let mut counter = Counter::new(&gpuprof_options::Options::parse(options, []).unwrap().schedule);
        let mut open = std::collections::VecDeque::new();
        let play = |event| {
            match event {
                '(' => open.push_back(counter.begin()),
                _ if open.pop_front().unwrap() => counter.end(),
                _ => {}
            }
            ['.', 'w', 'R'][counter.want() as usize]
        };
        script.chars().map(play).collect()
    }

    #[test]
    fn each_round_skips_warms_up_and_records() {
        let options = "skip_steps=1,warmup_steps=1,record_steps=2,repeat=2";
        assert_eq!(wants(options, &"()".repeat(10)), "..wwRRR...wwRRR.....");
        assert_eq!(wants("skip_steps=2", &"()".repeat(5)), "....RRRRRR");
    }

    #[test]
    fn a_round_lasts_until_all_its_steps_have_ended_and_later_ones_do_not_prolong_it() {
        assert_eq!(wants("record_steps=2", "((()())("), "RRRRR...");
    }

    #[test]
    fn calls_that_overlap_share_a_capture_and_repeat_counts_calls() {
        assert_eq!(wants("during=a", "(())()()"), "RRR.R.R.");
        assert_eq!(wants("during=a,repeat=3", "(())(())()"), "RRR.RR....");
    }
}
