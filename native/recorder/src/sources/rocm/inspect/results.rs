//! The folder of thread traces, laid out as `rocprofv3 --att` lays out its own.
//!
//! | File | Holds |
//! |---|---|
//! | `PID_AGENT_shader_engine_ENGINE_DISPATCH.att` | One engine's raw data. The decoder reads the last two numbers |
//! | `PID_TARGET_code_object_id_ID.out` | A code object in which a traced kernel lies |
//! | `PID_results.json` | Lists both, with the load addresses. It is rewritten after each, so a crash leaves it whole |

use std::collections::BTreeMap;
use std::io::{self, Write};

use foldhash::HashMap;
use gpuprof_format::THREAD_TRACE_FOLDER;
use gpuprof_format::loss::Loss;
use rocm_sys::abi;
use serde_json::{Value, json};

use super::super::{gpu_of, gpus};
use super::{LoadedCode, Pick};
use crate::session::Session;
use crate::sources::inspect::code::{Place, Spool};
use crate::sources::inspect::notice_once;
use crate::store::Folder;

const SPOOL_BYTES: u64 = 2 << 30;

struct Code {
    /// Its entry in the list.
    entry: Value,
    file: String,
    /// Or why its bytes could not be had.
    place: Result<Place, io::ErrorKind>,
}

pub struct Results {
    session: &'static Session,
    folder: Option<Folder>,
    spool: Option<Spool>,
    loaded: HashMap<u64, Code>,
    /// The entries and files of the code objects in the folder.
    saved: BTreeMap<u64, (Value, String)>,
    kernels: BTreeMap<u64, Value>,
    launches: BTreeMap<u64, Value>,
    traces: Vec<String>,
    bytes: u64,
}

impl Results {
    pub fn new(session: &'static Session) -> Self {
        let (folder, spool, loaded, saved, kernels, launches, traces, bytes) = Default::default();
        Self { session, folder, spool, loaded, saved, kernels, launches, traces, bytes }
    }

    /// Its bytes may be gone by the time that one of its kernels is picked.
    pub fn set_aside(&mut self, code: &LoadedCode<'_>) {
        let object = code.object;
        let Some(gpu) = gpu_of(object.agent) else { return };
        let mut entry = json!({
            "size": object.size,
            "code_object_id": object.id,
            "agent_id": { "handle": object.agent },
            "uri": code.uri,
            "load_base": object.load_base,
            "load_size": object.load_size,
            "load_delta": object.load_delta,
            "storage_type": object.storage,
        });
        if object.storage == abi::STORED_IN_MEMORY {
            (entry["memory_base"], entry["memory_size"]) = (object.memory_base.into(), object.memory_size.into());
        }
        let file = format!("{}_{}_code_object_id_{}.out", std::process::id(), gpu.target, object.id);
        let place = code.bytes().and_then(|bytes| self.spool(&bytes)).map_err(|error| error.kind());
        self.loaded.insert(object.id, Code { entry, file, place });
    }

    fn spool(&mut self, bytes: &[u8]) -> io::Result<Place> {
        let spool = match &mut self.spool {
            Some(spool) => spool,
            none => none.insert(Spool::create(&self.session.recording)?),
        };
        if spool.bytes + bytes.len() as u64 > SPOOL_BYTES {
            return Err(io::ErrorKind::OutOfMemory.into());
        }
        spool.append(bytes)
    }

    pub fn forget(&mut self, code_object: u64) {
        self.loaded.remove(&code_object);
    }

    pub fn add_trace(&mut self, pick: &Pick, engine: u64, bytes: &[u8]) {
        let (pid, abi::Dispatch { agent, id, .. }) = (std::process::id(), pick.dispatch);
        let file = format!("{pid}_{agent}_shader_engine_{engine}_{id}.att");
        let saved = self.save(&file, bytes).map(|()| self.traces.push(file));
        if saved.is_err() {
            return self.tell_of(saved);
        }
        self.describe(pick);
        let with_code = self.save_code(pick.kernel.code_object);
        let listed = self.write(&format!("{pid}_results.json"), self.list().to_string().as_bytes());
        self.tell_of(with_code.and(listed));
    }

