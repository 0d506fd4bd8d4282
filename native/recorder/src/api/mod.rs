//! What `GpuProf` does besides writing records: it asks questions, and keeps steps from counting twice.

mod devices;
mod memory;
mod report;
mod row;
pub mod steps;

use crate::session::Session;
use row::row;

/// The rows that `dev.gpuprof.Row` reads, or `None` for a question from a later version.
pub fn answer(question: &str, session: &'static Session) -> Option<Vec<String>> {
    Some(match question {
        "devices" => devices::rows(session),
        "memory" => memory::rows(session),
        "resetPeakMemory" => {
            crate::memory::reset_peaks();
            Vec::new()
        }
        "state" => state(session),
        "report" => vec![row!("report", report::text(session))],
        _ => return None,
    })
}

fn state(session: &Session) -> Vec<String> {
    let sources = session.source_states().into_iter().chain(devices::states());
    let mut rows = vec![row!("recording", session.capture.current().is_some())];
    rows.extend(sources.map(|source| row!("source", source.name, source.on, source.detail)));
    rows
}
