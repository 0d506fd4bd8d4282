//! The Java threads that can be sampled, and how one tells the sampler that it feeds the GPU.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use gpuprof_format::record::{FIRST_VIRTUAL_THREAD, ThreadId};
use parking_lot::Mutex;

use super::track::Track;
use super::{older_threads, worker};
use crate::jvm::{self, Env, Jvm, Object, Reference};
use crate::thread::virtual_threads;
use crate::{clock, session};

/// Far more than are sampled at a time.
const MAX_ARRIVALS: usize = 1024;

/// By Java's id.
static PLATFORM_THREADS: Mutex<BTreeMap<u64, Arc<JavaThread>>> = Mutex::new(BTreeMap::new());
/// Threads that have launched or opened a region, and that the sampler doesn't follow yet.
static ARRIVALS: Mutex<Vec<Arc<JavaThread>>> = Mutex::new(Vec::new());
/// Each thread gives its news once for each value. It stays zero with `jvm=off`.
static EPOCH: AtomicU32 = AtomicU32::new(0);
static LAST_FED: AtomicU64 = AtomicU64::new(0);

pub struct JavaThread {
    pub row: ThreadId,
    /// Weak, since a thread that has ended still holds its task and its class loader.
    /// A virtual thread's is filled in later: a driver call may be a critical downcall, which allows no call of the JVM.
    object: OnceLock<Reference>,
    /// Where to find a virtual thread until then.
    first_carrier: Option<Arc<JavaThread>>,
    pub known_since: u64,
    fed_at: AtomicU64,
    began_region_at: AtomicU64,
    /// From its arrival until the sampler lets it go.
    pub is_followed: AtomicBool,
    ended: AtomicBool,
    /// The monitor that it last had to wait for, which JVMTI tells only to agents that slow compiled code.
    pub contended: Mutex<Option<Arc<Reference>>>,
    /// Only the sampler uses this.
    pub(super) track: Mutex<Track>,
}

impl JavaThread {
    pub fn new(env: Env, thread: Object, row: ThreadId) -> Option<Arc<Self>> {
        Some(Self::with(row, Reference::weak(env, thread)?.into(), None))
    }

    fn with(row: ThreadId, object: OnceLock<Reference>, first_carrier: Option<Arc<Self>>) -> Arc<Self> {
        Arc::new(Self {
            row,
            object,
            first_carrier,
            known_since: clock::now(),
            fed_at: AtomicU64::new(0),
            began_region_at: AtomicU64::new(0),
            is_followed: AtomicBool::new(false),
            ended: AtomicBool::new(false),
            contended: Mutex::new(None),
            track: Mutex::default(),
        })
    }

    /// A local reference.
    pub fn object(&self, jvm: &Jvm, env: Env) -> Option<Object> {
        if let Some(object) = self.object.get() {
            return object.local(env);
        }
        let mounted = jvm.mounted_on(self.first_carrier.as_ref()?.object(jvm, env)?)?;
        (virtual_threads::row(jvm::java_id(env, mounted)?) == self.row).then_some(mounted)
    }

    pub fn is_virtual(&self) -> bool {
        self.row >= FIRST_VIRTUAL_THREAD
    }

    pub fn has_ended(&self) -> bool {
        self.ended.load(Ordering::Relaxed)
    }

    /// About when it last launched, copied or waited for the GPU, or zero.
    pub fn fed_at(&self) -> u64 {
        self.fed_at.load(Ordering::Relaxed)
    }

