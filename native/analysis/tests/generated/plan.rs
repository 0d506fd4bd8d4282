//! Random programs: what their threads do, what the GPU makes of it, and what befalls the recorder.

use gpuprof_format::record::ThreadId;
use proptest::prelude::*;
use proptest::sample::select;

/// Few, so that regions recur. Each would break some format if it were not quoted.
pub const NAMES: [&str; 4] = ["=a,\"b\";c 1", "</script>\n\u{1b}[2J\0", "名\u{202e}🙂\\", "plain"];
/// Only this thread runs wrapped tasks, and it wraps none.
pub const WORKER: ThreadId = 3;
pub const DEVICES: usize = 2;

#[derive(Debug, Clone)]
pub struct Plan {
    /// Who does what, and how long after the last.
    pub actions: Vec<(ThreadId, Action, u64)>,
    pub first_id: u32,
    pub clocks: [Clock; DEVICES],
    pub killed: bool,
}

/// How a device's timestamps differ from the truth.
#[derive(Debug, Clone, Copy, Default)]
pub struct Clock {
    pub skew: i64,
    pub drift_percent: i64,
}

#[derive(Debug, Clone)]
pub enum Action {
    Begin {
        name: usize,
        step: bool,
    },
    Operator,
    /// `depth` counts from the innermost.
    End {
        depth: usize,
    },
    EndElsewhere {
        owner: ThreadId,
        depth: usize,
    },
    Wrap,
    RunTask {
        which: usize,
    },
    Call {
        queues: Queues,
        work: Vec<Piece>,
        fate: Fate,
    },
    Wait {
        ns: u64,
    },
    /// Something that owns no GPU work, such as a mark, a sample or an allocation.
    Note {
        which: u8,
        number: u64,
    },
    /// The thread's records are dropped for so many of its actions.
    Overflow {
        actions: u8,
    },
    StopOrStart,
    /// Its watermark lags by so much.
    Sweep {
        lag: u64,
    },
    EndThread,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Queues {
    Kernel,
    Graph,
    Copy,
    Memset,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Fate {
    Runs,
    Fails,
    /// The vendor's library gives no record of its work.
    Unreported,
    /// The ring fills between the call's start and its end.
    EndDropped,
}

#[derive(Debug, Clone, Copy)]
pub struct Piece {
    pub device: u32,
    pub stream: u32,
    /// From the launch. Work does not wait for its stream, so it overlaps there too.
    pub delay: u64,
    pub duration: u64,
    /// How many sweeps its record misses, and its place among those that come together.
    pub delivery: (u8, u8),
}

fn call() -> impl Strategy<Value = Action> {
    let duration = prop_oneof![1 => Just(0), 9 => 1..120u64];
    let piece = (0..DEVICES as u32, 7..9u32, 1..100u64, duration, (0..3u8, any::<u8>()))
        .prop_map(|(device, stream, delay, duration, delivery)| Piece { device, stream, delay, duration, delivery });
    let queues = select(&[Queues::Kernel, Queues::Kernel, Queues::Graph, Queues::Copy, Queues::Memset][..]);
    let fate = prop_oneof![9 => Just(Fate::Runs), 2 => select(&[Fate::Fails, Fate::Unreported, Fate::EndDropped][..])];
    (queues, prop::collection::vec(piece, 1..4), fate).prop_map(|(queues, mut work, fate)| {
        work.truncate(if matches!(queues, Queues::Graph | Queues::Copy) { work.len() } else { 1 });
        Action::Call { queues, work, fate }
    })
}

fn action() -> impl Strategy<Value = Action> {
    let depth = || prop_oneof![4 => Just(0), 1 => 1..4usize];
    prop_oneof![
        22 => (0..NAMES.len(), prop::bool::weighted(0.2)).prop_map(|(name, step)| Action::Begin { name, step }),
        3 => Just(Action::Operator),
        18 => depth().prop_map(|depth| Action::End { depth }),
        3 => (1..WORKER, depth()).prop_map(|(owner, depth)| Action::EndElsewhere { owner, depth }),
        4 => Just(Action::Wrap),
        4 => (0..8usize).prop_map(|which| Action::RunTask { which }),
        24 => call(),
        4 => (1..60u64).prop_map(|ns| Action::Wait { ns }),
        8 => (any::<u8>(), 0..200u64).prop_map(|(which, number)| Action::Note { which, number }),
        3 => (0..4u8).prop_map(|actions| Action::Overflow { actions }),
        2 => Just(Action::StopOrStart),
        4 => (0..100u64).prop_map(|lag| Action::Sweep { lag }),
        1 => Just(Action::EndThread),
    ]
}

pub fn plan() -> impl Strategy<Value = Plan> {
    let actions = prop::collection::vec((1..=WORKER, action(), 1..20u64), 0..120);
    let first_id = prop_oneof![Just(1), u32::MAX - 30..=u32::MAX, (1u32 << 31) - 30..1 << 31];
    let off = || (-400..400i64, -30..30i64).prop_map(|(skew, drift_percent)| Clock { skew, drift_percent });
    let clocks = prop_oneof![Just([Clock::default(); DEVICES]), prop::array::uniform2(off())];
    (actions, first_id, clocks, prop::bool::weighted(0.3)).prop_map(|(actions, first_id, clocks, killed)| Plan {
        actions,
        first_id,
        clocks,
        killed,
    })
}
