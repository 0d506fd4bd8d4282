//! Picks the loaded classes that may have regions. Each that is retransformed lengthens the program's pause.
//!
//! Reflection would load the types in every signature, and fail on those that are missing. A constant pool
//! tells whether a class mentions the annotation, and loads nothing.

use super::sieve::{ANNOTATION, Sieve};
use crate::jvm::jni::{Env, Object};
use crate::jvm::jvmti::Jvmti;
use crate::jvm::reference::Reference;

/// Supertypes come first, so that the transformer knows what they pass on even if their loader has no file to show.
pub fn that_may_have_regions(
    env: Env,
    jvmti: Jvmti,
    sieve: &Sieve,
    is_named: impl Fn(Object, &[u8]) -> bool,
) -> Vec<Reference> {
    let modifiable = || jvmti.loaded_classes().into_iter().filter(|&class| jvmti.is_modifiable(class));
    let mentions = |&class: &Object| jvmti.constant_pool(class).windows(ANNOTATION.len()).any(|it| it == ANNOTATION);
    let annotated: Vec<Object> = modifiable().filter(mentions).collect();
    let pick = || {
        let rank = |class| {
            let name = jvmti.class_name(class)?.replace('.', "/");
            let name = cesu8::to_java_cesu8(&name);
            let inherits_from = annotated.iter().filter(|&&supertype| env.is_subtype(class, supertype)).count();
            if inherits_from > 0 {
                sieve.add_passing(&name);
            }
            (inherits_from > 0 || is_named(class, &name)).then(|| ((inherits_from, depth(env, class)), class))
        };
        modifiable().filter_map(rank).collect::<Vec<_>>()
    };
    // The first round tells the sieve who passes annotations on. The second finds the subtypes that it let by until then.
    pick();
    let mut picked = pick();
    picked.sort_by_key(|&(rank, _)| rank);
    picked.into_iter().filter_map(|(_, class)| Reference::strong(env, class)).collect()
}

fn depth(env: Env, class: Object) -> usize {
    std::iter::successors(Some(class), |&class| env.superclass(class)).count()
}
