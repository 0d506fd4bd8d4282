//! Finds the sites that keep growing.
//!
//! A tensor has a stack only once its region and operator have grown for a while. So those are judged as a
//! whole, and the stacks under them then say which line it is.

use foldhash::HashMap;
use gpuprof_format::record::{NO_STACK, NameId, StackId};
use serde::Serialize;

use super::floors::Floors;
use super::trend::{Rise, last_fall, rise, share_in_rise};
use crate::correlate::{Pool, Site};

/// The fewest ticks in which a trend can show.
const MIN_CALLS: u64 = 6;
/// Anything shorter is more likely a program setting itself up.
const MIN_TIME_NS: u64 = 100_000_000;

/// What growth is measured against.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Clock {
    Step,
    /// Of the site's region, in a recording without steps or after the last one.
    Call,
    /// For a site that has no repeated region either.
    Second,
}

/// By [`Clock`].
type Ticks = [u64; 3];

#[derive(Default)]
struct Series {
    level: u64,
    floors: [Floors; 3],
}

impl Series {
    fn set(&mut self, ticks: Ticks, level: u64) {
        // Time is not gone by once there are steps.
        let in_use = if ticks[Clock::Step as usize] > 0 { Clock::Second as usize } else { ticks.len() };
        for (floors, tick) in self.floors.iter_mut().zip(ticks).take(in_use) {
            floors.change(tick, self.level, level);
        }
        self.level = level;
    }

    fn up_to(&mut self, ticks: Ticks, clock: Clock) -> &Floors {
        self.set(ticks, self.level);
        &self.floors[clock as usize]
    }
}

#[derive(Default)]
struct Family {
    whole: Series,
    /// For tensors. Other memory always has its stack, and a family for each.
    by_stack: HashMap<StackId, Series>,
    /// The program's activity when it last allocated here.
    last_active: u64,
    /// The steps that had ended by then, and the calls of its region before its first allocation since.
    last_step: (u64, u64),
}

pub struct Finding {
    pub pool: Pool,
    pub site: Site,
    pub clock: Clock,
    pub bytes_per_tick: f64,
    /// How long it grew. Time ticks in nanoseconds.
    pub ticks: u64,
    pub live_bytes: u64,
    /// Whether the tensors without a stack in its region and operator are taken to be its own.
    pub owns_stackless: bool,
}

#[derive(Default)]
pub struct Watch {
    families: HashMap<(Pool, Site), Family>,
    steps: u64,
    calls: HashMap<NameId, u64>,
    first_allocation: Option<u64>,
    /// Moves only while the program works, so that its way out is not judged.
    elapsed: u64,
    /// Allocations, operators and launches so far.
    activity: u64,
}

impl Watch {
    pub fn step_ended(&mut self) {
        self.steps += 1;
    }

    pub fn region_ended(&mut self, region: NameId) {
        *self.calls.entry(region).or_default() += 1;
    }

    pub fn worked(&mut self, time: u64) {
        self.activity += 1;
        self.elapsed = self.elapsed.max(time.saturating_sub(self.first_allocation.unwrap_or(time)));
    }

    fn ticks(&self, site: Site) -> Ticks {
        [self.steps, site.region.and_then(|region| self.calls.get(&region).copied()).unwrap_or(0), self.elapsed]
    }

    pub fn allocated(&mut self, pool: Pool, site: Site, bytes: u64, time: u64) {
        self.first_allocation.get_or_insert(time);
        self.worked(time);
        let ([steps, calls, _], activity) = (self.ticks(site), self.activity);
        let family = self.change(pool, site, |level| level.saturating_add(bytes));
        family.last_active = activity;
        if family.last_step.0 != steps {
            family.last_step = (steps, calls);
        }
    }

    pub fn freed(&mut self, pool: Pool, site: Site, bytes: u64) {
        self.change(pool, site, |level| level.saturating_sub(bytes));
    }

