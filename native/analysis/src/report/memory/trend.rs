//! Decides whether a run of floors keeps rising. The first floor is never used: its step has the set-up in it.

/// Fewer could be a warm-up.
const MIN_RISES: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Rise {
    /// Indices of floors.
    pub from: usize,
    pub to: usize,
    pub bytes_per_floor: f64,
}

pub fn rise(floors: &[u64]) -> Option<Rise> {
    steady(floors).or_else(|| under_a_sawtooth(floors))
}

/// At each point, the part that is never given back.
fn lasting(floors: &[u64]) -> Vec<u64> {
    let mut lasting = floors.to_vec();
    (1..lasting.len()).rev().for_each(|index| lasting[index - 1] = lasting[index - 1].min(lasting[index]));
    lasting
}

fn rate(lasting: &[u64], from: usize, to: usize) -> f64 {
    (lasting[to] - lasting[from]) as f64 / (to - from) as f64
}

fn rises(floors: &[u64]) -> impl DoubleEndedIterator<Item = usize> {
    (1..floors.len()).filter(|&index| floors[index] > floors[index - 1])
}

fn falls(floors: &[u64]) -> impl DoubleEndedIterator<Item = usize> {
    (1..floors.len()).filter(|&index| floors[index] < floors[index - 1])
}

pub fn last_fall(floors: &[u64]) -> Option<usize> {
    falls(floors).next_back()
}

/// It rises in each quarter, has not slowed to half by the last, and gains far more than it ever gives back.
fn steady(floors: &[u64]) -> Option<Rise> {
    let to = floors.len().checked_sub(1).filter(|&to| to > MIN_RISES)?;
    // What a warm-up frees is no sign of a collector at work.
    let settled = last_fall(&floors[..=to / 5]).unwrap_or(1);
    let lasting = lasting(floors);
    let from = (settled..=to).rfind(|&index| lasting[index] == lasting[settled])?;
    if rises(&lasting[from..]).count() < MIN_RISES || 8 * (to - from) < to {
        return None;
    }
    let quarters = [0, 1, 2, 3, 4].map(|quarter| from + (to - from) * quarter / 4);
    let largest_fall = floors[settled..].windows(2).map(|pair| pair[0].saturating_sub(pair[1])).max()?;
    let keeps_rising = quarters.windows(2).all(|ends| lasting[ends[1]] > lasting[ends[0]])
        && 2.0 * rate(&lasting, quarters[3], to) >= rate(&lasting, quarters[1], quarters[3])
        && lasting[to] - lasting[from] > largest_fall.saturating_mul(3);
    keeps_rising.then(|| Rise { from, to, bytes_per_floor: rate(&lasting, quarters[1], to) })
}

/// Where a collector frees in batches, only what is left after each batch counts.
fn under_a_sawtooth(floors: &[u64]) -> Option<Rise> {
    let is_lowest = |&index: &usize| floors.get(index + 1).is_none_or(|&next| next >= floors[index]);
    let troughs: Vec<_> = falls(floors).filter(is_lowest).collect();
    let [from, _, .., to] = troughs[..] else { return None };
    let (lasting, late) = (lasting(floors), troughs[(troughs.len() - 1) * 3 / 4]);
    // A trough's height depends on where in a step the collector ran.
    let jitter = floors[from..=to].windows(2).map(|pair| pair[1].saturating_sub(pair[0])).max()?;
    let keeps_rising = 2 * to >= floors.len()
        && lasting[to] - lasting[from] > jitter.saturating_mul(2)
        && 2.0 * rate(&lasting, late, to) >= rate(&lasting, from, late);
    keeps_rising.then(|| Rise { from, to, bytes_per_floor: rate(&lasting, from, to) })
}

/// For a part of a whole that is known to rise up to `to`. Less is proof enough, as a part's floors may start late.
pub fn share_in_rise(floors: &[u64], to: usize) -> Option<Rise> {
    if last_fall(floors).is_some() {
        return rise(floors);
    }
    let mut rises = rises(floors.get(..=to)?);
    let (from, last) = (rises.next()?, rises.next_back()?);
    (4 * last >= 3 * to).then(|| Rise { from, to, bytes_per_floor: rate(floors, from, last) })
}
