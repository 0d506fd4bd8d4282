use std::cell::OnceCell;
use std::fmt;

use cpp_demangle::{DemangleOptions, ParseOptions, Symbol};
use foldhash::HashMap;
use gpuprof_format::job::TASK_REGION;
use gpuprof_format::record::NameId;
use wildmatch::WildMatch;

const MISSING: &str = "(name not recorded)";
/// In bytes. A name that would be longer stays mangled.
const LONGEST_DEMANGLED: usize = 256 * 1024;

#[derive(Default)]
pub struct Names {
    by_id: HashMap<NameId, Name>,
    preferred: Option<Demangler>,
    pub(crate) has_spark_tasks: bool,
}

pub type Demangler = fn(&str) -> Option<String>;

struct Name {
    text: String,
    demangled: OnceCell<Option<String>>,
}

impl Names {
    pub(super) fn insert(&mut self, id: NameId, text: String) {
        self.has_spark_tasks |= text.starts_with(TASK_REGION);
        self.by_id.insert(id, Name { text, demangled: OnceCell::new() });
    }

    pub fn get(&self, id: NameId) -> &str {
        self.by_id.get(&id).map_or(MISSING, |name| &name.text)
    }

    pub(crate) fn ids_of(&self, texts: &[String]) -> Vec<NameId> {
        self.ids_where(|name| texts.iter().any(|text| text == name)).collect()
    }

    pub(crate) fn ids_where(&self, is_wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = NameId> {
        self.by_id.iter().filter(move |(_, name)| is_wanted(&name.text)).map(|(&id, _)| id)
    }

    /// `*` and `?` are wildcards.
    pub(crate) fn any_matches(&self, pattern: &str) -> bool {
        let pattern = WildMatch::new(pattern);
        self.by_id.values().any(|name| pattern.matches(&name.text))
    }

    /// What it refuses goes to the built-in one.
    pub fn prefer_demangler(&mut self, demangler: Demangler) {
        self.preferred = Some(demangler);
    }

    /// NCCL's kernels, as in `ncclDevKernel_AllReduce_Sum_f32_RING_LL` and `ncclKernel_SendRecv`, mangled or not.
    pub(crate) fn is_communication(&self, id: NameId) -> bool {
        let name = self.get(id);
        name.strip_prefix("_Z")
            .map_or(name, |rest| rest.trim_start_matches(|c: char| c.is_ascii_digit()))
            .starts_with("nccl")
    }

    /// A kernel's name as its source spells it.
    pub fn demangled(&self, id: NameId) -> &str {
        let Some(Name { text, demangled }) = self.by_id.get(&id) else { return MISSING };
        let demangle = || {
            // Without the prefix, a demangler would take a kernel called `f` for the type `float`.
            text.strip_prefix("_Z")?;
            // The preferred one can't be stopped, so the built-in one measures the name first.
            match built_in(text, DemangleOptions::default()) {
                Err(Refusal::TooLong) => None,
                own => self.preferred.and_then(|preferred| preferred(text)).or(own.ok()),
            }
        };
        demangled.get_or_init(demangle).as_ref().unwrap_or(text)
    }
}

/// A name of a few hundred bytes can refer to its own parts until it spells gigabytes.
struct Bounded(String);

impl fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > LONGEST_DEMANGLED { Err(fmt::Error) } else { Ok(()) }
    }
}

pub(super) enum Refusal {
    TooLong,
    NotUnderstood,
}

pub(super) fn built_in(name: &str, options: DemangleOptions) -> Result<String, Refusal> {
    // Template libraries such as CUTLASS nest deeper than the default limits allow.
    let parsing = ParseOptions::default().recursion_limit(256);
    let symbol = Symbol::new_with_options(name, &parsing).map_err(|_| Refusal::NotUnderstood)?;
    let mut spelled = Bounded(String::new());
    match symbol.structured_demangle(&mut spelled, &options.recursion_limit(384)) {
        Ok(()) => Ok(spelled.0),
        Err(_) if spelled.0.len() > LONGEST_DEMANGLED => Err(Refusal::TooLong),
        Err(_) => Err(Refusal::NotUnderstood),
    }
}
