//! Finds a libcupti that works, wherever users have it.

use std::collections::HashSet;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::{Cupti, Driver, SetupError};
use c_abi::loaded_libraries;

const MAJORS: [u32; 2] = [13, 12];

/// Libraries that are usually installed with a libcupti.
const NEIGHBOURS: [&str; 5] = ["libcudart", "libcublas", "libtorch", "libjnicuda", "libonnxruntime"];
const TOOLKIT: [&str; 4] = ["extras/CUPTI/lib64", "lib64", "lib", "targets/*/lib"];
const PYTHON_PREFIX: [&str; 2] =
    ["lib*/python3*/*-packages/nvidia/cu1?/lib", "lib*/python3*/*-packages/nvidia/cuda_cupti/lib"];

/// Gives `try_out` each libcupti in turn, best first, and returns the first that it accepts.
///
/// When none works, the error is that of the best one.
pub fn first_working(
    configured: Option<&Path>,
    driver: &Driver,
    mut try_out: impl FnMut(Cupti) -> Result<(), SetupError>,
) -> Result<(), SetupError> {
    let driver_major = driver.cuda_version().map_or(MAJORS[0], |(major, _)| major);
    if driver_major < 12 {
        return Err(SetupError::DriverTooOld(driver_major));
    }
    let mut first_error = None;
    for path in candidates(configured, Some(driver)) {
        match Cupti::open(&path, driver).and_then(&mut try_out) {
            Ok(()) => return Ok(()),
            // Another copy would be refused for the same reason.
            Err(error @ (SetupError::Taken | SetupError::Denied(_))) => return Err(error),
            // A bare name was only a question to the loader.
            Err(SetupError::Unusable { .. }) if !path.is_absolute() => {}
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    Err(first_error.unwrap_or_else(|| match configured {
        Some(path) => SetupError::NotAtGivenPath(path.into()),
        None => SetupError::NotFound { driver_major },
    }))
}

/// Where a libcupti may be, best first.
pub fn candidates(configured: Option<&Path>, driver: Option<&Driver>) -> Vec<PathBuf> {
    let driver_major = driver.and_then(|driver| driver.cuda_version().ok()).map_or(MAJORS[0], |(major, _)| major);
    Search { driver_major, loaded: loaded_libraries(), variable: &|name| env::var_os(name) }.candidates(configured)
}

struct Search<'a> {
    driver_major: u32,
    loaded: Vec<PathBuf>,
    variable: &'a dyn Fn(&str) -> Option<OsString>,
}

fn soname(major: u32) -> String {
    format!("libcupti.so.{major}")
}

fn is_named(path: &Path, prefix: &str) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(prefix))
}

/// The folders under `root` that match a pattern, the highest version first.
fn folders(root: &Path, patterns: &[&str]) -> Vec<PathBuf> {
    let root = glob::Pattern::escape(&root.to_string_lossy());
    let matches = |pattern| {
        let mut found: Vec<_> = glob::glob(&format!("{root}/{pattern}")).into_iter().flatten().flatten().collect();
        found.sort_by_cached_key(|path| std::cmp::Reverse(numbers_in(path)));
        found
    };
    patterns.iter().flat_map(matches).collect()
}

fn numbers_in(path: &Path) -> Vec<u64> {
    path.to_string_lossy().split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).collect()
}

