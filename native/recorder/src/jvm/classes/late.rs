//! Rewrites classes that are loaded already, and those that follow, by patterns that may change.
//!
//! This hook has an environment of its own, which can retransform. The JVM hands it a class as it was before
//! this hook last changed it, so a pattern that has gone takes its regions along.

use std::cell::Cell;
use std::ffi::CStr;
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};

use super::sieve::Sieve;
use super::{NO_REWRITING, Watcher, enable_hook, loaded};
use crate::jvm::jni::{Env, Method, Object};
use crate::jvm::jvmti::Jvmti;
use crate::jvm::jvmti_abi as abi;
use crate::jvm::reference::Reference;
use crate::session::Session;

const CLASS: &CStr = c"dev/gpuprof/agent/LateRegions";
const CREATE: &CStr = c"([Ljava/lang/String;[Ljava/lang/String;)Ldev/gpuprof/agent/LateRegions;";
const LONGEST_TEXT: usize = 1 << 17;
const REFUSED_CLASSES_NAMED: usize = 3;

static WATCHER: RwLock<Option<Arc<Watcher>>> = RwLock::new(None);
/// Held for a whole rewrite. The hook never takes it.
static STATE: Mutex<State> = Mutex::new(State { jvmti: None, applied: None });

thread_local! {
    static RETRANSFORMING: Cell<bool> = const { Cell::new(false) };
}

struct State {
    jvmti: Option<Jvmti>,
    applied: Option<Regions>,
}

/// An object of the agent's `LateRegions`.
struct Regions {
    object: Reference,
    patterns: [Vec<String>; 2],
    watcher: Arc<Watcher>,
    if_named: Method,
    refused: Vec<String>,
}

pub(super) fn watcher() -> Option<Arc<Watcher>> {
    WATCHER.read().clone()
}

/// As opposed to another agent's retransformation, which has nothing new to say of a class.
pub(super) fn is_retransforming() -> bool {
    RETRANSFORMING.get()
}

/// Makes the regions those of the annotations, the session's patterns and these. Returns notes for the user.
///
/// Without a `capture`'s includes and excludes, the agent stays, and its classes may be still to come.
pub fn rewrite_loaded_classes(env: Env, session: &Session, capture: Option<[&[String]; 2]>) -> Vec<String> {
    let [include, exclude] = capture.unwrap_or_default();
    let mut state = STATE.lock();
    let came_first = session.installation.attachment.is_none();
    let mut notes = Vec::new();
    if came_first && !exclude.is_empty() {
        notes.push("exclude= narrows this include= only; the regions that -javaagent has made stay".into());
    }
    if came_first && include.is_empty() && state.applied.is_none() {
        return notes;
    }
    let patterns = [[&session.options.include, include].concat(), [&session.options.exclude, exclude].concat()];
    let more = env.with_local_frame(|| {
        if state.applied.as_ref().is_none_or(|applied| applied.patterns != patterns) {
            state.apply(env, patterns)?;
        }
        state.applied.as_ref()?.notes(env, capture.is_some())
    });
    notes.extend(more.flatten().unwrap_or_else(|| vec![NO_REWRITING.into()]));
    notes
}

impl State {
    fn apply(&mut self, env: Env, patterns: [Vec<String>; 2]) -> Option<()> {
        let mut regions = Regions::new(env, patterns)?;
        let jvmti = self.jvmti.or_else(|| hook(env))?;
        self.jvmti = Some(jvmti);
        // From here on a class that loads meets the hook, so the search need only find the older ones.
        let _earlier = WATCHER.write().replace(regions.watcher.clone());
        let both = [Some(&regions), self.applied.as_ref()];
        let is_named = |class, name: &[u8]| both.iter().flatten().any(|regions| regions.names(env, class, name));
        let search = || loaded::that_may_have_regions(env, jvmti, &regions.watcher.sieve, is_named);
        let held = env.with_local_frame(search)?;
        let classes: Vec<Object> = held.iter().map(Reference::get).collect();
        RETRANSFORMING.set(true);
        retransform(jvmti, &classes, &mut regions.refused);
        RETRANSFORMING.set(false);
        self.applied = Some(regions);
        Some(())
    }
}

