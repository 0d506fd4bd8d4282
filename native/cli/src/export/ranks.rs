//! `gpuprof export --per-rank`: a Chrome trace for each process, as Holistic Trace Analysis reads them.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use gpuprof_analysis::chrome;
use gpuprof_analysis::merged::Merged;
use gpuprof_control::planted;

use super::{loss_warning, write_through};
use crate::output_file::Named;
use crate::{Failure, progress, say};

pub fn export(merged: &Merged, folder: &Path) -> Result<(), Failure> {
    if folder == Path::new("-") || folder.is_file() {
        return Err(Failure::WrongCall("--per-rank writes several files; give -o the name of a folder".into()));
    }
    planted::refuse(folder)
        .and_then(|()| DirBuilder::new().recursive(true).mode(0o700).create(folder))
        .map_err(|cause| Failure::Write { path: folder.into(), cause })?;
    let (mut written, mut warning, mut failure) = (Vec::new(), "", None);
    let missing =
        merged.each(&mut progress::show("writing the exports", merged.work()), |index, recording, progress| {
            let member = &merged.members[index];
            let path = folder.join(format!("rank-{}.json.gz", member.rank));
            let write = || {
                write_through(&path, Named::ByUs, |out| chrome::export_rank((merged, member), recording, out, progress))
            };
            match failure.is_none().then(write) {
                Some(Ok((exported, _))) => {
                    written.push(path);
                    warning = warning.max(loss_warning(&exported));
                }
                Some(Err(Failure::Read(error))) => return Err(error),
                Some(Err(error)) => failure = Some(error),
                None => {}
            }
            Ok(())
        });
    failure.map_or(Ok(()), Err)?;
    say(format_args!("wrote a trace for each process, {} in all, to {}{warning}", written.len(), folder.display()));
    missing.iter().for_each(|missing| say(format_args!("they lack {}: {}", missing.name, missing.cause)));
    let is_trace = |path: &Path| path.extension().is_some_and(|extension| extension == "gz" || extension == "json");
    let mut all = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    if let Some(other) = all.find(|path| is_trace(path) && !written.contains(path)) {
        say(format_args!("{other:?} is not one of them, but Holistic Trace Analysis would read it; move it away"));
    }
    Ok(())
}
