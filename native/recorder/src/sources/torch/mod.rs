//! PyTorch's operators and tensors, from whichever libtorch the program loads. This file decides when to attach.

mod backward;
mod names;
mod operators;
mod tensors;

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use c_abi::{libraries_loaded_so_far, loaded_libraries};
use gpuprof_format::journal::{Entry, SourceState};
use parking_lot::Mutex;
use torch_sys::{Libtorch, Operators, Part, Support, allocator};

use super::{Source, markers};
use crate::session::Session;
use crate::{clock, exit, memory};

pub static SOURCE: Torch = Torch {
    libraries_seen: AtomicU64::new(0),
    state: Mutex::new(State { recording: false, found: Vec::new(), operators: None, callback: None }),
};

pub struct Torch {
    /// How many libraries had been loaded at the last search.
    libraries_seen: AtomicU64,
    /// libtorch's callbacks never take this lock.
    state: Mutex<State>,
}

struct State {
    recording: bool,
    /// The file names of the parts that have been dealt with.
    found: Vec<&'static str>,
    operators: Option<&'static Operators>,
    callback: Option<u64>,
}

fn report(session: &Session, on: bool, detail: String) {
    session.note(Entry::Source(SourceState { name: "torch".into(), gpu: false, on, detail }));
}

impl State {
    fn is_needed(&self) -> bool {
        self.recording || markers::operators_go_out()
    }

    fn update_callback(&mut self, session: &Session) {
        let Some(operators) = self.operators else { return };
        match (self.is_needed(), self.callback) {
            (true, None) => self.callback = Some(operators.observe::<operators::Recorder>(session.options.shapes)),
            (false, Some(callback)) => {
                operators.stop_observing(callback);
                self.callback = None;
            }
            _ => {}
        }
    }

    fn search(&mut self, session: &Session) {
        let (options, libraries) = (&session.options, loaded_libraries());
        let mut newly_loaded = |file: &'static str, wanted: bool| {
            let path = libraries.iter().find(|path| path.file_name().is_some_and(|name| name == file))?;
            (wanted && !self.found.contains(&file)).then(|| self.found.push(file)).map(|()| path)
        };
        let host = newly_loaded(allocator::HOST_FILE, memory::is_on(session));
        let cuda = newly_loaded(allocator::CUDA_FILE, memory::is_on(session) && options.gpu && !options.rocm);
        let torch = newly_loaded(Libtorch::FILE, options.operators);
        host.inspect(|path| follow(path, allocator::follow_host::<tensors::Recorder>, session));
        cuda.inspect(|path| follow(path, allocator::follow_cuda::<tensors::Recorder>, session));
        if let Some(torch) = torch.and_then(|path| Libtorch::open(path)) {
            self.attach(&torch, session);
        }
    }

    fn attach(&mut self, torch: &Libtorch, session: &Session) {
        let name = torch.version.map_or("a libtorch of unknown version".into(), |version| format!("torch {version}"));
        let untested = |off| format!("{name} is untested, so {off} are off; {} are tested", Support::TESTED);
        self.operators = Operators::of(torch);
        let (detail, is_whole) = match self.operators {
            None => (untested("its operators"), false),
            Some(operators) if !operators.has_details() => {
                (untested("shapes, links to forward operators and the regions of backward kernels"), false)
            }
            Some(_) if session.options.shapes => (format!("{name}: operators and shapes"), true),
            Some(_) => (format!("{name}: operators; shapes=off is set"), true),
        };
        if !is_whole {
            session.notice(detail.clone());
        }
        report(session, self.operators.is_some(), detail);
        backward::prepare(torch);
        clock::calibrate_in_background();
        self.update_callback(session);
        exit::finish_at_exit();
    }
}

fn follow(path: &Path, follow: fn(&Part) -> bool, session: &Session) {
    if Part::open(path).is_some_and(|part| !follow(&part)) {
        let path = path.display();
        session.notice(format!("the tensors of {path} are not recorded: it is linked so that its calls can't be seen"));
    }
}

impl Source for Torch {
    fn prepare(&self, session: &'static Session) {
        let detail =
            if session.options.operators { "no libtorch was loaded while recording" } else { "ops=off is set" };
        report(session, false, detail.into());
    }

    fn start(&self, session: &'static Session) {
        let mut state = self.state.lock();
        state.recording = true;
        state.search(session);
        state.update_callback(session);
    }

    fn stop(&self, session: &'static Session) {
        let mut state = self.state.lock();
        state.recording = false;
        state.update_callback(session);
    }

    fn libraries_changed(&self, session: &'static Session) {
        let loaded = libraries_loaded_so_far();
        if loaded != self.libraries_seen.load(Ordering::Acquire) {
            let mut state = self.state.lock();
            if state.is_needed() {
                state.search(session);
            }
            // Only now, so that the thread that loaded it waits for a search that another has begun.
            self.libraries_seen.store(loaded, Ordering::Release);
        }
        // Its first call of libtorch may be `backward()`, which runs no operator on this thread.
        backward::tag_this_thread();
    }
}
