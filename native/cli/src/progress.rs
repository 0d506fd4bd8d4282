//! Shows that long work is moving: a bar on a terminal, and a line now and then in a log.

use std::io::IsTerminal;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const QUIET_FOR: Duration = Duration::from_secs(1);
const LOG_EVERY: Duration = Duration::from_secs(5);

/// Returns what to tell how much of `total` is done. Dropping it clears the bar.
pub fn show(task: &'static str, total: u64) -> impl FnMut(u64) {
    let on_terminal = std::io::stderr().is_terminal();
    let mut due = Instant::now() + if on_terminal { QUIET_FOR } else { LOG_EVERY };
    let mut bar = None;
    move |done| {
        if Instant::now() < due {
            return;
        }
        if on_terminal {
            bar.get_or_insert_with(|| new_bar(task, total, done)).set_position(done);
        } else {
            crate::say(format_args!("{task}: {}%", done * 100 / total.max(1)));
            due = Instant::now() + LOG_EVERY;
        }
    }
}

fn new_bar(task: &'static str, total: u64, done: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}%, {eta} left");
    let bar = ProgressBar::new(total).with_message(task).with_position(done).with_finish(ProgressFinish::AndClear);
    bar.reset_eta();
    bar.with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}
