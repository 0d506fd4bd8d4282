//! When recording started and stopped, for those who cut the store.

use gpuprof_format::journal::Entry;
use gpuprof_format::loss::Losses;
use parking_lot::Mutex;

use super::Ring;

#[derive(Clone, Copy)]
pub struct Switch {
    pub time: u64,
    pub on: bool,
}

#[derive(Clone)]
pub struct LastStart {
    pub time: u64,
    /// The counters at that time.
    pub losses: Losses,
}

pub struct Captures {
    last_start: Mutex<Option<LastStart>>,
    /// Those that the flight recorder has not taken yet. `None` without one.
    switches: Option<Mutex<Vec<Switch>>>,
}

impl Captures {
    pub fn new(are_followed: bool) -> Self {
        Self { last_start: Mutex::new(None), switches: are_followed.then(Mutex::default) }
    }

    pub fn note(&self, entry: &Entry, ring: &Ring) {
        let switch = match *entry {
            Entry::Start { time } => Switch { time, on: true },
            Entry::Stop { time } => Switch { time, on: false },
            _ => return,
        };
        if switch.on {
            *self.last_start.lock() = Some(LastStart { time: switch.time, losses: ring.losses() });
        }
        self.switches.iter().for_each(|switches| switches.lock().push(switch));
    }

    pub fn last_start(&self) -> Option<LastStart> {
        self.last_start.lock().clone()
    }

    pub(super) fn take_switches(&self) -> Vec<Switch> {
        self.switches.as_ref().map(|switches| std::mem::take(&mut *switches.lock())).unwrap_or_default()
    }
}
