//! The options that say when to record.

use std::time::Duration;

use crate::table::{SWITCH, Spec};
use crate::value::{self, Clean};
use crate::{Error, Options, inspection};

const MOST_STEPS: u32 = 1_000_000_000;
const SLICES: std::ops::RangeInclusive<Duration> = Duration::from_millis(10)..=Duration::from_secs(60);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Repeat {
    Times(u32),
    Forever,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Schedule {
    pub delay: Duration,
    pub duration: Option<Duration>,
    pub skip_steps: u32,
    pub warmup_steps: u32,
    pub record_steps: Option<u32>,
    /// Without it, once; but for every call of a region in `during`.
    pub repeat: Option<Repeat>,
    /// Patterns of regions' names.
    pub during: Vec<String>,
    /// The share of the time to record, above 0 and at most a half.
    pub always_on: Option<f64>,
    pub slice: Duration,
}

impl Schedule {
    pub fn is_on(&self) -> bool {
        !self.delay.is_zero() || self.duration.is_some() || self.follows_program() || self.always_on.is_some()
    }

    pub fn counts_steps(&self) -> bool {
        self.skip_steps > 0 || self.warmup_steps > 0 || self.record_steps.is_some()
    }

    /// Whether steps or regions decide, so that they must be seen while nothing is recorded.
    pub fn follows_program(&self) -> bool {
        self.counts_steps() || !self.during.is_empty()
    }
}

pub const SPECS: &[Spec] = &[
    Spec {
        key: "delay",
        syntax: "TIME",
        default: "0s",
        help: "Wait this long before recording, or before the rest of the schedule begins.",
        set: |options, text| value::duration(&mut options.schedule.delay, text),
    },
    Spec {
        key: "duration",
        syntax: "TIME",
        default: "",
        help: "Stop recording, or end the rest of the schedule, after this long.",
        set: |options, text| duration(&mut options.schedule.duration, text),
    },
    Spec {
        key: "skip_steps",
        syntax: "N",
        default: "0",
        help: "Let this many steps pass before warming up or recording.",
        set: |options, text| steps(&mut options.schedule.skip_steps, text),
    },
    Spec {
        key: "warmup_steps",
        syntax: "N",
        default: "0",
        help: "Then trace this many steps without recording them, so that the first recorded step doesn't pay for the start.",
        set: |options, text| steps(&mut options.schedule.warmup_steps, text),
    },
    Spec {
        key: "record_steps",
        syntax: "N",
        default: "",
        help: "Then record this many steps, and stop.",
        set: |options, text| value::count(options.schedule.record_steps.insert(0), text, MOST_STEPS),
    },
    Spec {
        key: "during",
        syntax: "REGION",
        default: "",
        help: "Record only while a region of this name runs on some thread, with * and ? as wildcards. Repeat it, or separate patterns with a semicolon.",
        set: |options, text| inspection::names(&mut options.schedule.during, text),
    },
    Spec {
        key: "repeat",
        syntax: "N|forever",
        default: "",
        help: "How many times to record: the steps, the region, or else the delay and the duration. Without this, once, but each time that the region runs.",
        set: |options, text| repeat(&mut options.schedule.repeat, text),
    },
    Spec {
        key: "always_on",
        syntax: "PERCENT",
        default: "off",
        help: "Record this share of the time, from 0.01% to 50%, in slices at random moments, and estimate the totals. With on, 1%.",
        set: |options, text| share(&mut options.schedule.always_on, text),
    },
    Spec {
        key: "slice",
        syntax: "TIME",
        default: "250ms",
        help: "The length of each slice of always_on, from 10ms to 1min.",
        set: |options, text| slice(&mut options.schedule.slice, text),
    },
    Spec {
        key: "sync",
        syntax: SWITCH,
        default: "off",
        help: "Wait for the device before each start and stop, so that a capture holds its own GPU work and no other.",
        set: |options, text| value::switch(&mut options.sync, text),
    },
];

fn duration(target: &mut Option<Duration>, text: &str) -> Clean {
    let clean = value::duration(target.insert(Duration::ZERO), text)?;
    if *target == Some(Duration::ZERO) { Err("use a time of at least 1ms, such as 30s".into()) } else { Ok(clean) }
}

fn steps(target: &mut u32, text: &str) -> Clean {
    let count = text.parse().ok().filter(|&count| count <= MOST_STEPS);
    *target = count.ok_or_else(|| format!("use a whole number from 0 to {MOST_STEPS}"))?;
    Ok(target.to_string())
}

fn repeat(target: &mut Option<Repeat>, text: &str) -> Clean {
    if text.eq_ignore_ascii_case("forever") {
        *target = Some(Repeat::Forever);
        return Ok("forever".into());
    }
    let mut times = 0;
    let clean = value::count(&mut times, text, MOST_STEPS).map_err(|expected| expected + ", or forever")?;
    *target = Some(Repeat::Times(times));
    Ok(clean)
}

fn share(target: &mut Option<f64>, text: &str) -> Clean {
    // A bare 0.05 could mean either 5% or 0.05%, so the sign is needed.
    let percent = match (text.strip_suffix('%'), value::switch(&mut false, text).as_deref()) {
        (Some(number), _) => number.trim().parse::<f64>().ok(),
        (None, Ok("on")) => Some(1.0),
        (None, Ok(_)) => {
            *target = None;
            return Ok("off".into());
        }
        (None, Err(_)) => None,
    };
    let percent = percent.filter(|percent| (0.01..=50.0).contains(percent));
    let percent = percent.ok_or("use on, off or a share from 0.01% to 50% with its sign, such as 2%")?;
    *target = Some(percent / 100.0);
    Ok(format!("{percent}%"))
}

fn slice(target: &mut Duration, text: &str) -> Clean {
    let clean = value::duration(target, text).ok().filter(|_| SLICES.contains(target));
    clean.ok_or_else(|| "use a time from 10ms to 1min with its unit, such as 500ms".into())
}

/// Call it once the defaults have been dropped from the settings.
pub fn check(options: &Options) -> Result<(), Error> {
    let given = |keys: &[&str]| keys.iter().find_map(|&key| Some(format!("{key}={}", options.settings.get(key)?)));
    let steps = given(&["record_steps", "warmup_steps", "skip_steps"]);
    let [during, always_on, repeat] = ["during", "always_on", "repeat"].map(|key| given(&[key]));
    let one_decides = "each decides when to record; remove one";
    let clashes = [
        (&steps, &during, one_decides),
        (&steps, &always_on, one_decides),
        (&during, &always_on, one_decides),
        (&repeat, &always_on, "slices repeat by themselves; use duration= to end them"),
    ];
    for (first, second, why) in clashes {
        if let (Some(first), Some(second)) = (first.clone(), second.clone()) {
            return Err(Error::Conflict { first, second, why: why.into() });
        }
    }
    let schedule = &options.schedule;
    let repeat_needs = if schedule.counts_steps() {
        schedule.record_steps.is_none().then_some("record_steps=")
    } else if !schedule.during.is_empty() {
        None
    } else if schedule.duration.is_some() {
        schedule.delay.is_zero().then_some("delay=, for the pause between the captures")
    } else {
        Some("record_steps=, during=, or delay= and duration=")
    };
    let alone = [repeat.zip(repeat_needs), given(&["slice"]).zip(always_on.is_none().then_some("always_on="))];
    alone.into_iter().flatten().next().map_or(Ok(()), |(given, needs)| Err(Error::Alone { given, needs }))
}
