//! What the terminal and the HTML page both say under a kernel's tables.

use gpuprof_format::inspection::metric;

use crate::kernel::Profile;
use crate::report::units::count;

impl Profile {
    /// As in `7 for exact samples, 1 for instructions`.
    pub(crate) fn ways(&self) -> Option<String> {
        let way = |(way, &launches): (&&str, &u64)| format!("{} for {}", count(launches), way.replace('_', " "));
        (!self.inspected.is_empty()).then(|| Vec::from_iter(self.inspected.iter().map(way)).join(", "))
    }

    /// Of the regions and the Java lines.
    pub(crate) fn about_shares(&self) -> Option<&'static str> {
        (self.untimed_launches() > 0).then_some(match self.estimated_gpu_ns {
            0 => "The shares are of the launches, because none has a time.",
            _ => "The shares are of the GPU time, which is estimated for the launches that have none.",
        })
    }

    pub(crate) fn about_counters(&self) -> Vec<String> {
        if self.counters.is_empty() {
            return Vec::new();
        }
        let launches = self.launches_per_reading;
        let measured = self.configurations.iter().filter(|row| !row.counters.is_empty()).count();
        let times_differ = self.counters.iter().any(|row| row.name == metric::DURATION_NS && row.min != row.max);
        let sentences = [
            (measured > 1).then(|| format!("They are over {measured} configurations; --json has each one's own.")),
            times_differ.then(|| "A mean percentage is weighted by the launches' times.".into()),
            (launches > 1).then(|| {
                format!(
                    "A reading is put together from {launches} launches with the same grid, and is right only if they \
                     do the same work.{}",
                    if self.can_replay { " replay=on takes it from one." } else { "" }
                )
            }),
            (self.inspected.contains_key("replay"))
                .then(|| "Taken by replay: passes after the first may find their data in the caches.".into()),
        ];
        sentences.into_iter().flatten().collect()
    }
}
