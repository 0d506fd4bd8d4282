//! The verdict, and the tables for a terminal.

use gpuprof_format::text::{join_lines, printable};

use super::judge::is_step_time;
use super::plan::MIN_STEPS;
use super::series::BETWEEN_STEPS;
use super::{Average, Diff, Finding, Key, Quantity, Row, Status, Subject};
use crate::report::{counted, format_time, shortened, table};

const NAME_WIDTH: usize = 80;
/// A range that reaches past this share is worth a warning.
const WIDE: f64 = 0.1;

pub fn verdict(diff: &Diff, can_test: bool) -> String {
    let overall = || diff.rows.iter().filter(|row| row.key.subject == Subject::Overall);
    let step = overall().find(|row| is_step_time(&row.key));
    let changes: Vec<_> = diff.rows.iter().filter(|row| row.status.is_change()).collect();
    let differs_widely = |row: &Row| (row.after - row.before).abs() > row.before * WIDE.max(diff.threshold);
    let opening = match (diff.result, step.map(|row| row.status)) {
        (Finding::CannotTell, _) => "Can't tell change from noise",
        (Finding::NoChangeFound, _) if step.is_some_and(differs_widely) => "Too noisy to tell",
        (Finding::NoChangeFound, _) => "No change found",
        (Finding::Unconfirmed, Some(Status::Higher)) => "Unconfirmed: slower, but only on the host",
        (Finding::Unconfirmed, Some(Status::Lower)) => "Unconfirmed: faster, but only on the host",
        (Finding::Unconfirmed, _) => "Unconfirmed: some times on the host differ",
        (_, Some(Status::Higher)) => "Slower",
        (_, Some(Status::Lower)) => "Faster",
        (_, Some(Status::Untested)) => "The work changed",
        _ => "Changed in part",
    };
    let warning = if diff.caveats.is_empty() { "" } else { " (see the caveats)" };
    let mut lines = vec![format!("{opening}{warning}. {}", step.map(sentence).unwrap_or_default())];
    let is_told =
        |row: &&Row| row.key.quantity == Quantity::GpuNs || row.key.name == BETWEEN_STEPS && row.status.is_change();
    lines.extend(overall().filter(is_told).map(sentence));
    lines.extend(largest(&changes).map(|row| format!("Largest change: {}", sentence(row))));
    lines.push(basis(diff));
    if diff.processes > 1 {
        lines.push(
            "Figures are sums over a run's processes, but the time of a step or of the run is their mean.".into(),
        );
    }

    let reach = step.and_then(relative_range).map_or(0.0, |[low, high]| high.max(-low));
    if !can_test {
        lines.push(format!(
            "Measuring noise takes {MIN_STEPS} steps after warm-up (GpuProf.step(), or step = true in @GpuRegion), \
             or several runs of each with --to."
        ));
    } else if diff.result == Finding::NoChangeFound && reach > WIDE {
        lines.push("The noise is large and could hide a change: record more, on a quieter machine.".into());
    } else if diff.result == Finding::Unconfirmed {
        lines.push("The program or the machine can be the cause. Several runs of each (--to) tell which.".into());
    }
    lines.extend(diff.caveats.iter().map(|caveat| format!("Caveat: {caveat}")));
    join_lines(&lines)
}

/// Of the rows that hold no other's time, if any changed. A region's time changes with all that is inside it.
fn largest<'a>(changes: &[&'a Row]) -> Option<&'a Row> {
    let is_the_step = |region: &Row| {
        let is_near = |one: f64, other: f64| (one - other).abs() <= other / 100.0;
        let mut overall = changes.iter().take_while(|row| row.key.subject == Subject::Overall);
        overall.any(|step| is_near(region.before, step.before) && is_near(region.after, step.after))
    };
    let rank = |row: &Row| match (row.key.subject, row.key.quantity) {
        (Subject::Overall, _) => None,
        (_, Quantity::Count) => Some(0),
        (Subject::Region, _) if is_the_step(row) => Some(1),
        (Subject::Idle, _) => Some(2),
        (Subject::Region, _) | (Subject::Operator, Quantity::GpuNs) => Some(3),
        _ => Some(4),
    };
    let size = |row: &Row| (row.after - row.before).abs();
    let most = changes.iter().filter(|row| rank(row) > Some(0)).map(|row| size(row)).fold(0.0, f64::max);
    // Of two that explain about as much, the one that changed more for its size is the inner one.
    let order = |row: &Row| (rank(row), size(row) / row.before.max(row.after));
    let large = changes.iter().filter(|row| rank(row).is_some_and(|rank| rank == 0 || size(row) >= most / 2.0));
    large.copied().max_by(|one, other| order(one).0.cmp(&order(other).0).then(order(one).1.total_cmp(&order(other).1)))
}

fn basis(diff: &Diff) -> String {
    let runs = match (diff.runs_before, diff.runs_after) {
        (1, 1) => "each run".into(),
        (before, after) => format!("each of {before} + {after} runs"),
    };
    match diff.steps {
        0 => format!("Compared all of {runs}, start-up included."),
        steps => format!(
            "Compared {} of {runs}, after {} of warm-up.",
            counted(steps as u64, "step", "steps"),
            diff.warm_up_steps
        ),
    }
}

