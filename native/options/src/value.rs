//! Option values as people type them. Each function stores the value and returns its clean form.

use std::ops::RangeInclusive;
use std::time::Duration;

use crate::{Markers, MemoryDetail, StackDetail};

pub type Clean = Result<String, String>;

pub const LONGEST_WAIT: Duration = Duration::from_secs(24 * 3600);

pub const NO_COMMA_IN_NUMBERS: &str = "write a number without a comma, as in 1.5 or 1000";

/// It may be a decimal comma or separate thousands, so nothing is guessed.
pub fn has_comma_in_number(text: &str) -> bool {
    text.as_bytes().windows(3).any(|three| matches!(three, [b'0'..=b'9', b',', b'0'..=b'9']))
}

/// The first word of each list is its clean form.
pub fn choice(target: &mut bool, text: &str, when_true: &[&str], when_false: &[&str]) -> Clean {
    for (words, value) in [(when_true, true), (when_false, false)] {
        if words.iter().any(|word| word.eq_ignore_ascii_case(text)) {
            *target = value;
            return Ok(words[0].into());
        }
    }
    Err(format!("use {} or {}", when_true[0], when_false[0]))
}

pub fn switch(target: &mut bool, text: &str) -> Clean {
    choice(target, text, &["on", "true", "yes", "1"], &["off", "false", "no", "0"])
}

pub fn memory_detail(target: &mut MemoryDetail, text: &str) -> Clean {
    if text.eq_ignore_ascii_case("stacks") {
        *target = MemoryDetail::Stacks;
        return Ok("stacks".into());
    }
    let mut on = false;
    let clean = switch(&mut on, text).map_err(|_| "use on, off or stacks")?;
    *target = if on { MemoryDetail::On } else { MemoryDetail::Off };
    Ok(clean)
}

pub fn stack_detail(target: &mut StackDetail, text: &str) -> Clean {
    let (detail, clean) = match switch(&mut false, text).unwrap_or_else(|_| text.to_ascii_lowercase()).as_str() {
        "off" => (StackDetail::Off, "off"),
        "java" | "on" => (StackDetail::Java, "java"),
        "mixed" => (StackDetail::Mixed, "mixed"),
        _ => return Err("use off, java or mixed".into()),
    };
    *target = detail;
    Ok(clean.into())
}

pub fn count(target: &mut u32, text: &str, most: u32) -> Clean {
    let count = text.parse().ok().filter(|count| (1..=most).contains(count));
    *target = count.ok_or_else(|| format!("use a whole number from 1 to {most}"))?;
    Ok(target.to_string())
}

pub fn markers(target: &mut Markers, text: &str) -> Clean {
    let expected = || "use off, or any of nvtx, itt and ops joined by +, as in itt+ops".to_string();
    *target = Markers::default();
    if switch(&mut false, text).is_ok_and(|clean| clean == "off") {
        return Ok("off".into());
    }
    for word in text.split(['+', ';', ',']).map(str::trim).filter(|word| !word.is_empty()) {
        match word.to_ascii_lowercase().as_str() {
            "nvtx" | "roctx" => target.nvtx = true,
            "itt" | "vtune" => target.itt = true,
            "ops" | "operators" => target.operators = true,
            _ => return Err(expected()),
        }
    }
    if *target == Markers::default() {
        return Err(expected());
    }
    // Operators alone need somewhere to go.
    target.nvtx |= !target.itt;
    let words = [("nvtx", target.nvtx), ("itt", target.itt), ("ops", target.operators)];
    Ok(words.into_iter().filter_map(|(word, on)| on.then_some(word)).collect::<Vec<_>>().join("+"))
}

pub fn path(text: &str) -> Clean {
    // The shell leaves a tilde alone in the middle of -javaagent's argument.
    match (text.strip_prefix("~/").or((text == "~").then_some("")), std::env::home_dir()) {
        _ if text.is_empty() => Err("give a path".into()),
        _ if text.contains(char::REPLACEMENT_CHARACTER) => {
            Err("it is not UTF-8; rename it, or give a link to it".into())
        }
        (Some(rest), Some(home)) => Ok(home.join(rest).to_string_lossy().into_owned()),
        _ => Ok(text.into()),
    }
}

