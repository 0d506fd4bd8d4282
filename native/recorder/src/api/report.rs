//! `GpuProf.report()`: the bundled command reads the running recording.

use gpuprof_format::text::shell_word;

use crate::child::{self, Failure};
use crate::schedule;
use crate::session::Session;

/// The report, or one line that says why there is none.
pub fn text(session: &'static Session) -> String {
    report(session).unwrap_or_else(|cause| format!("gpuprof: there is no report: {cause}\n"))
}

fn report(session: &'static Session) -> Result<String, String> {
    if !session.capture.ever_started() {
        return Err(schedule::why_nothing_is_recorded(session));
    }
    if !session.recording.is_still_at_its_path() {
        return Err(format!("{} was moved or deleted; choose a safer out=", session.folder.display()));
    }
    session.capture.flush(session);
    if !session.options.buffer_file {
        session.drain.snapshot()?;
    }
    let mut command = child::bundled_command(session);
    child::output(command.arg("report").arg(&session.folder), session.options.export_wait).map_err(|failure| {
        let [command, folder] =
            [&session.installation.command, &session.folder].map(|path| shell_word(&path.to_string_lossy()));
        match failure {
            Failure::TimedOut => {
                format!("it takes longer than export_wait=; raise that, or run: {command} report {folder}")
            }
            Failure::Refused(cause) => cause,
            Failure::Broke(cause) => format!("{cause}; run: {command} report {folder}"),
        }
    })
}
