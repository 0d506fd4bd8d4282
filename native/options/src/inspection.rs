//! The options that look inside kernels and at the whole device.

use std::ops::RangeInclusive;
use std::time::Duration;

use gpuprof_metrics::Derived;

use crate::ThreadTrace;
use crate::value::{self, Clean};

/// The one device set that comes from the driver's management library, and needs no counter hardware.
pub const POWER_SET: &str = "power";
const DEVICE_SETS: [&str; 5] = ["sm", "tensor", "dram", "pcie", POWER_SET];
const KERNEL_SETS: [&str; 3] = ["occupancy", "memory", "roofline"];
/// Those with a default.
pub(crate) const KEYS: [&str; 8] =
    ["pc", "instructions", "code_size", "counters", "replay", "launches", "device_counters", "device_period"];
const MAX_ITEMS: usize = 256;
const PC_PERIODS: RangeInclusive<u32> = 1 << 5..=1 << 31;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum PcMode {
    #[default]
    Off,
    /// The cheapest that the device has.
    Best,
    Continuous,
    Exact,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Inspection {
    pub pc: PcMode,
    /// A power of two. `None`, here and for the two sizes, leaves it to the source.
    pub pc_period_cycles: Option<u32>,
    pub pc_buffer_bytes: Option<u64>,
    pub pc_scratch_bytes: Option<u64>,
    pub code_bytes: u64,
    /// Sets, the device's own metrics and the names of derived ones.
    pub counters: Vec<String>,
    pub replay: bool,
    pub instructions: bool,
    pub thread_trace: ThreadTrace,
    pub kernels: Vec<String>,
    pub regions: Vec<String>,
    /// Counted from one, for each kernel. Empty means all.
    pub launches: Vec<RangeInclusive<u64>>,
    pub device_counters: Vec<String>,
    pub device_period: Duration,
    pub derived: Vec<Derived>,
}

impl Inspection {
    pub fn is_on(&self) -> bool {
        self.pc != PcMode::Off || self.picks_launches() || !self.device_counters.is_empty()
    }

    pub fn picks_launches(&self) -> bool {
        self.pc == PcMode::Exact || self.instructions || self.thread_trace.is_on || !self.counters.is_empty()
    }

    pub fn samples_device_counters(&self) -> bool {
        self.device_counters.iter().any(|name| name != POWER_SET)
    }

    /// A derived metric that no list names, and that no other uses, is counted for each launch.
    pub(crate) fn complete(&mut self) {
        for Derived { name, .. } in &self.derived {
            let is_used = self.derived.iter().any(|other| other.expression.counters().contains(&name.as_str()));
            if !is_used && !self.counters.contains(name) && !self.device_counters.contains(name) {
                self.counters.push(name.clone());
            }
        }
    }
}

pub fn pc_mode(target: &mut PcMode, text: &str) -> Clean {
    let (mode, clean) = match value::switch(&mut false, text).unwrap_or_else(|_| text.to_ascii_lowercase()).as_str() {
        "off" => (PcMode::Off, "off"),
        "on" | "auto" => (PcMode::Best, "on"),
        "continuous" => (PcMode::Continuous, "continuous"),
        "exact" | "serialized" => (PcMode::Exact, "exact"),
        _ => return Err("use off, on, continuous or exact".into()),
    };
    *target = mode;
    Ok(clean.into())
}

pub fn pc_period(target: &mut Option<u32>, text: &str) -> Clean {
    let cycles = text.parse().ok().filter(|cycles: &u32| cycles.is_power_of_two() && PC_PERIODS.contains(cycles));
    *target = Some(cycles.ok_or("use a number of cycles that is a power of two from 32 to 2147483648, such as 2048")?);
    Ok(cycles.unwrap_or_default().to_string())
}

pub fn kernel_counters(target: &mut Vec<String>, text: &str) -> Clean {
    counters(target, text, KERNEL_SETS.as_slice())
}

pub fn device_counters(target: &mut Vec<String>, text: &str) -> Clean {
    counters(target, text, DEVICE_SETS.as_slice())
}

fn counters(target: &mut Vec<String>, text: &str, sets: &[&str]) -> Clean {
    let expected = || format!("use on, or any of {} and metrics' names, joined by +", sets.join(", "));
    let mut words: Vec<&str> = Vec::new();
    for word in items(text, &['+', ';', ',']) {
        match value::switch(&mut false, word).as_deref() {
            Ok("off") if items(text, &['+', ';', ',']).count() == 1 => {
                target.clear();
                return Ok("off".into());
            }
            Ok("off") => return Err(expected()),
            Err(_) if !word.eq_ignore_ascii_case("all") => words.push(word),
            _ => words.extend(sets),
        }
    }
    if words.is_empty() {
        return Err(expected());
    }
    for word in words {
        if !word.chars().all(|character| character.is_ascii_alphanumeric() || "_.".contains(character)) {
            return Err(format!("{}; name an expression with derive=", expected()));
        }
        add(target, sets.iter().find(|set| set.eq_ignore_ascii_case(word)).unwrap_or(&word).to_string())?;
    }
    Ok(target.join("+"))
}

pub fn derived(target: &mut Vec<Derived>, text: &str) -> Clean {
    let before = target.len();
    for definition in items(text, &[';']) {
        let derived = Derived::parse(definition, target).map_err(|error| error.to_string())?;
        if KERNEL_SETS.iter().chain(&DEVICE_SETS).any(|set| set.eq_ignore_ascii_case(&derived.name)) {
            return Err(format!("{} is a set of counters; choose another name", derived.name));
        }
        add(target, derived)?;
    }
    if target.len() == before {
        return Err(gpuprof_metrics::DefinitionError::NoName.to_string());
    }
    Ok(target.iter().map(Derived::to_string).collect::<Vec<_>>().join(";"))
}

/// Only a semicolon separates, since C++ names have commas.
pub fn names(target: &mut Vec<String>, text: &str) -> Clean {
    if items(text, &[';']).next().is_none() {
        return Err("give a name or a part of one, with * and ? as wildcards".into());
    }
    items(text, &[';']).try_for_each(|pattern| add(target, pattern.to_string()))?;
    Ok(target.join(";"))
}

pub fn launches(target: &mut Vec<RangeInclusive<u64>>, text: &str) -> Clean {
    let expected = "use all, or numbers from 1 and ranges joined by +, as in 5, 10-20+100 or 50-";
    if text.eq_ignore_ascii_case("all") {
        target.clear();
        return Ok("all".into());
    }
    for item in items(text, &['+', ';', ',']) {
        let (first, last) = item.split_once("..").or(item.split_once(['-', '\u{2013}'])).unwrap_or((item, item));
        let last = if last.trim().is_empty() { Ok(u64::MAX) } else { last.trim().parse() };
        let range = first.trim().parse().ok().zip(last.ok()).filter(|&(first, last)| (1..=last).contains(&first));
        add(target, range.map(|(first, last)| first..=last).ok_or(expected)?)?;
    }
    let clean = |range: &RangeInclusive<u64>| match (*range.start(), *range.end()) {
        (first, u64::MAX) => format!("{first}-"),
        (first, last) if first == last => first.to_string(),
        (first, last) => format!("{first}-{last}"),
    };
    if target.is_empty() { Err(expected.into()) } else { Ok(target.iter().map(clean).collect::<Vec<_>>().join("+")) }
}

pub fn device_period(target: &mut Duration, text: &str) -> Clean {
    let micros = value::nanoseconds(text)
        .map(|nanoseconds| nanoseconds / 1000)
        .filter(|micros| (10..=1_000_000).contains(micros))
        .ok_or("use a time from 10us to 1s with its unit, such as 500us")?;
    *target = Duration::from_micros(micros);
    Ok(if micros.is_multiple_of(1000) { format!("{}ms", micros / 1000) } else { format!("{micros}us") })
}

fn items<'a>(text: &'a str, separators: &'a [char]) -> impl Iterator<Item = &'a str> {
    text.split(separators).map(str::trim).filter(|item| !item.is_empty())
}

fn add<T: PartialEq>(list: &mut Vec<T>, item: T) -> Result<(), String> {
    match list.contains(&item) {
        false if list.len() == MAX_ITEMS => return Err(format!("give at most {MAX_ITEMS}")),
        false => list.push(item),
        true => {}
    }
    Ok(())
}
