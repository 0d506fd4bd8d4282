//! The thread trace of each picked launch: the raw data of its shader engines, for AMD's decoder.
//!
//! The data comes on the thread that ends all GPU work, so a copy goes to a thread of ours to be written.

use std::sync::mpsc::{self, Sender};
use std::sync::{LazyLock, Once, OnceLock};

use foldhash::HashMap;
use gpuprof_format::inspection::Inspection;
use gpuprof_format::loss::Loss;
use parking_lot::{Condvar, Mutex};
use rocm_sys::abi::{self, AgentId, ContextId, Correlation};
use rocm_sys::{Sdk, SetupError, ShaderData, trace_threads, word_for};

use super::super::{STOP_ALLOWANCE, gpus};
use super::results::Results;
use super::{LoadedCode, Mode, Pick, start_context};
use crate::guard::{in_session, spawn};
use crate::session::Session;
use crate::sources::inspect::notice_once;

/// The list of them is rewritten for each.
const MOST_LAUNCHES: usize = 4096;
/// Further launches are not traced while so much waits for the disk, and twice as much is dropped.
const MOST_QUEUED_BYTES: usize = 256 << 20;

/// A launch, an engine and its data.
type Trace = (Pick, u64, Vec<u8>);

#[derive(Default)]
struct Ledger {
    /// By dispatch, with how many engines have delivered.
    awaited: HashMap<u64, (Pick, u32)>,
    launches: usize,
    received_bytes: u64,
    queued_bytes: usize,
    queued: usize,
}

static RESULTS: OnceLock<Mutex<Results>> = OnceLock::new();
static WRITER: OnceLock<Sender<Trace>> = OnceLock::new();
/// Never held while the disk is waited for.
static LEDGER: LazyLock<Mutex<Ledger>> = LazyLock::new(Mutex::default);
static CHANGED: Condvar = Condvar::new();

pub struct ThreadTrace {
    context: ContextId,
    started: Once,
}

impl ThreadTrace {
    pub fn configure(sdk: &'static Sdk, session: &'static Session) -> Result<Self, SetupError> {
        let context = sdk.create_context()?;
        let options = &session.options.inspection.thread_trace;
        let parameters = [
            (abi::TRACE_UNIT, options.compute_unit.into()),
            (abi::TRACE_ENGINES, options.engines.into()),
            (abi::TRACE_BUFFER, options.buffer_bytes),
        ];
        gpus().iter().try_for_each(|gpu| trace_threads(sdk, (context, gpu.agent), &parameters, choose, receive))?;
        RESULTS.get_or_init(|| Mutex::new(Results::new(session)));
        Ok(Self { context, started: Once::new() })
    }
}

impl Mode for ThreadTrace {
    /// The context is never stopped, which would discard a trace that is on its way. Outside a capture nothing is picked.
    fn start(&self, session: &'static Session) {
        self.started.call_once(|| {
            let (sender, traces) = mpsc::channel();
            match spawn("gpuprof-traces", move |_| traces.into_iter().for_each(write)) {
                Ok(_) => {
                    WRITER.get_or_init(|| sender);
                    start_context(session, "thread_trace", self.context);
                }
                Err(cause) => session.notice(format!("thread_trace= is off, and tracing goes on: {cause}")),
            }
        });
    }

    /// A kernel's data comes just after the news of its end.
    fn stop(&self, session: &'static Session) {
        let mut ledger = LEDGER.lock();
        let wait = session.options.gpu_wait.min(STOP_ALLOWANCE / 2);
        CHANGED.wait_while_for(&mut ledger, |ledger| !ledger.awaited.is_empty(), wait);
        // A mask may name more engines than the GPU has, so only a launch with no data at all is a loss.
        let empty = ledger.awaited.drain().filter(|(_, (_, delivered))| *delivered == 0).count();
        CHANGED.wait_while(&mut ledger, |ledger| ledger.queued > 0);
        drop(ledger);
        (0..empty).for_each(|_| refuse(session, "its data did not come within gpu_wait=; raise that"));
    }

    fn code_loaded(&self, _: &'static Session, code: &LoadedCode<'_>) {
        RESULTS.get().inspect(|results| results.lock().set_aside(code));
    }

    fn code_forgotten(&self, id: u64) {
        RESULTS.get().inspect(|results| results.lock().forget(id));
    }
}

fn refuse(session: &Session, cause: &str) {
    session.count(Loss::ThreadTracesRefused);
    notice_once(session, format!("a thread trace was not saved: {cause}, or pick fewer launches"));
}

const SLOW_DISK: &str = "the disk is behind; lower thread_trace_buffer=";

impl Ledger {
    fn expect(&mut self, session: &Session, pick: Pick) -> Result<(), &'static str> {
        if self.received_bytes >= session.options.inspection.thread_trace.disk_bytes {
            return Err("earlier ones fill thread_trace_size=; raise that");
        } else if self.launches >= MOST_LAUNCHES {
            return Err("4,096 launches have been traced; name kernels with kernels=");
        } else if self.queued_bytes >= MOST_QUEUED_BYTES {
            return Err(SLOW_DISK);
        }
        self.launches += 1;
        self.awaited.insert(pick.dispatch.id, (pick, 0));
        Ok(())
    }
}

/// # Safety
/// Only the SDK may call this.
unsafe extern "C" fn choose(
    _: AgentId,
    _: u64,
    _: Correlation,
    _: u64,
    dispatch: u64,
    _: usize,
    word: *mut u64,
) -> u32 {
    let take = |session: &'static Session| {
        let pick = Pick::take(dispatch)?;
        let room = LEDGER.lock().expect(session, pick);
        room.inspect_err(|cause| refuse(session, cause)).ok()?;
        pick.mark(Inspection::ThreadTrace, 1, 1);
        // SAFETY: the SDK passes a word to keep for the data's callback.
        unsafe { *word = word_for(dispatch) };
        Some(abi::TRACE_TAKE)
    };
    in_session(take).flatten().unwrap_or(abi::TRACE_SKIP)
}

fn receive(ShaderData { engine, dispatch, bytes, .. }: ShaderData<'_>) {
    in_session(|session| {
        let (writer, mut ledger) = (WRITER.get()?, LEDGER.lock());
        let (pick, delivered) = ledger.awaited.get_mut(&dispatch)?;
        *delivered += 1;
        let (pick, is_last) = (*pick, *delivered == session.options.inspection.thread_trace.engines.count_ones());
        if is_last {
            ledger.awaited.remove(&dispatch);
        }
        if ledger.queued_bytes >= 2 * MOST_QUEUED_BYTES {
            drop(ledger);
            refuse(session, SLOW_DISK);
            return None;
        }
        ledger.received_bytes += bytes.len() as u64;
        (ledger.queued, ledger.queued_bytes) = (ledger.queued + 1, ledger.queued_bytes + bytes.len());
        drop(ledger);
        writer.send((pick, engine, bytes.into())).ok()
    });
    CHANGED.notify_all();
}

fn write((pick, engine, bytes): Trace) {
    in_session(|_| RESULTS.get().inspect(|results| results.lock().add_trace(&pick, engine, &bytes)));
    let mut ledger = LEDGER.lock();
    (ledger.queued, ledger.queued_bytes) = (ledger.queued - 1, ledger.queued_bytes - bytes.len());
    CHANGED.notify_all();
}
