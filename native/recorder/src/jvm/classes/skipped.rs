//! Tells the user of the classes that were left as they are.

use gpuprof_format::journal::Entry;
use gpuprof_format::loss::Loss;

use crate::session::Session;

const PRINTED: u64 = 3;
const LISTED: u64 = 20;

pub const NO_ROOM: &str = "the stack or the heap was nearly full when it loaded. Raise -Xss or -Xmx";

pub fn report(session: &Session, class: &str, reason: &str) {
    let text = format!("{class} has no regions: {reason}");
    match session.ring.count(Loss::ClassesSkipped, 1) {
        ..=PRINTED => session.notice(text),
        count if count <= LISTED => session.note(Entry::Notice(text)),
        _ => {}
    }
}