pub fn patterns(target: &mut Vec<String>, text: &str) -> Clean {
    for pattern in text.split([';', ',']).map(str::trim).filter(|pattern| !pattern.is_empty()) {
        let clean = pattern.replace("::", "#").replace('/', ".");
        let parts: Vec<&str> = clean.split('#').collect();
        let unusable =
            |part: &&str| part.is_empty() || part.contains(|c: char| c.is_whitespace() || "()[]\\|^".contains(c));
        if parts.len() > 2 || parts.iter().any(unusable) {
            return Err("use CLASS or CLASS#METHOD, with * and ? as wildcards, as in com.acme.*#forward".into());
        }
        target.push(clean);
    }
    Ok(target.join(";"))
}

fn number_and_unit(text: &str) -> Option<(f64, String)> {
    let text = text.trim_start();
    let digits = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len());
    Some((text[..digits].parse().ok()?, text[digits..].trim().to_ascii_lowercase()))
}

fn size_text(bytes: u64) -> String {
    let units = [("TB", 40), ("GB", 30), ("MB", 20), ("KB", 10)];
    match units.into_iter().find(|(_, shift)| bytes.trailing_zeros() >= *shift) {
        Some((unit, shift)) if bytes > 0 => format!("{}{unit}", bytes >> shift),
        _ => format!("{bytes}B"),
    }
}

/// Units are powers of 1,024, as in the JVM's own flags.
pub fn bytes(text: &str) -> Option<u64> {
    let (number, unit) = number_and_unit(text)?;
    let shift = match unit.as_str() {
        "" | "b" => 0,
        "k" | "kb" | "ki" | "kib" => 10,
        "m" | "mb" | "mi" | "mib" => 20,
        "g" | "gb" | "gi" | "gib" => 30,
        "t" | "tb" | "ti" | "tib" => 40,
        _ => return None,
    };
    Some((number * (1u64 << shift) as f64) as u64)
}

pub fn size(target: &mut u64, text: &str, allowed: RangeInclusive<u64>) -> Clean {
    *target = bytes(text).filter(|bytes| allowed.contains(bytes)).ok_or_else(|| {
        format!("use a size from {} to {}, such as 64MB", size_text(*allowed.start()), size_text(*allowed.end()))
    })?;
    Ok(size_text(*target))
}

/// Any time but zero needs its unit.
pub fn nanoseconds(text: &str) -> Option<u64> {
    let (number, unit) = number_and_unit(text)?;
    let each = match unit.as_str() {
        "" if number == 0.0 => 0.0,
        "ns" => 1.0,
        "us" | "\u{b5}s" | "\u{3bc}s" => 1e3,
        "ms" => 1e6,
        "s" | "sec" | "secs" | "second" | "seconds" => 1e9,
        "m" | "min" | "mins" | "minute" | "minutes" => 60e9,
        "h" | "hour" | "hours" => 3600e9,
        _ => return None,
    };
    Some((number * each).round() as u64)
}

pub fn duration(target: &mut Duration, text: &str) -> Clean {
    let millis = nanoseconds(text)
        .map(|nanoseconds| nanoseconds.saturating_add(500_000) / 1_000_000)
        .filter(|&millis| Duration::from_millis(millis) <= LONGEST_WAIT)
        .ok_or("use a time of at most 24h with its unit, such as 500ms, 1.5s or 2min")?;
    *target = Duration::from_millis(millis);
    Ok(if millis.is_multiple_of(1000) { format!("{}s", millis / 1000) } else { format!("{millis}ms") })
}

pub fn period(target: &mut Duration, text: &str) -> Clean {
    let micros = nanoseconds(text)
        .map(|nanoseconds| nanoseconds / 1000)
        .filter(|micros| (1000..=1_000_000).contains(micros))
        .ok_or("use a time from 1ms to 1s with its unit, such as 5ms; jvm=off stops sampling")?;
    *target = Duration::from_micros(micros);
    Ok(format!("{}ms", micros as f64 / 1000.0))
}