fn sentence(row: &Row) -> String {
    let Key { subject, name, quantity } = &row.key;
    let what = match (subject, quantity) {
        (Subject::Overall, Quantity::GpuNs) => format!("GPU time per {name}"),
        (Subject::Overall, _) if name == BETWEEN_STEPS => format!("Time {name}"),
        (Subject::Overall, _) => format!("Time per {name}"),
        _ => format!("{} {}, {}", subject_word(*subject), shortened(name, NAME_WIDTH), quantity_word(&row.key)),
    };
    let details = [change(row), range(row), median_note(row).into()];
    let details: Vec<_> = details.into_iter().filter(|detail| !detail.is_empty()).collect();
    format!("{what}: {} → {} ({}).", amount(row, row.before), amount(row, row.after), details.join(", "))
}

fn subject_word(subject: Subject) -> &'static str {
    match subject {
        Subject::Overall => "overall",
        Subject::Region => "region",
        Subject::Operator => "operator",
        Subject::Kernel => "kernel",
        Subject::Copy => "copy",
        Subject::Idle => "idle cause",
    }
}

fn quantity_word(key: &Key) -> &'static str {
    match (key.quantity, key.subject) {
        (Quantity::HostNs, Subject::Operator) => "host self",
        (Quantity::GpuNs, Subject::Operator) => "GPU self",
        (Quantity::HostNs, _) => "host",
        (Quantity::GpuNs, _) => "GPU",
        (Quantity::IdleNs, _) => "idle",
        (Quantity::Count, Subject::Kernel) => "launches",
        (Quantity::Count, Subject::Copy) => "count",
        (Quantity::Count, _) => "calls",
    }
}

fn amount(row: &Row, value: f64) -> String {
    match row.key.quantity {
        Quantity::Count if value.fract() == 0.0 || value >= 100.0 => format!("{value:.0}"),
        Quantity::Count if value < 0.01 => "<0.01".into(),
        Quantity::Count => format!("{value:.2}"),
        _ => format_time(value.round() as u64),
    }
}

fn signed_percent(share: f64) -> String {
    match share * 100.0 {
        // What is left is not rounded away.
        percent if percent > -100.0 && percent < -99.0 => format!("{:+.1}%", percent.max(-99.9)),
        percent if percent.abs() < 9.95 => format!("{percent:+.1}%"),
        percent => format!("{percent:+.0}%"),
    }
}

fn change(row: &Row) -> String {
    match row.status {
        Status::Appeared => "new".into(),
        Status::Vanished => "gone".into(),
        _ if row.before == 0.0 => "from none".into(),
        _ => signed_percent(row.after / row.before - 1.0),
    }
}

fn relative_range(row: &Row) -> Option<[f64; 2]> {
    row.range.filter(|_| row.before > 0.0).map(|range| range.map(|end| (end / row.before).max(-1.0)))
}

fn range(row: &Row) -> String {
    match relative_range(row).map(|range| range.map(signed_percent)) {
        Some([low, high]) if low != high => format!("{low} to {high}"),
        _ => String::new(),
    }
}

fn median_note(row: &Row) -> &'static str {
    if row.average == Average::Median { "medians" } else { "" }
}

impl Diff {
    /// Each table shows its `top` rows at most. Unless `all`, it leaves out those that were tested and found unchanged.
    pub fn to_text(&self, top: usize, all: bool) -> String {
        let mut text: String = self.verdict.lines().map(|line| printable(line) + "\n").collect();
        let is_shown =
            |row: &&Row| all || row.status.is_change() || row.status == Status::Untested && row.before != row.after;
        for of_subject in self.rows.chunk_by(|one, other| one.key.subject == other.key.subject) {
            let mut shown: Vec<_> = of_subject.iter().filter(is_shown).collect();
            shown.sort_by_key(|row| !row.status.is_change());
            let subject = subject_word(of_subject[0].key.subject);
            let mut title = format!("By {subject}, per {}", if self.steps == 0 { "run" } else { "step" });
            if of_subject[0].key.subject == Subject::Overall {
                continue;
            } else if shown.len() > top {
                title += &format!(" (the first {top} of {}; --top N shows more)", shown.len());
            }
            let columns = ["before", "after", "change", "range", "of", subject];
            text += &table(&title, &columns, shown.into_iter().take(top).map(cells).collect(), top);
        }
        text
    }
}

fn cells(row: &Row) -> Vec<String> {
    let note = match (row.status, row.average) {
        (Status::NoChangeFound, _) => "  [no change found]",
        (_, Average::Median) => "  [medians]",
        _ => "",
    };
    let range = if row.status == Status::Untested { "untested".into() } else { range(row) };
    let name = shortened(&row.key.name, NAME_WIDTH) + note;
    vec![amount(row, row.before), amount(row, row.after), change(row), range, quantity_word(&row.key).into(), name]
}
