//! The findings that are causes of idle time.

use std::collections::BTreeMap;

use super::Finding;
use crate::idle::{BETWEEN_TASKS, Cause, CauseRow, Group, groups};
use crate::report::units::{counted, time};

const ROWS_QUOTED: usize = 3;

/// Also returns the causes that they are about.
pub fn findings(rows: &[CauseRow], least_ns: u64) -> (Vec<Finding>, Vec<Cause>) {
    let (mut named, small): (Vec<_>, Vec<_>) =
        groups(rows, |row| row.ns - row.claimed_ns).into_iter().partition(|group| group.ns >= least_ns);
    let has_remedy = |group: &Group<'_>| !matches!(group.cause, Cause::Unknown | Cause::Inspection);
    named.retain(has_remedy);
    let mut findings: Vec<_> = named.iter().map(|group| finding(group, title(group))).collect();
    let mut causes: Vec<_> = named.iter().map(|group| group.cause).collect();

    // A cause can matter although none of its methods does.
    let mut spread = BTreeMap::<_, (u64, Group<'_>)>::new();
    for Group { cause, ns, rows } in small.into_iter().filter(has_remedy) {
        let (places, all) = spread.entry(cause).or_insert((0, Group { cause, ns: 0, rows: Vec::new() }));
        (*places, all.ns) = (*places + 1, all.ns.saturating_add(ns));
        all.rows.extend(rows);
    }
    for (places, group) in spread.into_values().filter(|(_, group)| group.ns >= least_ns) {
        let other = if causes.contains(&group.cause) { " other" } else { "" };
        findings.push(finding(&group, format!("The GPU waits for {} in {places}{other} places", noun(group.cause))));
        causes.push(group.cause);
    }
    (findings, causes)
}

fn noun(cause: Cause) -> &'static str {
    match cause {
        Cause::Lock => "locks",
        Cause::Queue => "queues",
        Cause::Sleep => "sleeping threads",
        _ => cause.label(),
    }
}

fn title(group: &Group<'_>) -> String {
    format!("The GPU is idle {}", group.text())
}

fn finding(group: &Group<'_>, title: String) -> Finding {
    let top = group.top();
    let quoted = group.rows.iter().take(ROWS_QUOTED).filter(|&&(ns, _)| ns >= group.ns / 20);
    let mut evidence: Vec<_> =
        quoted.map(|(ns, row)| format!("No kernel ran for {} {}.", time(*ns), row.text)).collect();
    let covered_ns = group.rows.iter().fold(0, |sum, (_, row)| row.covered_ns.saturating_add(sum));
    if covered_ns >= group.ns / 50 {
        evidence.push(format!(
            "For {} of that the GPU counts as busy, with copies that kernels could overlap.",
            time(covered_ns)
        ));
    }
    match (group.cause, &top.related, &top.detail) {
        (Cause::Queue, Some(waiter), _) if top.related != top.location => evidence.push(format!(
            "The feeding thread waited in {waiter}. The producers are a guess: the threads at work meanwhile."
        )),
        (Cause::Lock, _, Some(class)) if class.starts_with('[') => evidence.push("The lock is an array.".into()),
        (Cause::Lock, _, Some(class)) => evidence.push(format!("The lock is a {class}.")),
        _ => {}
    }
    let samples: u64 = group.rows.iter().map(|(_, row)| row.samples).sum();
    if samples > 0 {
        evidence.push(format!(
            "The gaps are measured, and their causes estimated from {}.",
            counted(samples, "sample", "samples")
        ));
    }
    let (kind, remedy) = advice(top);
    Finding {
        kind,
        title,
        at_stake_ns: group.ns,
        evidence,
        location: top.location.clone(),
        stack: top.stack.clone(),
        region: top.region.clone(),
        remedy: remedy.into(),
        guess: top.guess,
        ..Finding::default()
    }
}

fn advice(row: &CauseRow) -> (&'static str, &'static str) {
    match row.cause {
        Cause::Gc => (
            "gc",
            "Keep fewer small objects alive (reuse buffers, prefer primitive arrays), enlarge the heap, or use a \
             collector with short pauses (-XX:+UseZGC).",
        ),
        Cause::Safepoint => {
            ("safepoint", "Find what asks for these pauses with -Xlog:safepoint, and do it less often.")
        }
        Cause::Java => (
            "java",
            "Make this code faster, or run it while the GPU works: on another thread, or before waiting for results.",
        ),
        Cause::Operator => (
            "operator",
            "Use fewer operators on larger tensors, move those on the CPU to the GPU, or capture a CUDA graph.",
        ),
        Cause::Lock => ("lock", "Do the slow work outside the lock, or keep the feeding thread from taking it."),
        Cause::Queue if row.text == BETWEEN_TASKS => (
            "queue",
            "Use fewer and larger tasks, run two at a time on each GPU, or even out a stage whose last task holds up \
             the others.",
        ),
        Cause::Queue if row.related == row.location => {
            ("queue", "Unless the program was waiting for requests, start the work that it waits for earlier.")
        }
        Cause::Queue => {
            ("queue", "Make the producers faster, or run more of them. A longer queue only evens out bursts.")
        }
        Cause::Io => ("io", "Read ahead, or write behind, on another thread."),
        Cause::Sleep => ("sleep", "Wait for the event itself rather than sleeping, or queue more work first."),
        Cause::BlockingCopy => ("blocking_copy", "Use asynchronous copies of page-locked memory."),
        Cause::Wait => {
            ("wait", "Give each device its next work before waiting for any, or feed each from its own thread.")
        }
        Cause::Launch => ("launch", "Launch fewer and larger kernels, or capture the launches in a CUDA graph."),
        Cause::Allocation => (
            "allocation",
            "Allocate before the loop and reuse the buffers, or use a pool (cuMemAllocAsync). A plain free also waits \
             for the device.",
        ),
        Cause::ModuleLoad => {
            ("module_load", "Run each kernel and shape once while warming up, or set CUDA_MODULE_LOADING=EAGER.")
        }
        Cause::Unknown | Cause::Inspection => ("unknown", ""),
    }
}
