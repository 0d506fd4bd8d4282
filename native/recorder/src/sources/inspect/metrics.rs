//! What the modes that read hardware counters share: the user's list resolved for a device.

use gpuprof_counters::sets::Set;
use gpuprof_counters::{Counters, Selection};
use gpuprof_format::inspection::{Metric, Reading};
use gpuprof_format::journal::Entry;
use gpuprof_format::record::{NO_NAME, NameId};
use gpuprof_metrics::Constant;

use super::notice_once;
use crate::session::Session;
use crate::store::Owner;

pub struct Metrics {
    selection: Selection,
    /// Of the selection's outputs.
    names: Vec<NameId>,
    constants: Vec<(Constant, f64)>,
}

impl Metrics {
    /// Describes the metrics in the journal, and tells the user what the device lacks.
    pub fn resolve(
        session: &Session,
        catalog: &impl Counters,
        constants: Vec<(Constant, f64)>,
        list: &[String],
        sets: &[Set],
    ) -> Self {
        let selection = Selection::resolve(catalog, list, sets, &session.options.inspection.derived);
        selection.problems.iter().for_each(|problem| notice_once(session, problem.clone()));
        let mut names = Vec::new();
        for output in selection.outputs.iter().cloned() {
            let name = session.intern(&output.name, Owner::Gpu);
            let (unit, description, expression) = (output.unit, output.description, output.expression);
            session.note(Entry::Metric(Metric { name, unit, description, expression }));
            names.push(name);
        }
        Self { selection, names, constants }
    }

    /// What to collect. It is empty if the device has nothing of the list.
    pub fn counters(&self) -> &[String] {
        &self.selection.counters
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    /// From a value for each of the counters.
    pub fn readings(&self, counted: &[f64]) -> impl Iterator<Item = (NameId, Reading)> {
        let constant =
            |wanted| self.constants.iter().find(|(constant, _)| *constant == wanted).map(|&(_, value)| value);
        let readings = self.selection.evaluate(counted, constant).into_iter().map(Reading::new);
        self.names.iter().copied().zip(readings).filter(|&(name, _)| name != NO_NAME)
    }
}
