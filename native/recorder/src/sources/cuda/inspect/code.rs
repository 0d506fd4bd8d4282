//! Offers CUDA's modules to the recording.

use std::ffi::CStr;

use gpuprof_format::inspection::Instruction;
use gpuprof_options::{Inspection, PcMode};

use super::{Env, Mode, Module, pc};
use crate::sources::inspect::code::{start_of, with_store};

pub struct CodeObjects;

impl Mode for CodeObjects {
    fn is_asked_for(&self, options: &Inspection) -> bool {
        options.code_bytes > 0 && (options.pc != PcMode::Off || options.instructions)
    }

    /// So that no library is opened inside a module's callback, where the driver may hold its locks.
    fn start(&self, env: Env) {
        pc::library(env);
    }

    fn module_loaded(&self, env: Env, module: &Module<'_>) {
        let Some(library) = pc::library(env) else { return };
        let checksum = |code: &[u8]| library.sampling.crc(code).ok();
        if let Some(problem) = with_store(env.session, |store| store.offer(module.id, module.code, checksum)) {
            env.session.notice(problem);
        }
    }

    /// The last chance for a module that was loaded before CUPTI was attached.
    fn module_unloading(&self, env: Env, module: &Module<'_>) {
        self.module_loaded(env, module);
        with_store(env.session, |store| store.forget_load(module.id));
    }
}

/// Turns CUPTI's names for instructions into the recording's.
pub struct Locator {
    env: Env,
    /// Instructions come in runs of one function.
    last: Option<(u64, Box<CStr>, Instruction)>,
}

impl Locator {
    pub fn new(env: Env) -> Self {
        Self { env, last: None }
    }

    pub fn locate(&mut self, crc: u64, function: &CStr, offset: u64) -> Instruction {
        let start = match &self.last {
            Some((last_crc, last_function, start)) if (*last_crc, &**last_function) == (crc, function) => *start,
            _ => {
                self.last.insert((crc, function.into(), start_of(self.env.session, crc, &function.to_string_lossy()))).2
            }
        };
        Instruction { offset, ..start }
    }
}
