//! The GPU side: dispatches and copies, as our records.
//!
//! The SDK tells of each when it is queued, on that thread, and when it has ended, on the runtime's. Its buffers are not
//! used: they hold up that same thread while they are flushed, whereas a record goes into our ring at once.

use std::sync::atomic::{AtomicU64, Ordering};

use gpuprof_format::loss::Loss;
use gpuprof_format::record::{Direction, Memory, NO_THREAD, Record, Work};
use rocm_sys::{Sdk, abi, payload};

use super::pending::{self, Generation};
use super::{calls, code_objects, gpu_of, inspect, tool, tracer};
use crate::clock;
use crate::guard::in_session;
use crate::session::Session;
use crate::sources::Totals;
use crate::store::SharedWriter;

/// Work that seems to end later than this after it was reported shows that the clocks have moved apart.
const CLOCK_SLACK_NS: u64 = 1_000_000;
/// Work can't begin more than this before the recorder first read the SDK's clock.
const EARLY_SLACK_NS: u64 = 10_000_000_000;
const FIELD_BITS: u32 = 28;

static WRITER: SharedWriter = SharedWriter::new();
/// How far the SDK's clock is ahead of ours. It runs on while the machine is suspended.
static CLOCK_AHEAD: AtomicU64 = AtomicU64::new(0);
static FIRST_READING: AtomicU64 = AtomicU64::new(u64::MAX);

/// What is known only when work is queued, in the one word that the SDK keeps until its end.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Ticket {
    generation: Generation,
    stream: u32,
    graph: u32,
}

impl Ticket {
    /// Without the SDK's streams, the hardware's `queue` stands in.
    fn take(queue: u64) -> Option<Self> {
        let running = calls::running();
        let stream = if tool::follows_streams(tracer()?.sdk) { running.stream } else { queue as u32 };
        Some(Self { generation: pending::add()?, stream, graph: running.graph })
    }

    fn pack(self) -> u64 {
        let field = |value: u32| u64::from(value) % (1 << FIELD_BITS);
        u64::from(self.generation) << (2 * FIELD_BITS) | field(self.graph) << FIELD_BITS | field(self.stream)
    }

    fn unpack(word: u64) -> Self {
        let field = |place: u32| ((word >> (place * FIELD_BITS)) % (1 << FIELD_BITS)) as u32;
        Self { generation: (word >> (2 * FIELD_BITS)) as u8, stream: field(0), graph: field(1) }
    }
}

/// The tightest of several readings, in case the thread is preempted during one.
pub fn compare_clocks(sdk: &Sdk) {
    let reading = |_| {
        let (before, theirs, after) = (clock::now(), sdk.now(), clock::now());
        (after - before, theirs.wrapping_sub(before.midpoint(after)))
    };
    CLOCK_AHEAD.store((0..5).map(reading).min().map_or(0, |(_, ahead)| ahead), Ordering::Relaxed);
    FIRST_READING.fetch_min(clock::now(), Ordering::Relaxed);
}

/// On our clock: the start and the length. `None` if they are impossible.
fn our_time(start: u64, end: u64) -> Option<(u64, u64)> {
    let duration = end.checked_sub(start).filter(|_| start > 0)?;
    let our_end = || Some(end.wrapping_sub(CLOCK_AHEAD.load(Ordering::Relaxed)));
    let has_passed = |&end: &u64| end <= clock::now() + CLOCK_SLACK_NS;
    let end = our_end().filter(has_passed).or_else(|| {
        compare_clocks(tracer()?.sdk);
        our_end().filter(has_passed)
    })?;
    let earliest = FIRST_READING.load(Ordering::Relaxed).saturating_sub(EARLY_SLACK_NS);
    Some((end.checked_sub(duration).filter(|&start| start >= earliest)?, duration))
}

/// `describe` is given the work's common part, with no device.
fn finish(
    session: &'static Session,
    word: u64,
    times: Option<(u64, u64)>,
    describe: impl FnOnce(Work) -> Option<Record<'static>>,
) {
    let Ticket { generation, stream, graph } = Ticket::unpack(word);
    if !pending::is_awaited(generation) {
        return;
    }
    let timed = times.and_then(|(start, end)| our_time(start, end));
    let work = |duration| Work { duration, device: 0, context: 0, stream, graph };
    match timed.and_then(|(start, duration)| Some((start, duration, describe(work(duration))?))) {
        Some((start, duration, record)) => {
            let mut totals = Totals::default();
            totals.add(duration, &record);
            totals.publish();
            WRITER.write(&session.ring, NO_THREAD, || (start, record));
        }
        None => session.count(Loss::GpuRecordsInvalid),
    }
    pending::remove(generation);
}

