//! One context's sampling, from enabling to disabling, and the records that it yields.

use std::time::{Duration, Instant};

use cupti_sys::pc_sampling::{Batch, SampledInstruction, Sampler, Settings};
use cupti_sys::profiler::ProfilerError;
use gpuprof_format::inspection::StallReason;
use gpuprof_format::journal::Entry;
use gpuprof_format::loss::Loss;
use gpuprof_format::record::{NameId, Record};
use parking_lot::Mutex;

use super::library::Library;
use super::reasons::{Reasons, class_and_meaning};
use crate::sources::cuda::inspect::code::Locator;
use crate::sources::cuda::inspect::vendor::resume_tracing;
use crate::sources::cuda::inspect::{Context, Env, Launch};
use crate::sources::inspect::write_unattached;
use crate::store::Owner;

/// Samples may come as fast as they are read. What is left then waits for the next time.
const LONGEST_READ: Duration = Duration::from_secs(2);

pub struct Sampling {
    library: &'static Library,
    sampler: Sampler,
    reasons: Reasons,
    pub context: Context,
    /// After that, CUPTI gives nothing more until sampling has been disabled.
    pub has_overflowed: bool,
    /// Whether the hardware took any sample, kept or not.
    pub has_yielded: bool,
}

impl Sampling {
    /// The caller must end it before the context is destroyed.
    pub fn open(env: Env, library: &'static Library, context: Context, how: &Settings) -> Result<Self, ProfilerError> {
        // SAFETY: the context is alive during a hook, and its owner gives it up in `context_destroying`.
        let sampler = unsafe { library.sampling.enable(context.handle(), how) };
        // Enabling is reported to switch tracing off, even if it fails.
        resume_tracing(env);
        let sampler = sampler?;
        let reasons = Reasons::new(sampler.reasons(), |name| describe(env, name));
        Ok(Self { library, sampler, reasons, context, has_overflowed: false, has_yielded: false })
    }

    pub fn start(&mut self) -> Result<(), ProfilerError> {
        self.sampler.start()
    }

    pub fn stop(&mut self) -> Result<(), ProfilerError> {
        self.sampler.stop()
    }

    /// Records what CUPTI has decoded. What is not from `launch` belongs to no launch in particular.
    pub fn read(&mut self, env: Env, launch: Option<&Launch>) -> Result<(), ProfilerError> {
        let Self { library, sampler, reasons, context, .. } = self;
        let (mut write, mut tally) = (writer(env, reasons, context.device, launch), Tally::default());
        let (deadline, mut was_last) = (Instant::now() + LONGEST_READ, false);
        let mut read_all = || loop {
            let batch = sampler.read(&mut write)?;
            tally.add(batch);
            // A busy device always has a little more, and one batch that says it is the last may be one of two buffers.
            let has_caught_up = std::mem::replace(&mut was_last, batch.is_last()) && batch.is_last();
            if batch.instructions == 0 || has_caught_up || batch.overflowed || Instant::now() >= deadline {
                return Ok(());
            }
        };
        // SAFETY: the context outlives this sampling.
        let result = unsafe { library.contexts.with_current(context.handle(), &mut read_all) };
        if tally.overflowed && !std::mem::replace(&mut self.has_overflowed, true) {
            env.session.count(Loss::PcBufferOverflows);
        }
        self.has_yielded |= tally.count(env);
        result
    }

    /// Records what comes only with disabling, unless `keeps` is false. Says whether there ever was a sample.
    pub fn close(self, env: Env, keeps: bool) -> Result<bool, ProfilerError> {
        let Self { library, sampler, reasons, context, has_yielded, .. } = self;
        let (mut write, mut tally) = (writer(env, &reasons, context.device, None), Tally::default());
        let disable = || {
            sampler.disable(&mut |instruction| {
                if keeps {
                    write(instruction)
                }
            })
        };
        // SAFETY: the context outlives this sampling.
        let last = unsafe { library.contexts.with_current(context.handle(), disable) }?;
        if keeps {
            tally.add(last);
            env.session.ring.count(Loss::PcSamplesLeft, last.remaining as u64);
        }
        Ok(tally.count(env) || has_yielded)
    }
}

fn writer(env: Env, reasons: &Reasons, device: u32, launch: Option<&Launch>) -> impl FnMut(SampledInstruction<'_>) {
    let (mut locator, mut stalls) = (Locator::new(env), Vec::new());
    move |instruction| {
        reasons.sort(instruction.counts, &mut stalls);
        let launch = launch.filter(|launch| [0, launch.correlation].contains(&instruction.correlation));
        for stall in &stalls {
            let at = locator.locate(instruction.crc, instruction.function, instruction.offset);
            let (reason, samples, not_issued) = (stall.reason, stall.samples, stall.not_issued);
            let record = Record::PcSamples { device, at, reason, samples, not_issued };
            match launch {
                Some(launch) => launch.record(record),
                None => write_unattached(env.session, |_| record),
            }
        }
    }
}

fn describe(env: Env, reason: &str) -> NameId {
    static DESCRIBED: Mutex<Vec<NameId>> = Mutex::new(Vec::new());
    let (name, mut described) = (env.session.intern(reason, Owner::Gpu), DESCRIBED.lock());
    if !described.contains(&name) {
        described.push(name);
        let (class, meaning) = class_and_meaning(reason);
        env.session.note(Entry::StallReason(StallReason { name, class, meaning: meaning.into() }));
    }
    name
}

/// The batches of one reading. A range that takes several may state its sums in each.
#[derive(Default)]
struct Tally {
    /// The dropped and the hidden samples of earlier ranges, and those of the last.
    earlier: [u64; 2],
    last: (u64, [u64; 2]),
    any_instruction: bool,
    overflowed: bool,
}

impl Tally {
    fn add(&mut self, batch: Batch) {
        if batch.range != self.last.0 {
            (self.earlier, self.last) = (self.sums(), (batch.range, [0; 2]));
        }
        let [dropped, hidden] = self.last.1;
        self.last.1 = [dropped.max(batch.dropped_samples), hidden.max(batch.hidden_samples)];
        self.any_instruction |= batch.instructions > 0;
        self.overflowed |= batch.overflowed;
    }

    fn sums(&self) -> [u64; 2] {
        [0, 1].map(|kind| self.earlier[kind].saturating_add(self.last.1[kind]))
    }

    /// Says whether there was any sample.
    fn count(&self, env: Env) -> bool {
        let [dropped, hidden] = self.sums();
        env.session.ring.count(Loss::PcSamplesDropped, dropped);
        env.session.ring.count(Loss::PcSamplesHidden, hidden);
        self.any_instruction || self.overflowed || dropped > 0 || hidden > 0
    }
}

#[cfg(test)]
mod tests {
    use super::{Batch, Tally};

    #[test]
    fn a_sum_that_a_range_repeats_counts_once() {
        let mut tally = Tally::default();
        for (range, dropped_samples) in [(1, 5), (1, 5), (1, 0), (2, 7), (2, 7)] {
            tally.add(Batch { range, dropped_samples, ..Batch::default() });
        }
        assert_eq!(tally.sums(), [12, 0]);
    }
}
