//! `gpuprof kernel`.

mod listing;
mod nvdisasm;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};
use gpuprof_analysis::code::{CodeObjects, Sources, users_line};
use gpuprof_analysis::kernel::{Load, NoMatch, Profile, Profiles};
use gpuprof_format::inspection::StallClass;

use crate::report::print_json;
use crate::{Failure, print, progress, subject, tell};
use listing::Listing;

const ROWS: usize = 15;
/// Of one kernel: itself, and those that it calls.
const MAX_DISASSEMBLED: usize = 16;

#[derive(Args)]
pub struct Request {
    /// The agent's output folder
    #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
    folder: PathBuf,
    /// The kernel's name, mangled or not, a part of it, or its number in the list. Without this, list the kernels
    name: Option<String>,
    /// Print everything as JSON, with the list of code objects
    #[arg(long)]
    json: bool,
    /// How many rows each table of the text shows
    #[arg(long, value_name = "N", default_value_t = ROWS)]
    top: usize,
    /// Look here for the kernel's source files, before the place where they were compiled. Can be repeated
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath, requires = "name")]
    source: Vec<PathBuf>,
    /// Disassemble with this program, or with none if it is off. Without this, it is looked for
    #[arg(long, value_name = "PATH|off", value_hint = ValueHint::ExecutablePath, requires = "name")]
    nvdisasm: Option<PathBuf>,
}

pub fn check_source_folders(folders: &[PathBuf]) -> Result<(), Failure> {
    let Some(folder) = folders.iter().find(|folder| !folder.is_dir()) else { return Ok(()) };
    Err(Failure::WrongCall(format!("{folder:?} is no folder; give --source the one that has the .cu files")))
}

pub fn kernel(request: &Request) -> Result<(), Failure> {
    check_source_folders(&request.source)?;
    let recording = subject::open_one(&request.folder)?;
    let mut profiles = Profiles::of(&recording, &mut progress::show("reading the recording", recording.bytes()))?;
    let Some(name) = &request.name else {
        return if request.json { print_json(&profiles) } else { print(&profiles.overview(request.top)) };
    };
    let place = profiles.find(name).map_err(|candidates| no_match(&profiles, name, candidates, request.top))?;

    let kernel = &mut profiles.kernels[place];
    kernel.read_source(&mut Sources::new(&request.source));
    add_disassembly(kernel, &CodeObjects::new(&recording), request.nvdisasm.as_deref());
    if !request.json {
        return print(&profiles.to_text(place, request.top));
    }
    print_json(&profiles.one(place))
}

fn no_match(profiles: &Profiles, name: &str, NoMatch(fitting): NoMatch, top: usize) -> Failure {
    if profiles.kernels.is_empty() {
        return Failure::NoMatch("the recording has no kernels; gpuprof report says why".into());
    }
    let all = Vec::from_iter(0..profiles.kernels.len());
    let (problem, listed) = match fitting.len() {
        0 => (format!("no kernel's name has {name:?} in it"), &all),
        several => (format!("{several} kernels fit {name:?}"), &fitting),
    };
    tell(&profiles.list("Kernels", listed, top));
    Failure::NoMatch(format!("{problem}; give the number of one above, or more of its name"))
}

/// With the `given` nvdisasm, or else one that is found. A failure becomes one of the profile's notes.
pub fn add_disassembly(kernel: &mut Profile, code: &CodeObjects<'_>, given: Option<&Path>) {
    if given != Some(Path::new("off")) {
        let problem = disassemble(kernel, code, given).err();
        kernel.notes.extend(problem);
    }
}

fn disassemble(kernel: &mut Profile, code: &CodeObjects<'_>, given: Option<&Path>) -> Result<(), String> {
    let functions: BTreeSet<_> = kernel.instructions.iter().map(|row| (row.function.clone(), row.code)).collect();
    let readable = functions.into_iter().filter_map(|(callee, id)| {
        let (object, name) = (code.get(id)?, callee.as_deref().unwrap_or(&kernel.mangled));
        Some((object.function(name)?, name.to_owned(), callee, id, object))
    });
    let readable: Vec<_> = readable.collect();
    for (function, name, callee, id, object) in readable.iter().take(MAX_DISASSEMBLED) {
        if !object.is_cubin {
            let file = code.path(*id);
            return Err(format!(
                "Instructions have only their offsets. `llvm-objdump -d {}` lists them.",
                file.display()
            ));
        }
        let program = given.map(PathBuf::from).or_else(nvdisasm::find).ok_or(nvdisasm::HOW_TO_GET)?;
        let printed = nvdisasm::run(&program, &code.path(*id), function.symbol, nvdisasm::TIME_LIMIT)
            .map_err(|cause| format!("Instructions have only their offsets, because {} {cause}.", program.display()))?;
        let listing = Listing::parse(&printed, function.start);
        for row in kernel.instructions.iter_mut().filter(|row| (row.code, &row.function) == (*id, callee)) {
            row.text = listing.text(row.offset).map(String::from);
            let waits = row.seen.stalls.first().is_some_and(|stall| stall.class == StallClass::Memory);
            row.waits_for = listing.load_before(row.offset).filter(|_| waits).map(|(offset, text)| {
                let mut lines = object.lines(name, offset);
                Load { offset, text: text.into(), line: users_line(&lines).map(|place| lines.swap_remove(place)) }
            });
        }
    }
    match readable.len() {
        ..=MAX_DISASSEMBLED => Ok(()),
        all => Err(format!("Only {MAX_DISASSEMBLED} of its {all} functions were disassembled.")),
    }
}
