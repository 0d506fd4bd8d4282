//! Rules out the classes that can't have a region.

use std::hash::BuildHasher;

use foldhash::HashSet;
use foldhash::fast::FixedState;
use parking_lot::RwLock;

use super::header::Header;

pub const ANNOTATION: &[u8] = b"Ldev/gpuprof/GpuRegion;";
const JDK_PACKAGES: [&[u8]; 3] = [b"java/", b"jdk/", b"sun/"];

pub struct Sieve {
    /// The starts of the names that get regions without an annotation. A dot matches `/` and `$` too.
    prefixes: Vec<String>,
    /// Hashes of the names of types that may pass an annotation on, in any loader.
    passing: RwLock<HashSet<u64>>,
    /// Of the types that did not load. Trying again would double the JVM's own tries at each level of a hierarchy.
    failed: RwLock<HashSet<u64>>,
}

fn hash(name: &[u8]) -> u64 {
    FixedState::default().hash_one(name)
}

impl Sieve {
    /// The `unseen` types were loaded before the agent.
    pub fn new(prefixes: Vec<String>, unseen: &[String]) -> Self {
        let passing = unseen.iter().map(|name| hash(&cesu8::to_java_cesu8(&name.replace('.', "/"))));
        Self { prefixes, passing: RwLock::new(passing.collect()), failed: RwLock::default() }
    }

    /// `load` has a supertype loaded, and so brought through here, and says whether that worked.
    pub fn keeps(&self, header: &Header<'_>, mut load: impl FnMut(&[u8]) -> bool) -> bool {
        let mut supertypes =
            header.supertypes.iter().filter(|name| !JDK_PACKAGES.iter().any(|jdk| name.starts_with(jdk)));
        let all_seen = supertypes.clone().all(|name| {
            let failed_before = self.failed.read().contains(&hash(name));
            let loaded = !failed_before && load(name);
            if !loaded {
                self.failed.write().insert(hash(name));
            }
            loaded
        });
        let may_pass_on =
            header.mentions || !all_seen || supertypes.any(|name| self.passing.read().contains(&hash(name)));
        if may_pass_on {
            self.add_passing(header.name);
        }
        may_pass_on || self.has_prefix(header.name)
    }

    pub fn add_passing(&self, name: &[u8]) {
        self.passing.write().insert(hash(name));
    }

    pub fn has_prefix(&self, name: &[u8]) -> bool {
        self.prefixes.iter().any(|prefix| starts_with(name, prefix.as_bytes()))
    }
}

fn starts_with(name: &[u8], prefix: &[u8]) -> bool {
    let same = |(&wanted, &found): (&u8, &u8)| wanted == found || wanted == b'.' && matches!(found, b'/' | b'$');
    name.len() >= prefix.len() && prefix.iter().zip(name).all(same)
}
