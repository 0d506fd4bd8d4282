//! Keeps the modules of GPU code that samples and instruction counts refer to.
//!
//! A module's bytes can be read only during its callback, and its samples may come after it is unloaded. So each is
//! set aside on disk when it is loaded, and enters the recording when something first refers to it.

mod kernels;
mod spool;
mod store;

use gpuprof_format::inspection::{Instruction, NO_CODE};
use gpuprof_format::journal::Entry;
use gpuprof_format::loss::Loss;
use parking_lot::Mutex;
use store::{Answer, Limits, Store};

use crate::session::Session;
use crate::store::Owner;
pub use kernels::function_ranges;
pub use spool::{Place, Spool};

/// For all loaded modules, unless `code_size=` is larger. Libraries that load lazily stay far below it.
const SPOOL_BYTES: u64 = 2 << 30;
const MAX_MODULES: usize = 65_536;

/// Never held across a call that can lead to a callback.
static STORE: Mutex<Option<Store<'static>>> = Mutex::new(None);

pub fn with_store<T>(session: &'static Session, work: impl FnOnce(&mut Store<'static>) -> T) -> T {
    let kept_bytes = session.options.inspection.code_bytes;
    let limits = Limits { kept_bytes, spool_bytes: SPOOL_BYTES.max(kept_bytes), modules: MAX_MODULES };
    work(STORE.lock().get_or_insert_with(|| Store::new(&session.recording, limits)))
}

/// Of a function in the module with this checksum, which enters the recording now.
pub fn start_of(session: &'static Session, crc: u64, function: &str) -> Instruction {
    let mut start = Instruction { code: NO_CODE, function: session.intern(function, Owner::Gpu), offset: 0 };
    if session.options.inspection.code_bytes == 0 {
        return start;
    }
    // Under the lock, so that no record can name an id before the journal has it.
    with_store(session, |store| match store.keep(crc, function) {
        Answer::Kept(id) => start.code = id,
        Answer::JustKept(entries) => {
            start.code = entries[0].id;
            entries.into_iter().for_each(|entry| session.note(Entry::Code(entry)));
        }
        Answer::OverCap => session.count(Loss::CodeRefused),
        Answer::Unknown => session.count(Loss::CodeMissing),
        Answer::NotWritten(problem) => {
            session.count(Loss::CodeMissing);
            problem.into_iter().for_each(|problem| session.notice(problem));
        }
        Answer::AlreadyCounted => {}
    });
    start
}
