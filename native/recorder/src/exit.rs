//! The end of the process: close the recording, and have the bundled command write the trace and the report.

use std::io;
use std::process::{ExitStatus, Stdio};
use std::sync::Once;

use gpuprof_format::text::shell_word;

use crate::console::say;
use crate::guard::in_session;
use crate::session::Session;
use crate::store::disk;
use crate::{api, attachment, child, control, dump, schedule};

/// For the JVM's death, so that nothing is lost however the process goes on to end.
pub fn close_recording() {
    static CLOSED: Once = Once::new();
    in_session(|session| {
        CLOSED.call_once(|| {
            control::close();
            schedule::close(session);
            session.capture.close(session);
            dump::finish(session);
            session.close();
            attachment::keep_if_awaited(session);
        });
    });
}

/// The export waits for `exit`, by when the JVM has stopped its threads: at its death they are still
/// running, and would go on with the program's work after its shutdown hooks.
extern "C" fn at_exit() {
    static EXPORTED: Once = Once::new();
    close_recording();
    in_session(|session| {
        EXPORTED.call_once(|| {
            if !attachment::has_own_store(session) {
                export_and_tell(session);
            }
            attachment::clean_up(session);
        });
    });
}

/// Handlers run newest first, so call this again after a vendor library has registered its own teardown.
pub fn finish_at_exit() {
    // SAFETY: this library is never unloaded while it has a session.
    unsafe { libc::atexit(at_exit) };
}

fn export_and_tell(session: &Session) {
    let folder = session.folder.display();
    let words = [&session.installation.command, &session.folder].map(|path| shell_word(&path.to_string_lossy()));
    let later = format!("{} finish {}", words[0], words[1]);
    if api::cluster::is_handed_over() && !session.options.export {
        return;
    }
    if !session.capture.ever_started() {
        say(format_args!("nothing was recorded: {}", schedule::why_nothing_is_recorded(session)));
    } else if session.disk_is_stuck() {
        say(format_args!("no trace was written: {}; once it does, run: {later}", disk::no_answer()));
    } else if !session.recording.is_still_at_its_path() {
        say(format_args!("no trace was written: {folder} was moved or deleted during the run; choose a safer out="));
    } else if !session.options.export {
        say(format_args!("the recording is in {folder}; for the trace and the report, run: {later}"));
    } else {
        match export(session) {
            // The command has printed the summary, or why it failed.
            Ok(Some(status)) if status.code().is_some() => {}
            Ok(Some(status)) => say(format_args!("the export was ended ({status}); to finish it, run: {later}")),
            Ok(None) => say(format_args!("the export takes longer than export_wait=; to finish it, run: {later}")),
            Err(error) => say(format_args!("the export could not start: {error}; to finish it, run: {later}")),
        }
    }
}

/// `None` if the time ran out.
fn export(session: &Session) -> io::Result<Option<ExitStatus>> {
    let mut command = child::bundled_command(session);
    command.arg("finish").args((!session.options.summary).then_some("--quiet")).arg(&session.folder);
    child::run(command.stdout(Stdio::null()), session.options.export_wait)
}
