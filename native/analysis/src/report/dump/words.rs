//! A dump's lines in the verdict, and the tables of its slow call.

use super::{SlowCause, SlowReport, WorkMeanwhile};
use crate::idle::{Basis, Cause};
use crate::report::units::{bytes, count, percent, time};
use crate::report::verdict::work_is_missing;
use crate::report::{Report, share, shortened, table};

const KERNEL_NAME_WIDTH: usize = 90;
/// A second cause is named if it took this share of the call.
const NOTABLE: f64 = 0.2;
const MOST_ROWS: usize = 8;

/// For a dump that something set off.
pub fn opening_lines(report: &Report) -> Vec<String> {
    let Some(dump) = &report.dump else { return Vec::new() };
    let Some(slow) = &dump.slow else {
        return Vec::from_iter(
            dump.failed_bytes.map(|size| format!("Dump: a GPU allocation of {} failed.", bytes(size))),
        );
    };
    let mut lines = vec![headline(slow)];
    let of_call = |ns| share(ns, slow.recorded_ns);
    let named = slow.causes.iter().enumerate().take_while(|(place, row)| *place == 0 || of_call(row.ns) >= NOTABLE);
    for (place, row) in named {
        let about = if row.basis == Basis::Samples { "about " } else { "" };
        let behind = if matches!(row.cause, Cause::Wait | Cause::BlockingCopy) {
            awaited(row, slow, report)
        } else {
            String::new()
        };
        let label = if place == 0 { "Cause" } else { "Also" };
        lines.push(format!("{label}: {about}{} ({}) {}.{behind}", time(row.ns), percent(of_call(row.ns)), phrase(row)));
    }
    if let Some(inner) = slow.regions.first().filter(|inner| of_call(inner.host_self_ns) >= 0.5) {
        let usually = inner.median_ns.map(|median| format!(", whose median call takes {}", time(median)));
        lines.push(format!(
            "{} of it was in region {}{}.",
            time(inner.host_self_ns),
            inner.name,
            usually.unwrap_or_default()
        ));
    }
    if slow.recorded_ns < slow.duration_ns {
        lines.push(format!("Only its last {} was kept; raise keep= to see all of it.", time(slow.recorded_ns)));
    }
    lines
}

fn headline(slow: &SlowReport) -> String {
    let SlowReport { region, thread, .. } = slow;
    let took = if slow.ended { "took" } else { "was still running after" };
    let median = slow.median_ns.map(|median| format!(" Its median here is {}.", time(median))).unwrap_or_default();
    let [duration, limit] = [slow.duration_ns, slow.limit_ns].map(time);
    format!("Dump: {region} {took} {duration} on thread {thread}, past its limit of {limit}.{median}")
}

/// Follows a time.
fn phrase(row: &SlowCause) -> String {
    let name = row.name.as_deref().unwrap_or("its holder");
    let mut text = match row.cause {
        Cause::Wait => format!("waiting for the GPU in {name}"),
        Cause::BlockingCopy => format!("in the blocking copy {name}"),
        Cause::ModuleLoad => format!("loading a module in {name}"),
        Cause::Launch | Cause::Allocation | Cause::Inspection => format!("in {name}"),
        Cause::Gc => format!("in GC pauses ({name})"),
        Cause::Safepoint => format!("in safepoints ({name})"),
        Cause::Lock if row.name.is_some() => format!("waiting for a lock ({name})"),
        Cause::Lock => "waiting for a lock".into(),
        Cause::Queue => "waiting for another thread".into(),
        Cause::Io => "in I/O".into(),
        Cause::Sleep => "asleep".into(),
        Cause::Java | Cause::Operator => "running".into(),
        Cause::Unknown => "outside driver calls, where no sample shows the thread".into(),
    };
    text.extend(row.location.iter().map(|location| format!(" at {location}")));
    if let Some(thread) = &row.other_thread {
        let role = if row.cause == Cause::Lock { "held it" } else { "ran its tasks" };
        text += &format!("; thread {thread} {role}");
        text.extend(row.other_location.iter().map(|location| format!(", mostly at {location}")));
    }
    text
}

/// What the GPU did during a wait.
fn awaited(wait: &SlowCause, slow: &SlowReport, report: &Report) -> String {
    let of = |own| slow.gpu_work.iter().filter(move |row| row.own == own);
    let explains = |own| of(own).fold(0, |sum: u64, row| sum.saturating_add(row.gpu_ns)) >= wait.ns / 2;
    let longest = |own| of(own).next().filter(|_| explains(own));
    let describe = |row: &WorkMeanwhile| {
        let region = row.region.as_ref().map(|region| format!(", launched in {region}")).unwrap_or_default();
        let times = if row.count > 1 { format!(" in {} runs", count(row.count)) } else { String::new() };
        format!("{} ({}{times}{region})", shortened(&row.name, KERNEL_NAME_WIDTH), time(row.gpu_ns))
    };
    match (longest(true), longest(false)) {
        (Some(own), _) => format!(" Its longest work there was {}.", describe(own)),
        _ if !slow.ended && work_is_missing(report) => " Some GPU work had not ended when the dump was taken.".into(),
        (_, Some(other)) => format!(" The GPU was running other work, above all {}.", describe(other)),
        _ => " No recorded work explains that; another process may have had the GPU.".into(),
    }
}

/// For a dump that was asked for, and for what a flight recorder holds.
pub fn closing_line(report: &Report) -> Option<String> {
    match &report.dump {
        Some(dump) => dump.requested_by.as_ref().map(|by| format!("This dump was requested by {by}.")),
        None => report.recording.is_cut.then(|| "The flight recorder has kept only this end of the run.".into()),
    }
}

pub fn tables(report: &Report, top: usize) -> String {
    let Some(slow) = report.dump.as_ref().and_then(|dump| dump.slow.as_ref()) else { return String::new() };
    let rows = top.min(MOST_ROWS);
    let causes = slow.causes.iter().take(rows).map(|row| {
        let about = if row.basis == Basis::Samples { "~" } else { "" };
        vec![format!("{about}{}", time(row.ns)), percent(share(row.ns, slow.recorded_ns)), phrase(row)]
    });
    let regions = slow.regions.iter().take(rows).map(|row| {
        let median = row.median_ns.map_or("-".into(), time);
        vec![count(row.calls), time(row.host_ns), time(row.host_self_ns), median, row.name.clone()]
    });
    let work = slow.gpu_work.iter().take(rows).map(|row| {
        let name = shortened(&row.name, KERNEL_NAME_WIDTH) + "  <  " + row.region.as_deref().unwrap_or("(no region)");
        vec![count(row.count), time(row.gpu_ns), if row.own { "its own" } else { "others'" }.into(), name]
    });
    let title = format!("The slow call, from {} in the trace", time(slow.start_ns));
    table(&title, &["time", "share", "spent"], causes.collect(), top)
        + &table("Regions inside it", &["calls", "host", "self", "usual p50", "region"], regions.collect(), top)
        + &table("GPU work meanwhile", &["count", "GPU", "whose", "work  <  region"], work.collect(), top)
}
