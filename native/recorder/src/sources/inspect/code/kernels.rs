//! The functions in a code object's symbol table.

use std::ops::Range;

use foldhash::HashSet;
use object::read::elf::{ElfFile64, ElfSymbol64};
use object::{Endianness, Object, ObjectSymbol, SymbolKind};

/// In a cubin, set in `st_other` for a function that the host can launch.
const ENTRY: u8 = 0x10;
/// In AMD's code, such a function has a descriptor of its name and this.
const DESCRIPTOR: &str = ".kd";

/// A stripped file has only the symbols that its loader needs.
fn symbols<'a, 'f>(file: &'f ElfFile64<'a, Endianness>) -> impl Iterator<Item = ElfSymbol64<'a, 'f, Endianness>> {
    let all = if file.symbol_table().is_some() { file.symbols() } else { file.dynamic_symbols() };
    all.filter(|symbol| !symbol.is_undefined())
}

/// Each function's name, and whether it is a kernel. Nothing if the code is no ELF file.
pub fn functions(code: &[u8]) -> Vec<(&str, bool)> {
    let Ok(file) = ElfFile64::<Endianness>::parse(code) else { return Vec::new() };
    let described: HashSet<_> = symbols(&file).filter_map(|it| it.name().ok()?.strip_suffix(DESCRIPTOR)).collect();
    let functions = symbols(&file).filter(|symbol| symbol.kind() == SymbolKind::Text);
    let named = functions.filter_map(|symbol| Some((symbol.name().ok()?, symbol.elf_symbol().st_other.0)));
    named.map(|(name, other)| (name, other & ENTRY != 0 || described.contains(name))).collect()
}

/// Each function's addresses and name, in order, for code that is linked as a shared library is.
pub fn function_ranges(code: &[u8]) -> Vec<(Range<u64>, Box<str>)> {
    let Ok(file) = ElfFile64::<Endianness>::parse(code) else { return Vec::new() };
    let functions = symbols(&file).filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.size() > 0);
    let mut ranges: Vec<(Range<u64>, Box<str>)> = functions
        .filter_map(|it| Some((it.address()..it.address().checked_add(it.size())?, it.name().ok()?.into())))
        .collect();
    ranges.sort_by_key(|(range, _)| range.start);
    ranges
}