    pub fn began_region_at(&self) -> u64 {
        self.began_region_at.load(Ordering::Relaxed)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum News {
    FedGpu,
    BeganRegion,
}

/// A thread's own end of its [`JavaThread`].
#[derive(Default)]
pub struct Watch {
    fed_in: u32,
    began_region_in: u32,
    java: Option<Arc<JavaThread>>,
}

impl Watch {
    #[inline(always)]
    pub fn is_asked_for(&self, news: News) -> bool {
        EPOCH.load(Ordering::Relaxed) != if news == News::FedGpu { self.fed_in } else { self.began_region_in }
    }

    pub fn give(&mut self, news: News, row: ThreadId, carrier: Option<&Self>) {
        let (now, epoch) = (clock::now(), EPOCH.load(Ordering::SeqCst));
        if news == News::FedGpu {
            self.fed_in = epoch;
            LAST_FED.store(now, Ordering::Relaxed);
        } else {
            self.began_region_in = epoch;
        }
        match carrier {
            _ if self.java.is_some() => {}
            Some(carrier) => self.java = Some(JavaThread::with(row, OnceLock::new(), carrier.java.clone())),
            None => _ = self.meet_late(news, row),
        }
        let Some(thread) = &self.java else { return };
        if news == News::FedGpu { &thread.fed_at } else { &thread.began_region_at }.store(now, Ordering::Relaxed);
        if !thread.is_followed.load(Ordering::Relaxed) {
            let mut arrivals = ARRIVALS.lock();
            if arrivals.len() < MAX_ARRIVALS {
                thread.is_followed.store(true, Ordering::Relaxed);
                arrivals.push(thread.clone());
            }
        }
        worker::end_doze();
    }

    /// For a thread that is older than the agent.
    fn meet_late(&mut self, news: News, row: ThreadId) -> Option<()> {
        self.java = older_threads::java_thread(row);
        // After an attach any thread may get here, also from a critical downcall, which allows no call of the JVM.
        let may_call = news == News::BeganRegion || session::current()?.installation.attachment.is_none();
        let jvm = jvm::current().filter(|_| self.java.is_none() && may_call)?;
        let (env, thread) = (jvm.vm.env()?, jvm.jvmti.current_thread()?);
        self.thread_started(env, thread, row);
        env.release(thread);
        Some(())
    }

    pub fn thread_started(&mut self, env: Env, thread: Object, row: ThreadId) {
        if self.java.is_none() {
            self.java = register(env, thread, row);
        }
    }

    pub fn unmounts(&self, env: Env, thread: Object) {
        if let Some(java) = self.java.as_ref().filter(|java| java.object.get().is_none()) {
            Reference::weak(env, thread).map(|object| java.object.set(object));
        }
    }

    pub fn thread_ends(&mut self, env: Env, thread: Object) {
        if let Some(removed) = jvm::java_id(env, thread).and_then(|id| PLATFORM_THREADS.lock().remove(&id)) {
            removed.ended.store(true, Ordering::Relaxed);
        }
        *self = Self::default();
    }

    pub fn waits_for_monitor(&self, env: Env, monitor: Object) {
        let Some(thread) = &self.java else { return };
        // Making a reference takes a lock of the JVM's, so that is kept to new monitors of followed threads.
        let earlier = thread.contended.lock().clone();
        if !earlier.as_ref().is_some_and(|earlier| env.is_same(earlier.get(), monitor)) {
            let wanted = thread.is_followed.load(Ordering::Relaxed);
            let monitor = wanted.then(|| Reference::weak(env, monitor)).flatten().map(Arc::new);
            *thread.contended.lock() = monitor;
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.java.iter().for_each(|thread| thread.ended.store(true, Ordering::Relaxed));
    }
}

/// A platform thread that is known already stays as it is.
pub(super) fn register(env: Env, thread: Object, row: ThreadId) -> Option<Arc<JavaThread>> {
    let (id, fresh) = (jvm::java_id(env, thread)?, JavaThread::new(env, thread, row)?);
    let known = PLATFORM_THREADS.lock().entry(id).or_insert_with(|| fresh.clone()).clone();
    Some(known)
}

/// Has each thread report its next launch and its next region.
pub fn ask_for_news() {
    EPOCH.fetch_add(1, Ordering::SeqCst);
}

pub fn has_arrivals() -> bool {
    !ARRIVALS.lock().is_empty()
}

pub fn take_arrivals() -> Vec<Arc<JavaThread>> {
    std::mem::take(&mut *ARRIVALS.lock())
}

/// About when any thread, Java's or not, last fed the GPU, or zero.
pub fn last_fed() -> u64 {
    LAST_FED.load(Ordering::Relaxed)
}

pub fn platform_thread(java_id: u64) -> Option<Arc<JavaThread>> {
    PLATFORM_THREADS.lock().get(&java_id).cloned()
}

/// Up to `count` platform threads after `cursor`, which moves on and then starts over.
pub fn next_platform_threads(cursor: &mut u64, count: usize) -> Vec<Arc<JavaThread>> {
    let all = PLATFORM_THREADS.lock();
    let in_turn = all.range((Bound::Excluded(*cursor), Bound::Unbounded)).chain(all.range(..=*cursor));
    in_turn.take(count).inspect(|&(&id, _)| *cursor = id).map(|(_, thread)| thread.clone()).collect()
}
