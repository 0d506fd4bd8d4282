//! Changes a plan by whole numbers and lines, which libFuzzer's own mutations seldom do.

use std::ops::Range;

use fastrand::Rng;

use super::readers::READERS;

const FLOATS: [f64; 10] = [1.0, -1.0, 100.0, 1e-300, 5e-324, 1e300, f64::MAX, f64::MIN, f64::INFINITY, f64::NAN];

/// Changes the plan in the first `len` bytes, and returns its new length. `None` leaves this turn to libFuzzer.
pub fn mutate(room: &mut [u8], len: usize, most: usize, seed: u32) -> Option<usize> {
    let plan = mutated(&room[..len], seed).filter(|plan| plan.len() <= most)?;
    room[..plan.len()].copy_from_slice(plan.as_bytes());
    Some(plan.len())
}

fn mutated(plan: &[u8], seed: u32) -> Option<String> {
    let random = &mut Rng::with_seed(seed.into());
    let text = String::from_utf8_lossy(plan);
    let mut lines: Vec<String> = text.lines().map(String::from).collect();
    let [here, there] = [(); 2].map(|()| random.usize(..lines.len().max(1)));
    let line = lines.get(here)?.clone();
    match random.u8(..20) {
        0..12 => {
            let place = random.usize(..numbers(&line).len().max(1));
            let old = line[numbers(&line).get(place)?.clone()].parse().unwrap_or(0);
            let other = random.choice(numbers(&lines[there])).and_then(|span| lines[there][span].parse().ok());
            let new = wild(old, other.unwrap_or(0), random);
            // Sums overflow only when many of their terms are wild.
            let is_alike = |other: &str| other.split([' ', ':']).take(2).eq(line.split([' ', ':']).take(2));
            let all = random.u8(..3) == 0;
            for (_, line) in lines.iter_mut().enumerate().filter(|(at, line)| *at == here || all && is_alike(line)) {
                if let Some(span) = numbers(line).get(place) {
                    line.replace_range(span.clone(), &new.to_string());
                }
            }
        }
        12 => lines.insert(there, line),
        13 => lines.swap(here, there),
        14 => drop(lines.remove(here)),
        15 => drop(lines.drain(here.min(there)..here.max(there))),
        16 => lines.insert(here + 1, format!("again {} {}", random.u64(..64), wild(1000, 1_000_000, random))),
        17 | 18 => lines.push(ending(random)),
        _ => return None,
    }
    Some(lines.join("\n"))
}

fn numbers(line: &str) -> Vec<Range<usize>> {
    let mut end = 0;
    let stretches = line.as_bytes().chunk_by(|one, next| one.is_ascii_digit() == next.is_ascii_digit());
    let spans = stretches.map(|stretch| {
        end += stretch.len();
        end - stretch.len()..end
    });
    spans.filter(|span| line.as_bytes()[span.start].is_ascii_digit()).collect()
}

fn wild(old: u64, other: u64, random: &mut Rng) -> u64 {
    match random.u8(..10) {
        0 => 0,
        1 => random.u64(..12),
        2 => u64::MAX - random.u64(..3),
        3 => u64::from(u32::MAX) - random.u64(..2),
        4 => (1u64 << random.u8(..64)) - random.u64(..2),
        5 => (1u64 << random.u8(61..64)) - random.u64(..2),
        6 => old.wrapping_add_signed(random.i64(-1000..1000) >> random.u8(..10)),
        7 => old ^ 1 << random.u8(..64),
        8 => FLOATS[random.usize(..FLOATS.len())].to_bits().swap_bytes(),
        _ => other,
    }
}

fn ending(random: &mut Rng) -> String {
    let (file, offset, value) = (random.u8(..6), random.u16(..) >> random.u8(..12), wild(0, random.u64(..256), random));
    match random.u8(..12) {
        0..5 => format!("poke {file} {offset} {value}"),
        5 => format!("truncate {file} {offset}"),
        6 => format!("remove {file}"),
        7 => format!("time {offset} {value}"),
        8 => format!("steps {file} {value}"),
        _ => format!("read {} {}", random.u64(..READERS), random.u8(..)),
    }
}
