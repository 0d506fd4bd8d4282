//! One code object: from a function and an offset to source lines.

use std::path::{Component, Path};
use std::sync::Arc;

use foldhash::HashMap;
use serde::Serialize;

use super::elf::{Elf, Function};
use super::lines::LineTable;

/// The file of a line of PTX, whose text is in the code object.
pub const PTX_FILE: &str = "PTX";
const PTX_SECTION: &str = ".nv_debug_ptx_txt";
const MAX_PTX_SECTIONS: usize = 256;

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub struct SourceLine {
    pub file: Arc<str>,
    pub line: u32,
    /// The file's size when it was compiled, if the compiler says.
    #[serde(skip)]
    pub file_bytes: Option<u64>,
    /// Only PTX comes with its text.
    #[serde(skip)]
    pub text: Option<String>,
}

impl SourceLine {
    /// As in `kernels.cu:12`.
    pub fn short(&self) -> String {
        format!("{}:{}", self.file.rsplit(['/', '\\']).next().unwrap_or_default(), self.line)
    }
}

pub struct CodeObject {
    pub is_cubin: bool,
    functions: HashMap<String, Function>,
    /// The function at the start of each section.
    first: HashMap<u64, String>,
    source: LineTable,
    ptx: LineTable,
    /// By the name of its section.
    ptx_text: HashMap<String, PtxText>,
}

struct PtxText {
    bytes: Vec<u8>,
    starts: Vec<u32>,
}

impl PtxText {
    fn new(bytes: &[u8]) -> Self {
        let ends = (1..=u32::MAX).zip(bytes).filter(|&(_, &byte)| byte == 0).map(|(next, _)| next);
        Self { bytes: bytes.into(), starts: std::iter::once(0).chain(ends).collect() }
    }

    fn line(&self, number: u32) -> Option<String> {
        let start = *self.starts.get(number as usize - 1)? as usize;
        let text: Vec<_> =
            self.bytes[start..].iter().copied().take_while(|&byte| byte != 0).take(super::MAX_TEXT).collect();
        Some(super::source::tidy(&text))
    }
}

impl CodeObject {
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let elf = Elf::parse(bytes).map_err(|error| error.to_string())?;
        let strings = elf.section(".debug_line_str").unwrap_or_default();
        let table = |name| elf.relocated(name).map(|section| LineTable::parse(&section, strings)).unwrap_or_default();
        let (source, ptx) = (table(".debug_line"), table(".nv_debug_line_sass"));
        let (mut ptx_text, mut room) = (HashMap::default(), bytes.len());
        for name in ptx.files.iter().take(MAX_PTX_SECTIONS).map(|file| ptx_section(&file.path)) {
            if let Some(text) = elf.section(name).filter(|text| text.len() <= room && !ptx_text.contains_key(name)) {
                room -= text.len();
                ptx_text.insert(name.to_owned(), PtxText::new(text));
            }
        }
        let functions = elf.functions();
        let first = functions.iter().filter(|(_, function)| function.start == 0);
        let first = first.map(|(name, function)| (function.address, name.clone())).collect();
        Ok(Self { is_cubin: elf.is_cubin, functions, first, source, ptx, ptx_text })
    }

    /// By its mangled name.
    pub fn function(&self, name: &str) -> Option<Function> {
        self.functions.get(name).copied()
    }

    /// The kernel that the compiler put this copy of a function behind.
    pub fn owner(&self, name: &str) -> Option<&str> {
        let function = self.function(name).filter(|function| function.start > 0)?;
        self.first.get(&(function.address - function.start)).map(String::as_str)
    }

    pub fn has_lines(&self) -> bool {
        !(self.source.is_empty() && self.ptx.is_empty())
    }

    /// Why some lines may be missing.
    pub fn damage(&self) -> Option<&str> {
        self.source.damage.as_deref()
    }

    /// The instruction's line, and then each line that it was inlined at. Without those, its line of PTX.
    pub fn lines(&self, function: &str, offset: u64) -> Vec<SourceLine> {
        let function = self.function(function).filter(|function| offset < function.size);
        let Some(address) = function.and_then(|function| function.address.checked_add(offset)) else {
            return Vec::new();
        };
        let source = self.source.at(address).filter(|(file, _)| !file.path.is_empty());
        let mut lines: Vec<_> = source
            .map(|(file, line)| SourceLine { file: file.path.clone(), line, file_bytes: file.bytes, text: None })
            .collect();
        if lines.is_empty() {
            lines.extend(self.ptx.at(address).take(1).map(|(file, line)| {
                let text = self.ptx_text.get(ptx_section(&file.path)).and_then(|text| text.line(line));
                SourceLine { file: PTX_FILE.into(), line, file_bytes: None, text }
            }));
        }
        lines
    }
}

/// Only linked code has several, and names them.
fn ptx_section(file: &str) -> &str {
    if file.is_empty() { PTX_SECTION } else { file }
}

/// The place in [`CodeObject::lines`] of the innermost line that is not in another project's header.
pub fn users_line(lines: &[SourceLine]) -> Option<usize> {
    let outermost = lines.last()?;
    lines.iter().position(|line| !is_foreign_header(Path::new(&*line.file), Path::new(&*outermost.file)))
}

/// `/usr/local/cuda/include/x.h` is foreign to `/app/src/k.cu`, and `/app/include/x.h` is not.
fn is_foreign_header(file: &Path, kernel_file: &Path) -> bool {
    let includes = file.ancestors().find(|folder| folder.file_name().is_some_and(|name| name == "include"));
    let Some(project) = includes.and_then(Path::parent).filter(|_| file != kernel_file) else { return false };
    let is_system = project.components().all(|part| part == Component::RootDir || part.as_os_str() == "usr");
    (is_system && project.has_root()) || !kernel_file.starts_with(project)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(files: &[&str]) -> Option<usize> {
        let line = |&file: &&str| SourceLine { file: file.into(), line: 1, file_bytes: None, text: None };
        users_line(&files.iter().map(line).collect::<Vec<_>>())
    }

    #[test]
    fn time_in_another_projects_header_goes_to_the_line_that_called_it() {
        let toolkit = "/usr/local/cuda/include/cuda_fp16.hpp";
        assert_eq!(chosen(&[toolkit, "/app/include/math.cuh", "/app/src/k.cu"]), Some(1));
        assert_eq!(chosen(&["/usr/include/cuda_fp16.hpp", "/usr/src/app/k.cu"]), Some(1));
        assert_eq!(chosen(&["include/math.cuh", "k.cu"]), Some(0));
        assert_eq!(chosen(&[toolkit, "/usr/include/cub/scan.cuh"]), Some(1));
        assert_eq!(chosen(&[]), None);
    }
}
