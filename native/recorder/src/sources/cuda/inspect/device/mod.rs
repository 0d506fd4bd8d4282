//! Counters of whole devices over time. Each device gets its threads when the program first gives it work.

mod hardware;
mod power;
mod sampler;
mod times;

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use gpuprof_counters::device_sets::DEVICE_SETS;
use gpuprof_options::Inspection;
use parking_lot::Mutex;

use super::{Env, Mode};
use crate::store::Owner;
use hardware::Hardware;
use power::Power;
use sampler::{Pending, Sampler};

const MAX_DEVICES: usize = 256;
/// For all threads together to start or stop, with any set-up.
const LONGEST_WAIT: Duration = Duration::from_secs(3);

pub static MODE: DeviceCounters = DeviceCounters {
    used: [const { AtomicBool::new(false) }; MAX_DEVICES],
    state: Mutex::new(State { recording: false, samplers: Vec::new() }),
};

pub struct DeviceCounters {
    used: [AtomicBool; MAX_DEVICES],
    state: Mutex<State>,
}

struct State {
    recording: bool,
    samplers: Vec<Sampler>,
}

impl DeviceCounters {
    fn ask(&self, env: Env, requests: impl FnOnce(&mut State) -> Vec<Pending>) {
        let deadline = Instant::now() + LONGEST_WAIT;
        let pending = requests(&mut self.state.lock());
        pending.into_iter().for_each(|pending| pending.wait(env, deadline));
    }
}

impl Mode for DeviceCounters {
    fn is_asked_for(&self, options: &Inspection) -> bool {
        !options.device_counters.is_empty()
    }

    fn start(&self, env: Env) {
        // Readers list counters by their names' ids, which the threads would otherwise race for.
        let names = DEVICE_SETS.iter().flat_map(|set| set.members).map(|member| member.name);
        names.chain(power::names()).for_each(|name| _ = env.session.intern(name, Owner::Gpu));

        self.ask(env, |state| {
            state.recording = true;
            state.samplers.iter().map(Sampler::start).collect()
        });
    }

    fn device_used(&self, env: Env, device: u32) {
        let is_new = |used: &AtomicBool| !used.load(Ordering::Relaxed) && !used.swap(true, Ordering::Relaxed);
        if !self.used.get(device as usize).is_some_and(is_new) {
            return;
        }
        // The program waits, because a short one would be over before the set-up is.
        self.ask(env, |state| {
            let known = state.samplers.len();
            state.samplers.extend(Sampler::spawn::<Hardware>(env, device));
            state.samplers.extend(Sampler::spawn::<Power>(env, device));
            state.samplers[known..].iter().filter(|_| state.recording).map(Sampler::start).collect()
        });
    }

    fn stop(&self, env: Env) {
        self.ask(env, |state| {
            state.recording = false;
            state.samplers.iter().map(Sampler::stop).collect()
        });
    }
}
