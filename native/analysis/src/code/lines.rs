//! DWARF line tables, with NVIDIA's extension for inlined calls.

use std::ffi::CStr;
use std::sync::Arc;

use gimli::{
    AttributeValue, DebugLine, DebugLineOffset, DwLne, EndianSlice, IncompleteLineProgram, LineInstruction,
    LineProgramHeader, LineRow, LittleEndian, Reader,
};

type Bytes<'a> = EndianSlice<'a, LittleEndian>;

/// Its first operand is the row of the call, counted from one in its sequence, or zero for no call.
const INLINED_CALL: DwLne = DwLne(0x90);
const NONE: u32 = u32::MAX;

const MAX_ROWS: usize = 8 << 20;
const MAX_FILES: usize = 1 << 14;
const MAX_PATH: usize = 4096;
const MAX_INLINING: usize = 64;

pub struct File {
    pub path: Arc<str>,
    /// When it was compiled, if the compiler says.
    pub bytes: Option<u64>,
}

#[derive(Clone, Copy)]
struct Row {
    address: u64,
    file: u32,
    /// Zero for no line, as past the end of a function.
    line: u32,
    caller: u32,
}

#[derive(Default)]
pub struct LineTable {
    pub files: Vec<File>,
    rows: Vec<Row>,
    by_address: Vec<u32>,
    /// Why a part was not read.
    pub damage: Option<String>,
}

impl LineTable {
    /// Keeps what comes before any damage. From DWARF 5 on, paths may lie in a section of `strings`.
    pub fn parse(section: &[u8], strings: &[u8]) -> Self {
        let mut table = Self::default();
        table.damage = table.add_units(section, strings).err();
        table.by_address = (0..table.rows.len() as u32).collect();
        // Stable, because the last row of an address is the one that counts.
        table.by_address.sort_by_key(|&row| table.rows[row as usize].address);
        table
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Innermost first, and then each line that it was inlined at.
    pub fn at(&self, address: u64) -> impl Iterator<Item = (&File, u32)> {
        let before = self.by_address.partition_point(|&row| self.rows[row as usize].address <= address);
        let last = before.checked_sub(1).map(|place| self.rows[self.by_address[place] as usize]);
        std::iter::successors(last, |row| self.rows.get(row.caller as usize).copied())
            .take(MAX_INLINING)
            .filter(|row| row.line > 0)
            .filter_map(|row| Some((self.files.get(row.file as usize)?, row.line)))
    }

    fn add_units(&mut self, section: &[u8], strings: &[u8]) -> Result<(), String> {
        let mut offset = 0;
        while offset < section.len() {
            let program = DebugLine::new(section, LittleEndian).program(DebugLineOffset(offset), 8, None, None);
            let program = program.map_err(|error| error.to_string())?;
            offset += program.header().unit_length() + usize::from(program.header().format().initial_length_size());
            self.add_unit(program, strings)?;
        }
        Ok(())
    }

    fn add_unit(&mut self, mut program: IncompleteLineProgram<Bytes<'_>>, strings: &[u8]) -> Result<(), String> {
        let (first_file, files) = (self.files.len(), program.header().file_names().len() + 1);
        if first_file + files > MAX_FILES {
            return Err(format!("it names more than {MAX_FILES} files"));
        }
        self.files.extend((0..files as u64).map(|index| file(program.header(), index, strings)));

        let whole = self.rows.len();
        let result = self.add_rows(&mut program, first_file..first_file + files);
        // A sequence with no end would lend its last line to all that lies behind it.
        let ended = self.rows[whole..].iter().rposition(|row| row.line == 0).map_or(whole, |last| whole + last + 1);
        self.rows.truncate(ended);
        result
    }

    fn add_rows(
        &mut self,
        program: &mut IncompleteLineProgram<Bytes<'_>>,
        files: std::ops::Range<usize>,
    ) -> Result<(), String> {
        let mut instructions = program.header().instructions();
        let mut state = LineRow::new(program.header());
        let (mut sequence, mut caller) = (self.rows.len(), NONE);
        while let Some(instruction) = instructions.next_instruction(program.header()).map_err(|e| e.to_string())? {
            if let LineInstruction::UnknownExtended(INLINED_CALL, mut operands) = instruction {
                let call = operands
                    .read_uleb128()
                    .ok()
                    .and_then(|number| (sequence..self.rows.len()).nth((number as usize).checked_sub(1)?));
                caller = call.map_or(NONE, |row| row as u32);
            }
            if !state.execute(instruction, program).map_err(|error| error.to_string())? {
                continue;
            }
            if self.rows.len() == MAX_ROWS {
                return Err(format!("it has more than {MAX_ROWS} rows"));
            }
            let file = files.clone().nth(state.file_index() as usize).map_or(NONE, |file| file as u32);
            let line = state.line().and_then(|line| line.get().try_into().ok()).unwrap_or(0);
            if state.end_sequence() {
                // One byte early, so that it can't hide the first row of a function that follows at once.
                self.rows.push(Row { address: state.address().saturating_sub(1), file, line: 0, caller: NONE });
                (sequence, caller) = (self.rows.len(), NONE);
            } else {
                self.rows.push(Row { address: state.address(), file, line, caller });
            }
            state.reset(program.header());
        }
        Ok(())
    }
}

fn file(header: &LineProgramHeader<Bytes<'_>>, index: u64, strings: &[u8]) -> File {
    let text = |value: Option<AttributeValue<Bytes<'_>>>| match value {
        Some(AttributeValue::String(bytes)) if bytes.len() <= MAX_PATH => bytes.to_string_lossy().into_owned(),
        Some(AttributeValue::DebugLineStrRef(offset)) => {
            let rest = strings.get(offset.0..).unwrap_or_default();
            let path = CStr::from_bytes_until_nul(&rest[..rest.len().min(MAX_PATH)]);
            path.unwrap_or_default().to_string_lossy().into()
        }
        _ => String::new(),
    };
    let entry = header.file(index);
    let name = text(entry.map(|entry| entry.path_name()));
    let folder = text(entry.and_then(|entry| entry.directory(header)));
    // From DWARF 5 on, the first folder is the compiler's own, and the others may be relative to it.
    let is_in_another = header.version() >= 5 && entry.is_some_and(|entry| entry.directory_index() > 0);
    let base = text(header.directory(0).filter(|_| is_in_another));
    let path = std::path::Path::new(&base).join(folder).join(name).to_string_lossy().into();
    File { path, bytes: entry.map(|entry| entry.size()).filter(|&size| size > 0) }
}
