//! PC sampling, over all launches.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{LazyLock, OnceLock};

use foldhash::HashMap;
use gpuprof_format::inspection::StallClass::{self, Barrier, Compute, Control, Issued, Memory, Other, Ready, Untold};
use gpuprof_format::inspection::{Instruction, StallReason};
use gpuprof_format::journal::{Entry, SourceState};
use gpuprof_format::loss::Loss;
use gpuprof_format::record::{NameId, Record};
use parking_lot::Mutex;
use rocm_sys::abi::{self, BufferId, ContextId, RecordHeader};
use rocm_sys::{Gpu, Sample, Sampling, Sdk, SdkError, SetupError};

use super::super::{gpus, tracer};
use super::{LoadedCode, Mode, start_context, stop_context};
use crate::guard::in_session;
use crate::session::Session;
use crate::sources::inspect::code::{function_ranges, start_of, with_store};
use crate::sources::inspect::write_unattached;
use crate::store::Owner;

/// AMD's own samples use this. A sample is a record of about 100 bytes, and not a count.
const PERIOD_CYCLES: u64 = 1 << 20;
const BUFFER_BYTES: u64 = 16 << 20;
const UNCOUNTED: &str = ". The SDK does not tell of samples that the hardware drops";

/// By [`Sample::state`]. Each meaning reads as what the wave was doing.
const STATES: [(u8, &str, StallClass, &str); 11] = [
    (Sample::ISSUED, "issued", Issued, "issues its instruction"),
    (Sample::TRAPPED, "unknown", Untold, "was seen by a host trap, which tells no reason"),
    (1, "no_instruction", Control, "waits for its next instruction to be fetched"),
    (2, "alu_dependency", Compute, "waits for the result of earlier arithmetic"),
    (3, "waitcnt", Memory, "waits for earlier accesses to global, scalar or shared memory"),
    (4, "internal_instruction", Other, "runs an instruction that needs no execution unit"),
    (5, "barrier", Barrier, "waits at a barrier for the other waves of its workgroup"),
    (6, "arbiter_not_won", Ready, "is ready, but another wave has the turn"),
    (7, "pipe_stall", Compute, "had the turn, but its execution unit was busy"),
    (8, "other_wait", Other, "waits for something else, such as a page fault"),
    (9, "sleep", Other, "sleeps"),
];
const UNNAMED: (&str, StallClass, &str) = ("unnamed", Other, "is stalled for a reason that gpuprof does not know");

struct Code {
    checksum: u32,
    /// Added to a sample's offset, it gives the address that the file knows.
    shift: u64,
    functions: Vec<(Range<u64>, Box<str>)>,
}

static CODE: LazyLock<Mutex<HashMap<u64, Code>>> = LazyLock::new(Mutex::default);
/// By ordinal: how many of its buffer's drops have been counted.
static DROPS: OnceLock<Vec<AtomicU64>> = OnceLock::new();

pub struct PcSampling {
    context: ContextId,
    /// Of the GPUs that are sampled. Samples don't name their GPU, so each has its own.
    buffers: Vec<BufferId>,
}

impl PcSampling {
    pub fn configure(sdk: &'static Sdk, session: &'static Session) -> Result<Self, SetupError> {
        let (sampling, mut mode) = (Sampling::new(sdk)?, Self { context: sdk.create_context()?, buffers: Vec::new() });
        DROPS.get_or_init(|| gpus().iter().map(|_| AtomicU64::new(0)).collect());
        let mut ways = Vec::new();
        for gpu in gpus() {
            let skip =
                |cause| session.notice(format!("GPU {} gets no PC samples, and tracing goes on: {cause}", gpu.ordinal));
            match mode.add(sdk, &sampling, session, gpu) {
                Ok(Some(way)) => ways.push(format!("GPU {}: {way}", gpu.ordinal)),
                Ok(None) => {
                    skip(format!("{} offers neither stochastic sampling nor host traps; use counters=", gpu.target))
                }
                Err(error) => skip(Sampling::explain(&error)),
            }
        }
        let detail = if ways.is_empty() { "no GPU can be sampled".into() } else { ways.join("; ") + UNCOUNTED };
        session.note(Entry::Source(SourceState { name: "pc".into(), gpu: false, on: !ways.is_empty(), detail }));
        Ok(mode)
    }

