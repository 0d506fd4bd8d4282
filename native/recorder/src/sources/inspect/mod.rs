//! What the ways of looking inside kernels share, whoever made the GPU.

pub mod code;
pub mod metrics;
pub mod picks;
pub mod rounds;

use std::ops::Range;

use gpuprof_format::inspection::Reading;
use gpuprof_format::record::{NO_THREAD, NameId, Record};
use parking_lot::Mutex;

use crate::session::Session;
use crate::store::SharedWriter;

/// For what belongs to no launch. Readers accept it just after a stop too.
pub fn write_unattached<'a>(session: &'static Session, make: impl FnOnce(u64) -> Record<'a>) {
    static WRITER: SharedWriter = SharedWriter::new();
    WRITER.write_now(&session.ring, NO_THREAD, make);
}

pub fn write_device_counter(
    session: &'static Session,
    device: u32,
    time: &Range<u64>,
    metric: NameId,
    reading: Reading,
) {
    let (start, duration) = (time.start, time.end - time.start);
    write_unattached(session, |now| Record::DeviceCounter {
        device,
        metric,
        age: now.saturating_sub(start),
        duration,
        reading,
    });
}

/// Devices of one kind would each say the same.
pub fn notice_once(session: &Session, text: String) {
    static SAID: Mutex<Vec<String>> = Mutex::new(Vec::new());
    let mut said = SAID.lock();
    if !said.contains(&text) {
        said.push(text.clone());
        session.notice(text);
    }
}
