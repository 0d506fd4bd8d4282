//! The source lines and the instructions.

use std::cmp::Reverse;

use gpuprof_format::inspection::StallClass;

use super::NOTHING;
use super::page::Page;
use crate::kernel::diagnosis::MIN_SAMPLES;
use crate::kernel::{InstructionRow, Limit, Line, Profile, Seen, share};
use crate::report::shortened;
use crate::report::units::{count, counted, percent};

const PLACE_WIDTH: usize = 28;

fn heat(seen: &Seen) -> (u64, u64) {
    (seen.samples, seen.executed.map_or(0, |executed| executed.warps))
}

fn its_share(seen: &Seen, kernel: &Profile) -> String {
    match (&kernel.samples, kernel.executed) {
        (Some(few), _) if few.placed < MIN_SAMPLES => {
            format!("{} of only {}", count(seen.samples), counted(few.placed, "sample", "samples"))
        }
        (Some(samples), _) => format!("{} of the samples", percent(share(seen.samples, samples.placed))),
        (None, all) => format!("{} of the instructions", percent(share(heat(seen).1, all.unwrap_or_default().warps))),
    }
}

fn with_text(line: &Line) -> String {
    line.text.as_ref().map(|text| format!(": {text}")).unwrap_or_default()
}

pub fn add_hottest(kernel: &Profile, page: &mut Page) {
    let hottest = kernel.lines.first();
    let on_it = kernel.instructions.iter().filter(|row| row.line == hottest.map(|_| 0));
    let Some(instruction) = on_it.min_by_key(|row| Reverse(heat(&row.seen))) else { return };
    let text = match hottest {
        Some(line) => {
            let caller = line.inlined_at.last().map(|at| format!(" (inlined at {})", at.short())).unwrap_or_default();
            format!("{}{caller}, with {}{}", line.at.short(), its_share(&line.seen, kernel), with_text(line))
        }
        None => {
            let text = instruction.text.as_ref().map(|text| format!(": {text}")).unwrap_or_default();
            format!(
                "The instruction at {:#06x}, with {}{text}",
                instruction.offset,
                its_share(&instruction.seen, kernel)
            )
        }
    };
    page.paragraph("Hottest:  ", &text);
    match &instruction.waits_for {
        Some(load) => {
            let line = load.line.as_ref().map(|line| format!("{}, ", line.short())).unwrap_or_default();
            let text = format!("By its registers, it waits for the load at {line}{:#06x}: {}", load.offset, load.text);
            page.paragraph("          ", &text);
        }
        None if instruction.seen.stalls.first().is_some_and(|stall| stall.class == StallClass::Memory) => {
            page.paragraph(
                "          ",
                "A wait for a load shows where its value is first used, so look before it too.",
            );
        }
        None => {}
    }

    let warp = kernel.lines.iter().filter_map(|line| line.seen.executed?.active_threads()).fold(0.0, f64::max);
    let idle = |line: &Line| line.seen.executed.map_or(0.0, |ran| ran.warps as f64 * warp - ran.predicated_on as f64);
    let worst = kernel.lines.iter().rev().max_by(|one, other| idle(one).total_cmp(&idle(other)));
    if let Some(line) = worst.filter(|line| kernel.verdict.limit == Limit::Divergence && idle(line) > 0.0) {
        let threads = line.seen.executed.and_then(|executed| executed.active_threads()).unwrap_or(0.0);
        page.paragraph(
            "Idlest:   ",
            &format!("{}, with {threads:.1} threads a warp{}", line.at.short(), with_text(line)),
        );
    }
}

/// Its share of the samples and its main stall, how often it ran in a launch, and with how many threads.
fn figures(seen: &Seen, kernel: &Profile) -> Vec<String> {
    let sampled = kernel.samples.as_ref().map(|samples| {
        let stall = seen.stalls.first().map_or(NOTHING.into(), |stall| shortened(&stall.reason, PLACE_WIDTH));
        [percent(share(seen.samples, samples.placed)), stall]
    });
    let counted = kernel.executed.map(|_| {
        let executed = seen.executed.unwrap_or_default();
        let runs = executed.warps as f64 / kernel.counted_launches as f64;
        let runs = if runs > 0.0 && runs < 1.0 { "<1".into() } else { count(runs.round() as u64) };
        [runs, executed.active_threads().map_or(NOTHING.into(), |threads| format!("{threads:.1}"))]
    });
    [sampled.unwrap_or_default(), counted.unwrap_or_default()].concat()
}

pub fn add_lines(kernel: &Profile, page: &mut Page) {
    let shown = &kernel.lines[..kernel.lines.len().min(page.top)];
    let width = shown.iter().map(|line| line.at.short().chars().count()).max().unwrap_or(0).min(PLACE_WIDTH);
    let rows = kernel.lines.iter().map(|line| {
        let place = format!("{:width$}  {}", line.at.short(), line.text.as_deref().unwrap_or_default());
        [figures(&line.seen, kernel), vec![place]].concat()
    });
    page.table("Source lines", &["samples", "mostly", "instructions", "threads", "line"], rows);
    let without = kernel.instructions.iter().filter(|row| row.line.is_none()).count() as u64;
    if without > 0 && !shown.is_empty() {
        page.paragraph("  ", &format!("{} no line.", counted(without, "instruction has", "instructions have")));
    }
}

pub fn add_instructions(kernel: &Profile, page: &mut Page) {
    let mut shown: Vec<_> = kernel.instructions.iter().enumerate().collect();
    shown.sort_by_key(|(_, row)| Reverse(heat(&row.seen)));
    shown.truncate(page.top);
    shown.sort_by_key(|&(place, _)| place);
    let row = |&(_, row): &(usize, &InstructionRow)| {
        let line = row.line.map(|line| shortened(&kernel.lines[line].at.short(), PLACE_WIDTH)).unwrap_or_default();
        let mut text = format!("{:#06x}", row.offset);
        text.extend(row.text.iter().map(|text| format!("  {text}")));
        text.extend(row.function.iter().map(|function| format!("  [in {function}]")));
        [figures(&row.seen, kernel), vec![line, text]].concat()
    };
    let rows = shown.iter().map(row);
    let columns = ["samples", "mostly", "runs", "threads", "line", "instruction"];
    page.part_of_table("Hottest instructions, in the code's order", &columns, kernel.instructions.len(), rows);
    if let Some(executed) = kernel.executed {
        let each = counted(executed.warps / kernel.counted_launches.max(1), "instruction", "instructions");
        let launches = counted(kernel.counted_launches, "launch", "launches");
        page.paragraph(
            "  ",
            &format!("A launch runs {each}, each counted once for its warp (the mean of {launches})."),
        );
    }
}