    /// How the GPU is sampled, or `None` if it offers no way.
    fn add(
        &mut self,
        sdk: &Sdk,
        sampling: &Sampling,
        session: &Session,
        gpu: &Gpu,
    ) -> Result<Option<String>, SdkError> {
        let options = &session.options.inspection;
        let Some(mut choice) = sampling.best_choice(gpu.agent)? else { return Ok(None) };
        let bytes = options.pc_buffer_bytes.unwrap_or(BUFFER_BYTES) as usize;
        let buffer = sdk.create_buffer(self.context, bytes, deliver, gpu.ordinal as usize)?;
        let cycles = options.pc_period_cycles.map_or(PERIOD_CYCLES, u64::from);
        let sample =
            |it: &abi::SamplingChoice| sampling.sample((self.context, buffer), gpu.agent, it, it.interval(cycles));
        match sample(&choice) {
            // Another process has just begun to sample it, and its choice now holds for all.
            Err(error) if error.code == abi::NOT_AVAILABLE => {
                choice = sampling.best_choice(gpu.agent)?.ok_or(error)?;
                sample(&choice)?;
            }
            result => result?,
        }
        self.buffers.push(buffer);
        let unit = if choice.unit == abi::UNIT_TIME { "µs" } else { "cycles" };
        Ok(Some(format!("{} every {} {unit}", choice.name(), choice.interval(cycles))))
    }
}

impl Mode for PcSampling {
    fn start(&self, session: &'static Session) {
        if !self.buffers.is_empty() {
            start_context(session, "pc", self.context);
        }
    }

    fn flush(&self, _: &'static Session) {
        self.buffers.iter().for_each(|&buffer| _ = tracer().map(|tracer| tracer.sdk.flush(buffer)));
    }

    fn stop(&self, session: &'static Session) {
        if !self.buffers.is_empty() {
            stop_context(self.context);
            self.flush(session);
        }
    }

    fn code_loaded(&self, session: &'static Session, loaded: &LoadedCode<'_>) {
        let Some(Ok(bytes)) =
            (!self.buffers.is_empty()).then(|| loaded.bytes().inspect_err(|_| session.count(Loss::CodeMissing)))
        else {
            return;
        };
        let (object, checksum) = (loaded.object, crc32fast::hash(&bytes));
        if session.options.inspection.code_bytes > 0 {
            let problem = with_store(session, |store| store.offer(object.id as u32, &bytes, |_| Some(checksum.into())));
            problem.into_iter().for_each(|problem| session.notice(problem));
        }
        let shift = object.load_base.wrapping_sub(object.load_delta as u64);
        CODE.lock().insert(object.id, Code { checksum, shift, functions: function_ranges(&bytes) });
    }

    fn code_forgotten(&self, id: u64) {
        CODE.lock().remove(&id);
    }
}

/// # Safety
/// Only the SDK may call this.
unsafe extern "C" fn deliver(
    _: ContextId,
    _: BufferId,
    headers: *const *const RecordHeader,
    count: usize,
    device: usize,
    dropped: u64,
) {
    in_session(|session| {
        let counted = DROPS.get()?.get(device)?.fetch_max(dropped, Ordering::Relaxed);
        session.ring.count(Loss::PcSamplesDropped, dropped.saturating_sub(counted));
        let mut tally = HashMap::<Option<Sample>, u64>::default();
        for index in 0..count {
            // SAFETY: the SDK passes that many headers, which live with their records during the callback.
            *tally
                .entry(unsafe { (*headers.add(index)).as_ref().and_then(|header| Sample::read(header)) })
                .or_default() += 1;
        }
        for (sample, samples) in tally {
            let Some((at, state)) = sample.and_then(|sample| Some((locate(session, sample)?, sample.state))) else {
                session.ring.count(Loss::PcSamplesInvalid, samples);
                continue;
            };
            // No sample says whether the whole scheduler was idle.
            let (device, reason) = (device as u32, reason_of(session, state));
            write_unattached(session, |_| Record::PcSamples { device, at, reason, samples, not_issued: 0 });
        }
        Some(())
    });
}

fn locate(session: &'static Session, sample: Sample) -> Option<Instruction> {
    let all = CODE.lock();
    let code = all.get(&sample.code_object)?;
    let address = sample.offset.wrapping_add(code.shift);
    let before = code.functions.partition_point(|(range, _)| range.start <= address).checked_sub(1)?;
    let (range, name) = Some(&code.functions[before]).filter(|(range, _)| range.contains(&address))?;
    Some(Instruction { offset: address - range.start, ..start_of(session, code.checksum.into(), name) })
}

/// Describes it in the journal the first time.
fn reason_of(session: &Session, state: u8) -> NameId {
    static NAMES: [OnceLock<NameId>; STATES.len() + 1] = [const { OnceLock::new() }; STATES.len() + 1];
    let place = STATES.iter().position(|&(known, ..)| known == state);
    *NAMES[place.unwrap_or(STATES.len())].get_or_init(|| {
        let (text, class, meaning) = place.map_or(UNNAMED, |place| (STATES[place].1, STATES[place].2, STATES[place].3));
        let name = session.intern(text, Owner::Gpu);
        session.note(Entry::StallReason(StallReason { name, class, meaning: meaning.into() }));
        name
    })
}