fn hook(env: Env) -> Option<Jvmti> {
    let jvmti = Jvmti::new(env)?;
    let capable = [abi::CAN_RETRANSFORM_CLASSES, abi::CAN_GET_CONSTANT_POOL].map(|bit| jvmti.add_capability(bit));
    (capable == [true; 2] && enable_hook::<true>(jvmti)).then_some(jvmti)
}

/// One class that can't be linked fails the whole call. Halving finds it in few pauses.
fn retransform(jvmti: Jvmti, classes: &[Object], refused: &mut Vec<String>) {
    match classes {
        [] => {}
        _ if jvmti.retransform(classes) => {}
        [class] => refused.extend(jvmti.class_name(*class)),
        _ => classes.chunks(classes.len().div_ceil(2)).for_each(|half| retransform(jvmti, half, refused)),
    }
}

impl Regions {
    fn new(env: Env, patterns: [Vec<String>; 2]) -> Option<Self> {
        let class = env.class(CLASS)?;
        let arguments = [Object(env.new_strings(&patterns[0])?).into(), Object(env.new_strings(&patterns[1])?).into()];
        // SAFETY: the arguments are those of `CREATE`.
        let object = unsafe { env.call_static(class, env.static_method(class, c"of", CREATE)?, &arguments) }?;
        let transformer = get(env, object, c"transformer", c"()Ldev/gpuprof/agent/RegionTransformer;")?;
        let sieve = Sieve::new(texts(env, object, c"prefixes")?, &[]);
        Some(Self {
            object: Reference::strong(env, object)?,
            patterns,
            watcher: Arc::new(Watcher::new(env, transformer, sieve)?),
            if_named: env.method(class, c"ifNamed", c"(Ljava/lang/Class;)Ljava/lang/Class;")?,
            refused: Vec::new(),
        })
    }

    /// The sieve knows only how a name starts, which for `*Model` is no help.
    fn names(&self, env: Env, class: Object, name: &[u8]) -> bool {
        // SAFETY: the method takes a Class, and returns it or null.
        let ask = || unsafe { env.call(self.object.get(), self.if_named, &[class.into()]) };
        self.watcher.sieve.has_prefix(name) && ask().and_then(Object::non_null).map(|same| env.release(same)).is_some()
    }

    fn notes(&self, env: Env, of_patterns: bool) -> Option<Vec<String>> {
        let mut notes = if of_patterns { texts(env, self.object.get(), c"unmatchedIncludes")? } else { Vec::new() };
        if !self.refused.is_empty() {
            let mut names = self.refused[..self.refused.len().min(REFUSED_CLASSES_NAMED)].join(", ");
            if self.refused.len() > REFUSED_CLASSES_NAMED {
                names += &format!(" and {} more", self.refused.len() - REFUSED_CLASSES_NAMED);
            }
            notes.push(format!(
                "the JVM would not rewrite {names}, as happens to a class that failed to link or initialise; \
                 the other classes have their regions"
            ));
        }
        Some(notes)
    }
}

fn get(env: Env, object: Object, name: &CStr, signature: &'static CStr) -> Option<Object> {
    debug_assert!(matches!(signature.to_bytes(), [b'(', b')', b'L' | b'[', ..]));
    // SAFETY: the method is the object's, takes nothing, and returns a reference.
    unsafe { env.call(object, env.method(env.class_of(object)?, name, signature)?, &[]) }?.non_null()
}

fn texts(env: Env, object: Object, name: &CStr) -> Option<Vec<String>> {
    Some(env.strings(get(env, object, name, c"()[Ljava/lang/String;")?, LONGEST_TEXT))
}
