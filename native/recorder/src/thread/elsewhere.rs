//! Tells a thread that another one has ended one of its regions, as coroutines and callbacks do.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};

use gpuprof_format::record::ThreadId;
use parking_lot::Mutex;

use super::Token;

/// A thread that has died never collects its mail, so the oldest is thrown away.
const MAX_WAITING: usize = 4096;

static WAITING: Mutex<VecDeque<Token>> = Mutex::new(VecDeque::new());
static POSTED: AtomicU64 = AtomicU64::new(0);

/// Changes with every post, so that the usual check for mail is one load.
#[inline]
pub fn posted() -> u64 {
    POSTED.load(Ordering::Acquire)
}

#[cold]
pub fn post(token: Token) {
    let mut waiting = WAITING.lock();
    if waiting.len() == MAX_WAITING {
        waiting.pop_front();
    }
    waiting.push_back(token);
    POSTED.fetch_add(1, Ordering::Release);
}

#[cold]
pub fn take_for(thread: ThreadId) -> Vec<Token> {
    let mut waiting = WAITING.lock();
    let taken = waiting.iter().copied().filter(|token| token.thread() == thread).collect();
    waiting.retain(|token| token.thread() != thread);
    taken
}