    fn change(&mut self, pool: Pool, site: Site, change: impl Fn(u64) -> u64) -> &mut Family {
        let ticks = self.ticks(site);
        let key = if pool.is_of_tensors() { Site { stack: NO_STACK, ..site } } else { site };
        let family = self.families.entry((pool, key)).or_default();
        family.whole.set(ticks, change(family.whole.level));
        if key != site {
            let line = family.by_stack.entry(site.stack).or_default();
            line.set(ticks, change(line.level));
        }
        family
    }

    pub fn findings(mut self) -> Vec<Finding> {
        let mut findings = Vec::new();
        for ((pool, site), mut family) in std::mem::take(&mut self.families) {
            let ticks = self.ticks(site);
            let [steps, calls, _] = ticks;
            if steps > 0 {
                let found = family.judge(pool, site, ticks, Clock::Step);
                // A program may go on without steps, as one that trains and then serves does.
                let went_on = family.last_step.0 == steps && calls - family.last_step.1 >= MIN_CALLS;
                if !found.is_empty() || !went_on {
                    findings.extend(found);
                    continue;
                }
            }
            // With no steps to go by, what stopped allocating long before the end was set-up.
            if family.last_active < self.activity - self.activity / 4 {
                continue;
            }
            let clock = if calls >= MIN_CALLS { Clock::Call } else { Clock::Second };
            let found = family.judge(pool, site, ticks, clock);
            findings.extend(found.into_iter().filter(|found| clock != Clock::Second || found.ticks >= MIN_TIME_NS));
        }
        findings
    }
}

impl Family {
    fn judge(&mut self, pool: Pool, site: Site, ticks: Ticks, clock: Clock) -> Vec<Finding> {
        let whole = self.whole.up_to(ticks, clock);
        let lines: Vec<_> = self.by_stack.iter_mut().map(|(&stack, line)| (stack, line.up_to(ticks, clock))).collect();
        let finding = |stack, rise: Rise, live_bytes, owns_stackless| {
            let width = whole.ticks_per_bucket();
            // The first floor is left out of the judgement, not of the growth.
            let began = if rise.from == 1 { 0 } else { rise.from as u64 * width };
            let (bytes_per_tick, ticks) = (rise.bytes_per_floor / width as f64, ticks[clock as usize] - began);
            Finding { pool, site: Site { stack, ..site }, clock, bytes_per_tick, ticks, live_bytes, owns_stackless }
        };

        let Some(whole_rise) = rise(whole.buckets()) else {
            // A small leak can hide under another line's garbage. It shows by outlasting a collection.
            let collected = last_fall(whole.buckets()).unwrap_or(0);
            let hidden =
                lines.iter().filter(|(_, line)| last_fall(line.buckets()).is_none()).filter_map(|(stack, line)| {
                    let rise = rise(line.buckets()).filter(|rise| rise.from + 2 < collected)?;
                    Some(finding(*stack, rise, line.last_level(), false))
                });
            return hidden.collect();
        };
        let rising = lines
            .iter()
            .filter_map(|&(stack, line)| Some((stack, line, share_in_rise(line.buckets(), whole_rise.to)?)));
        let stackless = lines.iter().fold(whole.last_level(), |rest, (_, line)| rest.saturating_sub(line.last_level()));
        let alone = |stack, line: &Floors| {
            // More than the growth accounts for is somebody else's, such as weights made by the same operator.
            let grown = (whole_rise.bytes_per_floor * whole.buckets().len() as f64).round() as u64;
            let missing = grown.saturating_sub(line.last_level());
            let owns_stackless = stackless <= missing.saturating_add(missing / 2);
            let own = if owns_stackless { stackless } else { missing };
            vec![finding(stack, whole_rise, line.last_level().saturating_add(own), owns_stackless)]
        };
        match (&rising.collect::<Vec<_>>()[..], &lines[..]) {
            (&[(stack, line, _)], _) => alone(stack, line),
            ([], &[(stack, line)]) if line.last_level() > 0 => alone(stack, line),
            ([], _) => vec![finding(site.stack, whole_rise, whole.last_level(), false)],
            (several, _) => {
                several.iter().map(|&(stack, line, rise)| finding(stack, rise, line.last_level(), false)).collect()
            }
        }
    }
}
