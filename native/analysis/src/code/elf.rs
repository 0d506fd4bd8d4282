//! The parts of an ELF file that say where functions and their lines are.

use foldhash::HashMap;
use object::elf::{EM_CUDA, ET_DYN, FileHeader64, SHT_DYNSYM, SHT_SYMTAB, STT_FUNC};
use object::read::elf::{FileHeader, Rel, Rela, SectionHeader, SectionTable, Sym, SymbolTable};
use object::{LittleEndian as Little, SymbolIndex};

type Header = FileHeader64<Little>;

#[derive(Debug, Clone, Copy)]
pub struct Function {
    /// Its index in the symbol table, by which a disassembler is told to read only this one.
    pub symbol: usize,
    /// From the start of its section. Not zero for a function that was copied in behind its caller.
    pub start: u64,
    pub size: u64,
    pub(super) address: u64,
}

pub struct Elf<'a> {
    bytes: &'a [u8],
    sections: SectionTable<'a, Header>,
    symbols: SymbolTable<'a, Header>,
    /// Whether its symbols and line tables have addresses in one space, as a shared library's do.
    is_shared: bool,
    pub is_cubin: bool,
}

impl<'a> Elf<'a> {
    pub fn parse(bytes: &'a [u8]) -> object::Result<Self> {
        let header = Header::parse(bytes)?;
        let sections = header.sections(header.endian()?, bytes)?;
        let mut symbols = sections.symbols(Little, bytes, SHT_SYMTAB)?;
        if symbols.is_empty() {
            symbols = sections.symbols(Little, bytes, SHT_DYNSYM)?;
        }
        Ok(Self {
            bytes,
            sections,
            symbols,
            is_shared: header.e_type(Little) == ET_DYN,
            is_cubin: header.e_machine(Little) == EM_CUDA,
        })
    }

    /// In a cubin each kernel has a section of its own and all start at zero, so the section's number keeps them apart.
    fn address(&self, index: SymbolIndex) -> Option<u64> {
        let symbol = self.symbols.symbol(index).ok()?;
        let section = self.symbols.symbol_section(Little, symbol, index).ok()??;
        (if self.is_shared { 0 } else { (section.0 as u64) << 32 }).checked_add(symbol.st_value(Little))
    }

    pub fn functions(&self) -> HashMap<String, Function> {
        // Symbols can share the bytes of one long name.
        let mut room = self.bytes.len();
        let mut functions = HashMap::default();
        for (index, symbol) in self.symbols.enumerate().filter(|(_, symbol)| symbol.st_type() == STT_FUNC) {
            let Ok(name) = self.symbols.symbol_name(Little, symbol) else { break };
            let Some(left) = room.checked_sub(name.len()) else { break };
            room = left;
            let Some(address) = self.address(index) else { continue };
            let (start, size) = (symbol.st_value(Little), symbol.st_size(Little));
            functions.insert(String::from_utf8_lossy(name).into(), Function { symbol: index.0, start, size, address });
        }
        functions
    }

    pub fn section(&self, name: &str) -> Option<&'a [u8]> {
        self.sections.section_by_name(Little, name.as_bytes())?.1.data(Little, self.bytes).ok()
    }

    /// A line table with each function's [`Function::address`] filled in.
    pub fn relocated(&self, name: &str) -> Option<Vec<u8>> {
        let (index, section) = self.sections.section_by_name(Little, name.as_bytes())?;
        let mut data = section.data(Little, self.bytes).ok()?.to_vec();
        // A section has at most one table of each kind.
        let tables = || self.sections.iter().filter(|table| table.info_link(Little) == index);
        for entry in tables().find_map(|table| table.rel(Little, self.bytes).ok()?).map_or(&[][..], |found| found.0) {
            self.relocate(&mut data, entry.r_offset(Little), entry.symbol(Little), None);
        }
        for entry in tables().find_map(|table| table.rela(Little, self.bytes).ok()?).map_or(&[][..], |found| found.0) {
            let addend = Some(entry.r_addend(Little) as u64);
            self.relocate(&mut data, entry.r_offset(Little), entry.symbol(Little, false), addend);
        }
        Some(data)
    }

    /// Relocation types differ by vendor and release, so an address is known by the opcode before it.
    fn relocate(&self, data: &mut [u8], offset: u64, symbol: Option<SymbolIndex>, addend: Option<u64>) -> Option<()> {
        const SET_ADDRESS: [u8; 3] = [0, 9, gimli::DW_LNE_set_address.0];
        let (before, after) = data.split_at_mut_checked(usize::try_from(offset).ok()?)?;
        let place = after.first_chunk_mut().filter(|_| before.ends_with(&SET_ADDRESS))?;
        *place = self.address(symbol?)?.wrapping_add(addend.unwrap_or(u64::from_le_bytes(*place))).to_le_bytes();
        Some(())
    }
}
