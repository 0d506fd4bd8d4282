//! The export formats. A new one is a variant, its extensions and its arm in `write`.

use std::io::Write;
use std::path::Path;

use clap::ValueEnum;
use gpuprof_analysis::export::{Error, Exported};
use gpuprof_analysis::{chrome, csv, folded, html, perfetto, pprof, read};

use super::Choices;
use crate::subject::Subject;

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// For Perfetto, chrome://tracing and PyTorch's trace tools
    Chrome,
    /// The same trace as Perfetto's protobuf, which is several times smaller
    Perfetto,
    /// The calling-context tree, for pprof
    Pprof,
    /// The same as folded stacks, for flame graph tools
    Folded,
    /// A table, for spreadsheets and data frames
    Csv,
    /// A report in one file, for a browser
    Html,
}

impl Format {
    /// The endings of file names that stand for this format and no other.
    fn extensions(self) -> &'static [&'static str] {
        match self {
            Self::Chrome => &["json"],
            Self::Html => &["html", "htm"],
            Self::Perfetto => &["pftrace", "perfetto-trace", "perfetto"],
            Self::Pprof => &["pprof"],
            Self::Folded => &["folded", "collapsed"],
            Self::Csv => &["csv"],
        }
    }

    /// `out` is buffered. The recording has been narrowed to the filter already.
    pub fn write(
        self,
        choices: &Choices,
        subject: &Subject,
        out: &mut (dyn Write + Send),
        progress: &mut dyn FnMut(u64),
    ) -> Result<Exported, Error> {
        let recording = match (subject, self) {
            (Subject::One(recording), _) => recording,
            (Subject::Merged(merged), Self::Chrome) => return chrome::export_merged(merged, out, progress),
            (Subject::Merged(merged), Self::Perfetto) => return perfetto::export_merged(merged, out, progress),
            (Subject::Merged(merged), Self::Html) => return html::export_merged(merged, out, progress),
            (Subject::Merged(merged), _) => return Err(read::Error::Merged(merged.folder.clone()).into()),
        };
        match self {
            Self::Chrome => chrome::export(recording, out, progress),
            Self::Html => html::export_with(recording, &mut |all| choices.code.annotate(all, recording), out, progress),
            Self::Perfetto => perfetto::export(recording, out, progress),
            Self::Pprof => pprof::export(recording, choices.of_tree(), out, progress),
            Self::Folded => folded::export(recording, choices.of_tree(), out, progress),
            Self::Csv => csv::export(recording, choices.table(), out, progress),
        }
    }

    /// `None` if its extension stands for no format. A name without one gets a Chrome trace.
    pub fn of_file(path: &Path) -> Option<Self> {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let Some((_, extension)) = name.trim_end_matches(".gz").rsplit_once('.') else { return Some(Self::Chrome) };
        Self::value_variants().iter().copied().find(|format| format.extensions().contains(&extension))
    }
}
