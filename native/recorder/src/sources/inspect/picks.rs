//! Which launches the user has picked: by kernel, region and number.

use foldhash::HashMap;
use gpuprof_format::journal::Entry;
use gpuprof_format::record::NameId;
use parking_lot::Mutex;
use wildmatch::WildMatch;

use crate::session::Session;
use crate::thread;

/// A collective waits for its peers' kernels, so running it alone can hang. It is picked only if a pattern spells this.
const COLLECTIVES: &str = "nccl";

static PICKS: Mutex<Option<Picks>> = Mutex::new(None);

/// Both tables are bounded by the table of names.
#[derive(Default)]
struct Picks {
    /// How often each picked kernel was launched in the picked regions.
    kernels: HashMap<NameId, Option<u64>>,
    regions: HashMap<NameId, bool>,
    any_kernel: bool,
    any_in_region: bool,
    any_launch: bool,
}

/// On the launching thread.
pub fn takes(session: &Session, kernel: NameId) -> bool {
    let options = &session.options.inspection;
    let mut picks = PICKS.lock();
    let picks = picks.get_or_insert_default();
    let is_picked = || matches_kernel(&options.kernels, &session.names.text(kernel).unwrap_or_default()).then_some(0);
    let Some(count) = picks.kernels.entry(kernel).or_insert_with(is_picked) else { return false };
    picks.any_kernel = true;
    let is_region_picked = |region| {
        *picks.regions.entry(region).or_insert_with(|| {
            let name = session.names.text(region).unwrap_or_default();
            options.regions.iter().any(|pattern| WildMatch::new(pattern).matches(&name))
        })
    };
    if !options.regions.is_empty() && thread::with(|it| it.region_names().any(is_region_picked)) != Some(true) {
        return false;
    }
    *count += 1;
    let takes = options.launches.is_empty() || options.launches.iter().any(|range| range.contains(count));
    (picks.any_in_region, picks.any_launch) = (true, picks.any_launch || takes);
    takes
}

/// At the end: why nothing was picked, if so.
pub fn tell_of_miss(session: &Session) {
    if let Some(miss) = miss(session).filter(|_| session.options.inspection.picks_launches()) {
        session.note(Entry::Notice(miss));
    }
}

fn miss(session: &Session) -> Option<String> {
    let setting = |key: &str| format!("{key}={}", session.options.settings.get(key).map_or("", String::as_str));
    let cause = match PICKS.lock().as_ref() {
        Some(Picks { any_launch: true, .. }) => return None,
        None => "the program launched no kernel outside a graph; pc=continuous also sees into graphs".into(),
        Some(Picks { any_kernel: false, .. }) if session.options.inspection.kernels.is_empty() => {
            format!("collectives are left out unless kernels= spells {COLLECTIVES}")
        }
        Some(Picks { any_kernel: false, .. }) => {
            format!("no kernel matches {}; the report lists the kernels' names", setting("kernels"))
        }
        Some(Picks { any_in_region: false, .. }) => {
            format!("{} was not open on a thread that launched such a kernel; name another", setting("kernels_in"))
        }
        Some(_) => format!("no kernel reached {}; give lower numbers", setting("launches")),
    };
    Some(format!("no launch was picked: {cause}"))
}

fn matches_kernel(patterns: &[String], linked: &str) -> bool {
    let demangled = demangle(linked);
    let names = [linked, demangled.as_deref().unwrap_or(linked)];
    let is_collective = names[1].trim_start_matches("void ").starts_with(COLLECTIVES);
    let matches = |pattern: &String| {
        let wildcard = WildMatch::new(&format!("*{pattern}*"));
        names.iter().any(|name| wildcard.matches(name)) && (!is_collective || pattern.contains(COLLECTIVES))
    };
    if patterns.is_empty() { !is_collective } else { patterns.iter().any(matches) }
}

/// Short enough for a notice.
pub fn readable_name(linked: &str) -> String {
    gpuprof_format::text::prefix(demangle(linked).as_deref().unwrap_or(linked), 120).into()
}

/// With the default limit on recursion, since this is the program's stack.
fn demangle(linked: &str) -> Option<String> {
    linked.strip_prefix("_Z")?;
    let mut name = BoundedName(String::new());
    cpp_demangle::Symbol::new(linked).ok()?.structured_demangle(&mut name, &Default::default()).ok()?;
    Some(name.0)
}

/// A short name can refer to its own parts until it spells gigabytes. Such a kernel is known only as linked.
struct BoundedName(String);

impl std::fmt::Write for BoundedName {
    fn write_str(&mut self, part: &str) -> std::fmt::Result {
        const MOST_BYTES: usize = 256 * 1024;
        (self.0.len() < MOST_BYTES).then(|| self.0.push_str(part)).ok_or(std::fmt::Error)
    }
}

#[cfg(test)]
mod tests {
    use super::matches_kernel;

    fn matches(patterns: &[&str], linked: &str) -> bool {
        matches_kernel(&patterns.iter().map(|pattern| pattern.to_string()).collect::<Vec<_>>(), linked)
    }

    #[test]
    fn a_name_that_would_demangle_to_gigabytes_is_matched_as_linked() {
        let doublings: String = ('1'..='9').chain('A'..='V').map(|at| format!("S0_IS{at}_S{at}_E")).collect();
        let linked = format!("_Z1f1A1BIS_S_E{doublings}");
        assert!(matches(&["1f1A"], &linked) && !matches(&["B<A"], &linked));
        assert!(matches(&["B<A"], "_Z1f1A1BIS_S_E"));
    }

    #[test]
    fn a_pattern_is_a_part_of_the_linked_or_the_source_name() {
        let linked = "_ZN4acme5scaleIfEEvPT_i";
        assert!(["acme::scale<float>", "5scale", "ac?e*float"].iter().all(|pattern| matches(&["x", pattern], linked)));
        assert!(!matches(&["scale<double>"], linked));
    }

    #[test]
    fn a_collective_is_picked_only_by_name() {
        let linked = "_Z31ncclDevKernel_AllReduce_Sum_f32Pv";
        assert!(!matches(&[], linked) && !matches(&["*"], linked) && !matches(&["Reduce"], linked));
        assert!(matches(&["nccl*Reduce"], linked) && matches(&[], "reduce"));
    }
}
