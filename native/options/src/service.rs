//! The options for a JVM that runs on: remote control, the flight recorder and detaching.

use std::time::Duration;

use crate::table::{GB, MB, SWITCH, Spec};
use crate::value::{self, Clean};
use crate::{Error, Options};

const MOST_BYTES: u64 = 1024 * 1024 * GB;
const MOST_LIMITS: usize = 64;

/// When a stop takes CUPTI out of the process.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Detach {
    /// Where that is known to be safe.
    #[default]
    Auto,
    /// Also after an attach, whose agent has not seen the graphs that were used before it.
    On,
    Off,
}

/// How much the flight recorder keeps. With both limits, the tighter holds.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Keep {
    pub time: Option<Duration>,
    pub bytes: Option<u64>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SlowRegion {
    pub pattern: String,
    pub limit: Duration,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Flight {
    pub keep: Keep,
    pub dump_slow: Vec<SlowRegion>,
    /// It counts only while the flight recorder is on.
    pub dump_oom: bool,
    pub dump_every: Duration,
    pub dump_disk_bytes: u64,
}

impl Flight {
    pub fn is_on(&self) -> bool {
        self.keep != Keep::default()
    }
}

pub const SPECS: &[Spec] = &[
    Spec {
        key: "control",
        syntax: SWITCH,
        default: "on",
        help: "Listen for `gpuprof ctl` and `gpuprof attach`, on a Unix socket that only the JVM's user can reach.",
        set: |options, text| value::switch(&mut options.control, text),
    },
    Spec {
        key: "jmx",
        syntax: SWITCH,
        default: "off",
        help: "Register the MXBean dev.gpuprof:type=GpuProf at start-up. `gpuprof ctl PID jmx` does it later.",
        set: |options, text| value::switch(&mut options.jmx, text),
    },
    Spec {
        key: "detach",
        syntax: "auto|on|off",
        default: "auto",
        help: "With auto, a stop takes CUPTI out of the process where that is safe, so that it costs nothing until the next start. It does so 32 times, since each leaks GPU memory. With on there is no such limit, and it does so after an attach too: you vouch that the JVM uses no CUDA graph.",
        set: |options, text| detach(&mut options.detach, text),
    },
    Spec {
        key: "keep",
        syntax: "TIME|SIZE",
        default: "off",
        help: "Turn the flight recorder on: keep only the last 30s, or 200MB, or with 30s+200MB whichever is less.",
        set: |options, text| keep(&mut options.flight.keep, text),
    },
    Spec {
        key: "dump_slow",
        syntax: "REGION:TIME",
        default: "",
        help: "With keep, dump when this region takes longer than this, as in Server.handle:200ms, with * and ? as wildcards. Repeat it, or separate them with a semicolon.",
        set: |options, text| slow_regions(&mut options.flight.dump_slow, text),
    },
    Spec {
        key: "dump_oom",
        syntax: SWITCH,
        default: "on",
        help: "With keep, dump when a GPU allocation fails.",
        set: |options, text| value::switch(&mut options.flight.dump_oom, text),
    },
    Spec {
        key: "dump_every",
        syntax: "TIME",
        default: "60s",
        help: "The least time between two dumps that a slow region or a failed allocation sets off.",
        set: |options, text| value::duration(&mut options.flight.dump_every, text),
    },
    Spec {
        key: "dump_disk",
        syntax: "SIZE",
        default: "2GB",
        help: "The most that the dumps in the output folder may take together.",
        set: |options, text| value::size(&mut options.flight.dump_disk_bytes, text, MB..=MOST_BYTES),
    },
];

fn detach(target: &mut Detach, text: &str) -> Clean {
    if text.eq_ignore_ascii_case("auto") {
        *target = Detach::Auto;
        return Ok("auto".into());
    }
    let mut on = false;
    let clean = value::switch(&mut on, text).map_err(|_| "use auto, on or off")?;
    *target = if on { Detach::On } else { Detach::Off };
    Ok(clean)
}

fn keep(target: &mut Keep, text: &str) -> Clean {
    let expected = || "use off, a time from 100ms to 24h, a size from 1MB, or both, as in 30s+200MB".to_string();
    *target = Keep::default();
    if value::switch(&mut false, text).is_ok_and(|clean| clean == "off") {
        return Ok("off".into());
    }
    let (mut time, mut size) = (None, None);
    for part in text.split(['+', ';', ',']).map(str::trim) {
        let (mut duration, mut bytes) = (Duration::ZERO, 0);
        let as_time = value::duration(&mut duration, part).ok().filter(|_| duration >= Duration::from_millis(100));
        match (as_time, value::size(&mut bytes, part, MB..=MOST_BYTES).ok()) {
            _ if part.ends_with(['m', 'M']) => return Err("write min for minutes, or MB for megabytes".into()),
            (Some(clean), None) if time.is_none() => (time, target.time) = (Some(clean), Some(duration)),
            (None, Some(clean)) if size.is_none() => (size, target.bytes) = (Some(clean), Some(bytes)),
            _ => return Err(expected()),
        }
    }
    Ok([time, size].into_iter().flatten().collect::<Vec<_>>().join("+"))
}

fn slow_regions(target: &mut Vec<SlowRegion>, text: &str) -> Clean {
    let slow_region = |item: &str| {
        // A name may have colons of its own.
        let (pattern, limit) = item.rsplit_once(':')?;
        let limit = Duration::from_micros(value::nanoseconds(limit.trim())? / 1000);
        let is_usable = !pattern.trim().is_empty() && !limit.is_zero() && limit <= value::LONGEST_WAIT;
        is_usable.then(|| SlowRegion { pattern: pattern.trim().into(), limit })
    };
    for item in text.trim_end_matches(';').split(';') {
        target
            .push(slow_region(item).ok_or("use a region's name and a time with its unit, as in Server.handle:200ms")?);
        if target.len() > MOST_LIMITS {
            return Err(format!("give at most {MOST_LIMITS}; wildcards cover many regions at once"));
        }
    }
    let clean = |slow: &SlowRegion| format!("{}:{}ms", slow.pattern, slow.limit.as_micros() as f64 / 1000.0);
    Ok(target.iter().map(clean).collect::<Vec<_>>().join(";"))
}

pub fn check(options: &Options) -> Result<(), Error> {
    match options.settings.get("dump_slow").filter(|_| !options.flight.is_on()) {
        Some(limits) => Err(Error::Alone { given: format!("dump_slow={limits}"), needs: "keep=, such as keep=30s" }),
        None => Ok(()),
    }
}
