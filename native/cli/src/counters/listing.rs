//! What answers the user's words.

use gpuprof_counters::{Counter, Counters, Output, Selection};
use gpuprof_metrics::Constant;
use gpuprof_options::POWER_SET;
use serde_json::{Value, json};

use super::hardware::Hardware;
use crate::Failure;

/// The one set that the chip's counters have no part in.
const POWER: &str = "Power, clocks, temperature and throttling, from NVML";

/// A set, or a list of names.
pub struct Bundle {
    pub name: String,
    pub description: &'static str,
    pub passes: usize,
    pub selection: Selection,
}

#[derive(Default)]
pub struct Listing {
    pub chip: String,
    /// The agent's option that takes these names.
    pub option: &'static str,
    /// Whether the words were names, and not a search.
    pub is_exact: bool,
    pub sets: Vec<Bundle>,
    pub metrics: Vec<Output>,
    pub constants: Vec<Constant>,
    pub counters: Vec<Counter>,
    pub counters_not_shown: usize,
}

impl Listing {
    pub fn of<H: Hardware>(
        hardware: &H,
        is_device_wide: bool,
        words: &[String],
        lists_all: bool,
    ) -> Result<Self, Failure> {
        let (catalog, sets) = (hardware.catalog(), hardware.sets(is_device_wide));
        let option = if is_device_wide { "device_counters" } else { "counters" };
        let mut listing = Self { chip: catalog.chip_name().into(), option, ..Self::default() };
        if let [word] = words {
            let mut list: Vec<String> = match word.as_str() {
                "on" => sets.iter().map(|set| set.name.into()).collect(),
                names => names.split('+').filter(|name| !name.is_empty()).map(String::from).collect(),
            };
            list.retain(|name| !(is_device_wide && name == POWER_SET));
            let selection = Selection::resolve(catalog, &list, sets, &[]);
            if !selection.outputs.is_empty() {
                let description = sets.iter().find(|set| set.name == word).map_or("", |set| set.description);
                let mut bundle = Bundle::new(hardware, word, description, selection)?;
                if is_device_wide && bundle.passes > 1 {
                    bundle.selection.problems.push(hardware.misfit(&list));
                }
                listing.sets.push(bundle);
                listing.counters = hardware.forms_of(word).iter().filter_map(|name| catalog.find(name)).collect();
                listing.counters.retain(|_| list.len() == 1);
                return Ok(Self { is_exact: true, ..listing });
            }
        }

        let wanted: Vec<String> =
            words.iter().flat_map(|words| words.split_whitespace()).map(str::to_lowercase).collect();
        let matches = |name: &str, description: &str| {
            let text = format!("{name} {description}").to_lowercase();
            wanted.iter().all(|word| text.contains(word))
        };
        let resolve = |names: Vec<String>| Selection::resolve(catalog, &names, sets, &[]);
        for set in sets.iter().filter(|set| matches(set.name, set.description)) {
            listing.sets.push(Bundle::new(hardware, set.name, set.description, resolve(vec![set.name.into()]))?);
        }
        if is_device_wide && H::HAS_POWER && matches(POWER_SET, POWER) {
            let selection = resolve(Vec::new());
            listing.sets.push(Bundle { name: POWER_SET.into(), description: POWER, passes: 0, selection });
        }
        listing.metrics = resolve(sets.iter().map(|set| set.name.into()).collect()).outputs;
        listing.metrics.retain(|metric| matches(&metric.name, &metric.description));
        listing.constants = hardware.constants().into_iter().filter(|it| matches(it.name(), it.meaning())).collect();
        if wanted.is_empty() && !lists_all {
            listing.counters_not_shown = hardware.names().len();
        } else {
            let counters = hardware.names().into_iter().filter_map(|base| catalog.find(base));
            listing.counters = counters.filter(|counter| matches(&counter.name, &counter.description)).collect();
        }

        if listing.sets.len() + listing.metrics.len() + listing.constants.len() + listing.counters.len() == 0 {
            let nearest = catalog.nearest(&words.join("_")).filter(|_| words.iter().any(|word| word.contains('_')));
            let fix = nearest.map_or("try fewer or shorter words".into(), |name| format!("the nearest is {name}"));
            return Err(Failure::NoMatch(format!(
                "{} has nothing that matches {:?}; {fix}",
                listing.chip,
                words.join(" ")
            )));
        }
        Ok(listing)
    }

    pub fn as_json(&self) -> Value {
        let metric = |it: &Output| json!({ "name": it.name, "unit": it.unit, "description": it.description, "expression": it.expression });
        let set = |it: &Bundle| {
            json!({
                "name": it.name,
                "description": it.description,
                "passes": it.passes,
                "metrics": it.selection.outputs.iter().map(metric).collect::<Value>(),
                "counters": it.selection.counters,
                "problems": it.selection.problems,
            })
        };
        let constant = |it: &Constant| json!({ "name": it.name(), "description": it.meaning() });
        let counter = |it: &Counter| json!({ "name": it.name, "unit": it.unit, "description": it.description });
        json!({
            "chip": self.chip,
            "sets": self.sets.iter().map(set).collect::<Value>(),
            "metrics": self.metrics.iter().map(metric).collect::<Value>(),
            "constants": self.constants.iter().map(constant).collect::<Value>(),
            "counters": self.counters.iter().map(counter).collect::<Value>(),
        })
    }
}

impl Bundle {
    fn new(
        hardware: &impl Hardware,
        name: &str,
        description: &'static str,
        mut selection: Selection,
    ) -> Result<Self, Failure> {
        let (passes, refused) = hardware.passes(&selection.counters)?;
        let refusal =
            |&place: &usize| format!("{} refuses {}", hardware.catalog().chip_name(), selection.counters[place]);
        selection.problems.extend(refused.iter().map(refusal).collect::<Vec<_>>());
        Ok(Self { name: name.into(), description, passes, selection })
    }
}