impl Search<'_> {
    fn candidates(&self, configured: Option<&Path>) -> Vec<PathBuf> {
        let files = |folders: &[PathBuf], major| -> Vec<PathBuf> {
            folders.iter().map(|folder| folder.join(soname(major))).filter(|file| file.is_file()).collect()
        };
        let mut found: Vec<PathBuf> = match configured.map(|path| std::path::absolute(path).unwrap_or(path.into())) {
            Some(file) if file.is_file() => vec![file],
            Some(root) => {
                let under = folders(&root, &[&TOOLKIT[..], &PYTHON_PREFIX].concat());
                let places = [vec![root], under].concat();
                self.majors().into_iter().flat_map(|major| files(&places, major)).collect()
            }
            None => {
                // A second copy beside the program's own would compete with it for the driver.
                let loaded = self.loaded.iter().filter(|path| is_named(path, "libcupti")).cloned();
                let (near, far) = (self.beside_loaded_libraries(), self.installations());
                let others = |major| [files(&near, major), vec![soname(major).into()], files(&far, major)].concat();
                loaded.chain(self.majors().into_iter().flat_map(others)).collect()
            }
        };
        let mut seen = HashSet::new();
        found.retain(|path| seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())));
        found
    }

    /// What the driver can run comes first, and among those the program's own CUDA.
    fn majors(&self) -> [u32; 2] {
        let in_use = |major| self.loaded.iter().any(|path| is_named(path, &format!("libcudart.so.{major}")));
        let mut majors = MAJORS;
        majors.sort_by_key(|&major| (major > self.driver_major, !in_use(major)));
        majors
    }

    fn beside_loaded_libraries(&self) -> Vec<PathBuf> {
        let neighbours = self.loaded.iter().filter(|path| NEIGHBOURS.iter().any(|name| is_named(path, name)));
        let around =
            |folder: &Path| ["", "../extras/CUPTI/lib64", "../../cuda_cupti/lib"].map(|relative| folder.join(relative));
        neighbours.filter_map(|path| path.parent()).flat_map(around).collect()
    }

    fn installations(&self) -> Vec<PathBuf> {
        // A relative path would load code from wherever the program happens to run.
        let roots = |names: &[&str]| -> Vec<PathBuf> {
            names
                .iter()
                .filter_map(|name| (self.variable)(name))
                .map(PathBuf::from)
                .filter(|p| p.is_absolute())
                .collect()
        };
        let home =
            |relative: &str| -> Vec<PathBuf> { roots(&["HOME"]).iter().map(|home| home.join(relative)).collect() };
        let programs: Vec<PathBuf> = env::split_paths(&(self.variable)("PATH").unwrap_or_default())
            .filter(|folder| folder.is_absolute())
            .filter_map(|folder| Some(folder.parent()?.into()))
            .collect();
        let places: [(Vec<PathBuf>, &[&str]); 6] = [
            (roots(&["CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"]), &TOOLKIT),
            ([roots(&["VIRTUAL_ENV", "CONDA_PREFIX"]), home(".local"), programs].concat(), &PYTHON_PREFIX),
            (home(".pyenv/versions").iter().flat_map(|versions| folders(versions, &["*"])).collect(), &PYTHON_PREFIX),
            (home(".javacpp/cache"), &["*/org/bytedeco/cuda/linux-*", "*/org/bytedeco/pytorch/linux-*"]),
            ([roots(&["ENGINE_CACHE_DIR", "DJL_CACHE_DIR"]), home(".djl.ai")].concat(), &["pytorch/*"]),
            (folders(Path::new(""), &["usr/local/cuda", "usr/local/cuda-*", "opt/cuda"]), &TOOLKIT),
        ];
        places.iter().flat_map(|(roots, patterns)| roots.iter().flat_map(|root| folders(root, patterns))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn candidates(files: &[&str], loaded: &[&str], driver_major: u32, configured: Option<&str>) -> Vec<String> {
        let folder = tempfile::Builder::new().prefix("home [1]").tempdir().unwrap();
        let home = folder.path();
        for file in files {
            std::fs::create_dir_all(home.join(file).parent().unwrap()).unwrap();
            std::fs::write(home.join(file), "").unwrap();
        }
        let loaded = loaded.iter().map(|file| home.join(file)).collect();
        let search = Search { driver_major, loaded, variable: &|name| (name == "HOME").then(|| home.into()) };
        let found = search.candidates(configured.map(|path| home.join(path)).as_deref());
        found.iter().filter_map(|path| Some(path.strip_prefix(home).ok()?.to_str()?.into())).collect()
    }

    const DJL_OLD: &str = ".djl.ai/pytorch/2.7.1-cu128-linux-x86_64/libcupti.so.12";
    const DJL_NEW: &str = ".djl.ai/pytorch/2.10.0-cu128-linux-x86_64/libcupti.so.12";
    const PIP: &str = ".local/lib/python3.12/site-packages/nvidia/cu13/lib/libcupti.so.13";

    #[test]
    fn the_drivers_cuda_and_higher_versions_come_first() {
        assert_eq!(candidates(&[DJL_OLD, DJL_NEW, PIP], &[], 13, None), [PIP, DJL_NEW, DJL_OLD]);
        assert_eq!(candidates(&[DJL_OLD, PIP], &[], 12, None), [DJL_OLD, PIP]);
    }

    #[test]
    fn the_programs_own_copy_and_cuda_come_first() {
        assert_eq!(candidates(&[DJL_OLD, PIP], &[DJL_OLD], 13, None), [DJL_OLD, PIP]);
        let files = ["app/libcupti.so.12", DJL_OLD, PIP];
        assert_eq!(candidates(&files, &["app/libcudart.so.12"], 13, None), files);
    }

    #[test]
    fn a_configured_path_is_the_only_place() {
        let toolkit = "cuda/extras/CUPTI/lib64/libcupti.so.13";
        assert_eq!(candidates(&[toolkit, PIP], &[], 13, Some("cuda")), [toolkit]);
        assert_eq!(candidates(&[toolkit, PIP], &[], 13, Some(toolkit)), [toolkit]);
        assert!(candidates(&[PIP], &[], 13, Some("missing")).is_empty());
    }
}