    fn describe(&mut self, Pick { dispatch, kernel, .. }: &Pick) {
        let name = self.session.names.text(kernel.name).unwrap_or_default();
        let symbol =
            json!({ "kernel_id": dispatch.kernel, "code_object_id": kernel.code_object, "kernel_name": *name });
        self.kernels.insert(dispatch.kernel, symbol);
        let size = |[x, y, z]: [u32; 3]| json!({ "x": x, "y": y, "z": z });
        let launch = json!({ "dispatch_info": {
            "agent_id": { "handle": dispatch.agent },
            "kernel_id": dispatch.kernel,
            "dispatch_id": dispatch.id,
            "workgroup_size": size(dispatch.workgroup),
            "grid_size": size(dispatch.work_items),
        } });
        self.launches.insert(dispatch.id, launch);
    }

    fn tell_of(&self, outcome: io::Result<()>) {
        let Err(error) = outcome else { return };
        self.session.count(Loss::ThreadTracesRefused);
        let fix = match error.kind() {
            io::ErrorKind::FileTooLarge => "raise thread_trace_size=, or pick fewer launches",
            io::ErrorKind::OutOfMemory => "trace a program that loads under 2GB of code before that kernel's",
            io::ErrorKind::NotFound => "keep the files that kernels are loaded from in place",
            _ => "make room on the disk",
        };
        notice_once(self.session, format!("a thread trace or its code was not saved: {error}; {fix}"));
    }

    fn save_code(&mut self, id: u64) -> io::Result<()> {
        if self.saved.contains_key(&id) {
            return Ok(());
        }
        let code = self.loaded.get(&id).ok_or(io::ErrorKind::NotFound)?;
        let (place, spool) = (code.place?, self.spool.as_ref().ok_or(io::ErrorKind::NotFound)?);
        let (bytes, entry, file) = (spool.read(place)?, code.entry.clone(), code.file.clone());
        self.save(&file, &bytes).map(|()| _ = self.saved.insert(id, (entry, file)))
    }

    fn save(&mut self, file: &str, bytes: &[u8]) -> io::Result<()> {
        if self.bytes + bytes.len() as u64 > self.session.options.inspection.thread_trace.disk_bytes {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.write(file, bytes).map(|()| self.bytes += bytes.len() as u64)
    }

    fn write(&mut self, file: &str, bytes: &[u8]) -> io::Result<()> {
        let folder = match &mut self.folder {
            Some(folder) => folder,
            none => none.insert(Folder::open(&self.session.folder)?.own_folder(THREAD_TRACE_FOLDER)?),
        };
        let partial = format!("{file}.partial");
        let written = folder.create(&partial).and_then(|mut file| file.write_all(bytes));
        written.and_then(|()| folder.rename(&partial, file)).inspect_err(|_| folder.remove(&partial))
    }

    fn list(&self) -> Value {
        // The decoder looks a code object's file up by its id.
        let ids = 0..=self.saved.keys().last().copied().unwrap_or(0);
        let files: Vec<&str> = ids.map(|id| self.saved.get(&id).map_or("", |(_, file)| file)).collect();
        let agents = gpus().iter().map(|gpu| {
            json!({ "id": { "handle": gpu.agent }, "node_id": gpu.node, "name": gpu.target, "product_name": gpu.name })
        });
        json!({ "rocprofiler-sdk-tool": [{
            "metadata": { "pid": std::process::id() },
            "agents": agents.collect::<Value>(),
            "strings": { "att_filenames": self.traces, "code_object_snapshot_filenames": files },
            "code_objects": self.saved.values().map(|(entry, _)| entry).collect::<Vec<_>>(),
            "kernel_symbols": self.kernels.values().collect::<Vec<_>>(),
            "buffer_records": { "kernel_dispatch": self.launches.values().collect::<Vec<_>>() },
        }] })
    }
}
