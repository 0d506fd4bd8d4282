//! Finds rocprofiler-sdk's libraries.

use std::path::{Path, PathBuf};

use crate::{Sdk, SetupError};

const SDK: &str = "librocprofiler-sdk.so";
/// The name that it is linked by comes first.
const ENDINGS: [&str; 2] = [".1", ""];

/// `configured` is the library, its folder or a ROCm installation, and is then the only place.
pub fn sdk(configured: Option<&Path>) -> Result<Sdk, SetupError> {
    let mut first_error = None;
    for path in candidates(SDK, configured) {
        match Sdk::open(&path) {
            Ok(sdk) => return Ok(sdk),
            // The loader's path needn't have it.
            Err(SetupError::Unusable { cause, .. })
                if is_bare(&path) && cause.starts_with(&*path.to_string_lossy()) => {}
            Err(error) => _ = first_error.get_or_insert(error),
        }
    }
    Err(first_error
        .unwrap_or_else(|| configured.map_or(SetupError::NotFound, |it| SetupError::NotAtGivenPath(it.into()))))
}

fn is_bare(path: &Path) -> bool {
    path.parent() == Some(Path::new(""))
}

/// Files that exist, and bare names for the loader, which also finds a copy that is loaded.
pub(crate) fn candidates(name: &str, configured: Option<&Path>) -> Vec<PathBuf> {
    let names = ENDINGS.map(|ending| PathBuf::from(format!("{name}{ending}")));
    let within = |root: PathBuf| {
        let files = ["", "lib", "lib64"]
            .iter()
            .flat_map(|folder| names.iter().map(|name| root.join(folder).join(name)).collect::<Vec<_>>());
        files.filter(|file| file.is_file()).collect::<Vec<_>>()
    };
    match configured.map(|path| std::path::absolute(path).unwrap_or_else(|_| path.into())) {
        Some(file) if file.is_file() => vec![file],
        Some(folder) => within(folder),
        None => {
            let named = ["ROCM_PATH", "ROCM_HOME"].iter().filter_map(std::env::var_os).filter(|root| !root.is_empty());
            let mut releases: Vec<_> = glob::glob("/opt/rocm-*").into_iter().flatten().flatten().collect();
            releases.reverse();
            let roots = named.map(PathBuf::from).chain([PathBuf::from("/opt/rocm")]).chain(releases);
            names.iter().cloned().chain(roots.flat_map(within)).collect()
        }
    }
}