/// # Safety
/// Only the SDK may call this.
pub unsafe extern "C" fn on_dispatch(event: abi::Event, word: *mut u64, _: usize) {
    // SAFETY: the event is a dispatch's, and the word is ours during the callback.
    let (kernel, word) = unsafe { (payload::<abi::Kernel>(event.payload), &mut *word) };
    in_session(|session| match (event.operation, event.phase) {
        (abi::DISPATCH_ENQUEUE, abi::PHASE_ENTER) => {
            *word = Ticket::take(kernel.map_or(0, |kernel| kernel.dispatch.queue)).map_or(0, Ticket::pack);
            kernel.inspect(|kernel| inspect::dispatch_begins(session, &kernel.dispatch));
        }
        (abi::DISPATCH_COMPLETE, _) => finish(session, *word, kernel.map(|it| (it.start, it.end)), |work| {
            let dispatch = &kernel?.dispatch;
            let symbol = code_objects::kernel(session, dispatch.kernel);
            Some(Record::Kernel {
                correlation: event.correlation as u32,
                work: Work { device: gpu_of(dispatch.agent)?.ordinal, ..work },
                name: symbol.name,
                grid: dispatch.grid(),
                block: dispatch.workgroup,
                registers: symbol.registers,
                static_shared_bytes: symbol.shared_bytes,
                dynamic_shared_bytes: dispatch.shared_bytes.saturating_sub(symbol.shared_bytes),
            })
        }),
        _ => {}
    });
}

/// # Safety
/// Only the SDK may call this.
pub unsafe extern "C" fn on_copy(event: abi::Event, word: *mut u64, _: usize) {
    // SAFETY: the event is a copy's, and the word is ours during the callback.
    let (copy, word) = unsafe { (payload::<abi::MemoryCopy>(event.payload), &mut *word) };
    in_session(|session| {
        if event.phase == abi::PHASE_ENTER {
            *word = Ticket::take(0).map_or(0, Ticket::pack);
        } else {
            finish(session, *word, copy.map(|it| (it.start, it.end)), |work| Some(describe_copy(event, copy?, work)));
        }
    });
}

fn describe_copy(event: abi::Event, copy: &abi::MemoryCopy, work: Work) -> Record<'static> {
    let [from, to] = [copy.source, copy.destination].map(|agent| gpu_of(agent).map(|gpu| gpu.ordinal));
    let (direction, [source_device, destination_device]) = match (from, to) {
        (Some(from), Some(to)) if from != to => (Direction::PeerToPeer, [from, to]),
        // A caller may name the GPU for both ends, and a newer SDK then looks at the addresses.
        (Some(_), Some(_)) if event.operation == abi::HOST_TO_DEVICE => (Direction::HostToDevice, [0; 2]),
        (Some(_), Some(_)) if event.operation == abi::DEVICE_TO_HOST => (Direction::DeviceToHost, [0; 2]),
        (Some(_), Some(_)) => (Direction::DeviceToDevice, [0; 2]),
        (Some(_), None) => (Direction::DeviceToHost, [0; 2]),
        (None, Some(_)) => (Direction::HostToDevice, [0; 2]),
        (None, None) => (Direction::HostToHost, [0; 2]),
    };
    // The SDK sees a copy only once the runtime has pinned or staged the host's side.
    let memory = |host_if| {
        if direction == host_if || direction == Direction::HostToHost { Memory::Unknown } else { Memory::Device }
    };
    Record::Copy {
        correlation: event.correlation as u32,
        work: Work { device: from.or(to).unwrap_or(0), ..work },
        bytes: copy.bytes,
        direction,
        source: memory(Direction::HostToDevice),
        destination: memory(Direction::DeviceToHost),
        source_device,
        destination_device,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ticket_fits_a_word_and_a_long_field_spoils_no_other() {
        let ticket = Ticket { generation: 255, stream: 7, graph: (1 << FIELD_BITS) - 1 };
        assert_eq!(Ticket::unpack(ticket.pack()), ticket);
        assert_eq!(Ticket::unpack(Ticket { graph: u32::MAX, ..ticket }.pack()), ticket);
    }
}
