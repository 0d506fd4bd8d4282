use std::cell::OnceCell;

use foldhash::HashMap;
use gpuprof_format::record::NameId;
use wildmatch::WildMatch;

const MISSING: &str = "(name not recorded)";

#[derive(Default)]
pub struct Names {
    by_id: HashMap<NameId, Name>,
    preferred: Option<Demangler>,
}

pub type Demangler = fn(&str) -> Option<String>;

struct Name {
    text: String,
    demangled: OnceCell<Option<String>>,
}

impl Names {
    pub(super) fn insert(&mut self, id: NameId, text: String) {
        self.by_id.insert(id, Name { text, demangled: OnceCell::new() });
    }

    pub fn get(&self, id: NameId) -> &str {
        self.by_id.get(&id).map_or(MISSING, |name| &name.text)
    }

    pub(crate) fn ids_of(&self, texts: &[String]) -> Vec<NameId> {
        self.by_id.iter().filter(|(_, name)| texts.contains(&name.text)).map(|(&id, _)| id).collect()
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

    /// A kernel's name as its source spells it.
    pub fn demangled(&self, id: NameId) -> &str {
        let Some(Name { text, demangled }) = self.by_id.get(&id) else { return MISSING };
        let demangle = || {
            // Without the prefix, a demangler would take a kernel called `f` for the type `float`.
            text.strip_prefix("_Z")?;
            self.preferred.and_then(|preferred| preferred(text)).or_else(|| built_in(text))
        };
        demangled.get_or_init(demangle).as_ref().unwrap_or(text)
    }
}

fn built_in(name: &str) -> Option<String> {
    // Template libraries such as CUTLASS nest deeper than the default limits allow.
    let parsing = cpp_demangle::ParseOptions::default().recursion_limit(256);
    let printing = cpp_demangle::DemangleOptions::default().recursion_limit(384);
    cpp_demangle::Symbol::new_with_options(name, &parsing).ok()?.demangle_with_options(&printing).ok()
}
