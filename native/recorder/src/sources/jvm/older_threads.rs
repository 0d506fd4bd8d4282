//! The threads that were running when the agent was attached. No event tells which system thread each of them is.
//!
//! Their processor time does: JVMTI and the system read the same clock, to the nanosecond. A thread dump would
//! tell too, but it stops the program and takes its heap.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use gpuprof_format::record::ThreadId;
use parking_lot::Mutex;

use super::threads::{self, JavaThread};
use super::track::cpu_time_of;
use crate::jvm::{self, Env, Object};
use crate::session::Session;

/// Two threads that are running can have the same time for a moment.
const ROUNDS: usize = 4;

struct Older {
    name: Option<String>,
    java: Option<Arc<JavaThread>>,
}

/// It only shrinks.
static OLDER: Mutex<BTreeMap<ThreadId, Older>> = Mutex::new(BTreeMap::new());

/// A thread that is not told apart is met at its first region.
pub fn adopt(env: Env, session: &Session) {
    let Some(jvmti) = jvm::current().map(|jvm| jvm.jvmti).filter(|jvmti| jvmti.allow_cpu_times()) else { return };
    env.with_local_frame(|| {
        let mut unknown = jvmti.all_threads();
        let mut system_ids = system_threads();
        for _ in 0..ROUNDS {
            let before: Vec<_> = system_ids.iter().map(|&id| cpu_time_of(id)).collect();
            let times: Vec<_> = unknown.iter().filter_map(|&thread| Some((thread, jvmti.cpu_time(thread)?))).collect();
            // One that has ended meanwhile may have had any time.
            let window = |(&id, before): (_, Option<u64>)| Some((id, before?..=cpu_time_of(id).unwrap_or(u64::MAX)));
            let windows: Vec<_> = system_ids.iter().zip(before).filter_map(window).collect();
            unknown.clear();
            for (thread, time) in times {
                match only_match(time, &windows) {
                    Some(id) => remember(env, session, thread, id),
                    None => unknown.push(thread),
                }
            }
            let older = OLDER.lock();
            system_ids.retain(|id| !older.contains_key(id));
        }
    });
}

fn system_threads() -> Vec<ThreadId> {
    let tasks = std::fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
    tasks.filter_map(|task| task.file_name().to_str()?.parse().ok()).collect()
}

fn only_match(time: u64, windows: &[(ThreadId, RangeInclusive<u64>)]) -> Option<ThreadId> {
    let mut matches = windows.iter().filter(|(_, window)| window.contains(&time));
    matches.next().filter(|_| matches.next().is_none()).map(|&(id, _)| id)
}

fn remember(env: Env, session: &Session, thread: Object, id: ThreadId) {
    let java = session.options.jvm.then(|| threads::register(env, thread, id)).flatten();
    let older = Older { name: jvm::thread_name(env, thread), java };
    OLDER.lock().insert(id, older);
}

/// The system has only the first 15 bytes of it.
pub fn name(id: ThreadId) -> Option<String> {
    OLDER.lock().get(&id)?.name.clone().filter(|name| !name.is_empty())
}

/// Makes no call of the JVM.
pub fn java_thread(id: ThreadId) -> Option<Arc<JavaThread>> {
    OLDER.lock().get(&id)?.java.clone()
}

/// The system may give its number to another thread.
pub fn forget(id: ThreadId) {
    let _removed = OLDER.lock().remove(&id);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_names_a_thread_only_if_no_other_could_have_had_it() {
        let windows = [(1, 5..=5), (2, 10..=20), (3, 15..=30)];
        assert_eq!([5, 6, 12, 17, 30].map(|time| only_match(time, &windows)), [Some(1), None, Some(2), None, Some(3)]);
    }
}
