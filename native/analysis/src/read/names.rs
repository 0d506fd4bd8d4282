use std::cell::OnceCell;

use foldhash::HashMap;
use gpuprof_format::record::NameId;

const MISSING: &str = "(name not recorded)";

#[derive(Default)]
pub struct Names(HashMap<NameId, Name>);

struct Name {
    text: String,
    demangled: OnceCell<Option<String>>,
}

impl Names {
    pub(super) fn insert(&mut self, id: NameId, text: String) {
        self.0.insert(id, Name { text, demangled: OnceCell::new() });
    }

    pub fn get(&self, id: NameId) -> &str {
        self.0.get(&id).map_or(MISSING, |name| &name.text)
    }

    /// A kernel's name as its source spells it.
    pub fn demangled(&self, id: NameId) -> &str {
        self.0
            .get(&id)
            .map_or(MISSING, |name| name.demangled.get_or_init(|| demangle(&name.text)).as_ref().unwrap_or(&name.text))
    }
}

fn demangle(name: &str) -> Option<String> {
    // Without the prefix, the demangler would take a kernel called `f` for the type `float`.
    name.strip_prefix("_Z")?;
    // Template libraries such as CUTLASS nest deeper than the default limits allow.
    let parsing = cpp_demangle::ParseOptions::default().recursion_limit(256);
    let printing = cpp_demangle::DemangleOptions::default().recursion_limit(384);
    cpp_demangle::Symbol::new_with_options(name, &parsing).ok()?.demangle_with_options(&printing).ok()
}
