//! The tables of memory, and the stacks of what failed or grew.

use std::cmp::Reverse;

use super::{NOTHING, Row, Tables};
use crate::correlate::{Pool, PoolKind};
use crate::report::memory::{ShownHolder, shown};
use crate::report::units::{bytes, count, counted, time};
use crate::report::verdict::out_of_memory;
use crate::report::{CallSite, Holder, MemoryReport, PoolRow, Report, sorted};

/// From the user's line outwards. The JSON has them all.
const FRAMES_SHOWN: usize = 6;

pub fn add_tables(report: &Report, tables: &mut Tables) {
    let memory = &report.memory;
    let has_cache = memory.pools.iter().any(|pool| pool.figures.peak_reserved_bytes.is_some());
    let reserved: &[&str] = if has_cache { &["peak reserved", "reserved"] } else { &[] };
    let columns = [&["peak", "at", "live"], reserved, &["allocations", "in all", "pool"]].concat();
    tables.add("Memory", &columns, memory.pools.iter().map(|pool| pool_row(pool, has_cache)));
    for row in memory.pools.iter().filter(|row| row.figures.cache_retries > 0) {
        let times = counted(row.figures.cache_retries, "time", "times");
        tables.line(&format!("  PyTorch's cache was refused more {} {times}.", row.pool.label()));
    }

    add_holders("Held at each pool's peak", memory, |pool| &pool.at_peak, tables);
    add_holders("Still live at the end", memory, |pool| &pool.live, tables);
    let tensors = memory.pools.iter().filter(|row| row.pool.is_of_tensors());
    let mut holders = tensors.flat_map(|row| row.at_peak.iter().chain(&row.live));
    let has_all_stacks = report.settings.get("memory").is_some_and(|setting| setting == "stacks");
    if !has_all_stacks
        && holders.any(|holder| holder.site.line.is_none() && holder.likely_line.is_none() && !holder.before_capture)
    {
        tables.line("  Tensors in rows without a Java line had no stack taken. memory=stacks takes them all.");
    }

    for growth in memory.growth.iter().take(tables.top) {
        tables.line("");
        tables.line(&format!("Possible leak: {}", growth.message));
        add_stack(&growth.site, tables);
    }
    if memory.growth.iter().any(|growth| growth.pool.is_of_tensors()) {
        tables.line(
            "  Look for a reference that is kept, or a tensor that is never closed and waits for the garbage collector.",
        );
        tables.line("  A PointerScope (JavaCPP) or an NDManager (DJL) for each step closes the tensors made in it.");
    }
    for failure in memory.failures.iter().take(tables.top) {
        tables.line("");
        tables.line(&out_of_memory(failure));
        add_stack(&failure.site, tables);
        let rows = shown(&failure.holders).into_iter().map(|holder| holder_row(failure.pool, holder));
        tables.add(&format!("Held at that moment, {} after the start", time(failure.at_ns)), HOLDER_COLUMNS, rows);
    }
}

fn pool_row(row: &PoolRow, has_cache: bool) -> Row {
    let figures = &row.figures;
    let mut cells = vec![bytes(figures.peak_bytes), time(figures.peak_at_ns), bytes(figures.live_bytes)];
    if has_cache {
        cells.extend(
            [figures.peak_reserved_bytes, figures.reserved_bytes].map(|size| size.map_or(NOTHING.into(), bytes)),
        );
    }
    let mut name = row.pool.label();
    let kinds = figures.by_kind.iter().flatten().filter(|(_, allocated)| allocated.allocations > 0);
    let kinds: Vec<_> = kinds.map(|(kind, allocated)| format!("{} {kind}", count(allocated.allocations))).collect();
    if !kinds.is_empty() {
        name += &format!(" ({})", kinds.join(", "));
    } else if row.pool.kind == PoolKind::Tensors {
        name += " (in PyTorch's cache)";
    }
    cells.extend([count(figures.total.allocations), bytes(figures.total.allocated_bytes), name]);
    cells
}

const HOLDER_COLUMNS: &[&str] = &["size", "count", "pool", "allocated by"];

fn holder_row(pool: Pool, holder: ShownHolder) -> Row {
    let blocks = if holder.count == 0 { NOTHING.into() } else { count(holder.count) };
    vec![bytes(holder.bytes), blocks, pool.label(), holder.name]
}

fn add_holders(title: &str, memory: &MemoryReport, of: impl Fn(&PoolRow) -> &Vec<Holder>, tables: &mut Tables) {
    let all = memory.pools.iter().flat_map(|row| shown(of(row)).into_iter().map(|holder| (row.pool, holder)));
    let rows = sorted(all, |(_, holder)| Reverse(holder.bytes));
    tables.add(title, HOLDER_COLUMNS, rows.into_iter().map(|(pool, holder)| holder_row(pool, holder)));
}

/// Starts one frame inside the user's line, to show what it called.
fn add_stack(site: &CallSite, tables: &mut Tables) {
    let line = site.stack.iter().position(|frame| Some(frame) == site.line.as_ref()).unwrap_or(0);
    let frames = &site.stack[line.saturating_sub(1)..];
    let shown = if frames.len() > FRAMES_SHOWN + 1 { FRAMES_SHOWN } else { frames.len() };
    frames[..shown].iter().for_each(|frame| tables.line(&format!("      at {frame}")));
    if frames.len() > shown {
        tables.line(&format!("      ... {} more", frames.len() - shown));
    }
}
