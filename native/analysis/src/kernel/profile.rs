//! Turns what was gathered into profiles.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use gpuprof_format::inspection::code_file;
use gpuprof_format::inspection::feature;
use gpuprof_format::record::NameId;

use super::counters::Means;
use super::diagnosis::Facts;
use super::gather::{Gatherer, Group, Kernel, MAX_CONFIGURATIONS, MAX_KERNELS, MAX_ROWS, Shape, Timed, options_given};
use super::launchers::{self, ByStack};
use super::places::Places;
use super::{Configuration, Profile, Profiles, Roofline, Samples, Times, Verdict, sum};
use crate::code::{CodeObjects, NoText, Sources};
use crate::read::{Journal, Recording};
use crate::report::Distribution;
use crate::report::units::{count, counted};

impl Gatherer {
    pub fn finish(mut self, recording: &Recording) -> Profiles {
        let (journal, code) = (&recording.journal, CodeObjects::new(recording));
        self.give_callees_to_their_kernels(journal, &code);
        let (mut stacks, mut places) = (launchers::stacks_by_kernel(&self.stacks), Places::new(journal, &code));
        let (mut kernels, options) = (Vec::new(), options_given(journal).join(","));
        for (&id, kernel) in &self.kernels {
            if !self.keeps_all && kernel.inspected.is_empty() && kernel.sampled.by_reason.is_empty() {
                continue;
            }
            let mut profile = profile(id, kernel, stacks.remove(&id).unwrap_or_default(), journal, &mut places);
            profile.java_lines_estimated = self.stacks.is_sampled() && !profile.java_lines.is_empty();
            profile.notes.extend(notes(&profile, kernel, &code));
            if !profile.is_inspected() && !options.is_empty() {
                profile.notes.push(format!(
                    "The program ran with {options}. So this kernel was not picked, ran too briefly for a sample, or \
                     a notice says what failed."
                ));
            }
            if self.room.refused > 0 {
                let (refused, kernels, rows) = (self.room.refused, MAX_KERNELS as u64, MAX_ROWS as u64);
                let [refused, kernels, rows] = [refused, kernels, rows].map(count);
                profile.notes.push(format!(
                    "The recording has more than {kernels} kernels or {rows} rows, so {refused} entries are missing \
                     from the tables. Record fewer kernels, or a shorter stretch."
                ));
            }
            kernels.push(profile);
        }
        kernels.retain(|kernel| self.keeps_all || kernel.is_inspected());
        kernels.sort_by_cached_key(|row| {
            (Reverse((row.is_inspected(), row.estimated_gpu_ns, row.launches)), row.mangled.clone())
        });
        Profiles { kernels, code_objects: code.rows(), options, ..Profiles::default() }
    }

    /// Continuous samples name only a function. One that is not a kernel may be a copy that only one kernel calls.
    fn give_callees_to_their_kernels(&mut self, journal: &Journal, code: &CodeObjects<'_>) {
        let by_name: HashMap<_, _> = self.kernels.keys().map(|&id| (journal.names.get(id), id)).collect();
        let callees = self.kernels.iter().filter(|(_, kernel)| kernel.all.launches() == 0);
        let moves = callees.filter_map(|(&id, kernel)| {
            let at = kernel.sampled.by_place.keys().map(|&(at, _)| at).max()?;
            by_name.get(code.owner(at)).filter(|&&owner| owner != id).map(|&owner| (id, owner))
        });
        for (callee, owner) in moves.collect::<BTreeMap<_, _>>() {
            let sampled = self.kernels.remove(&callee).unwrap_or_default().sampled;
            self.kernels.entry(owner).or_default().sampled.absorb(sampled);
        }
    }
}

/// What a verdict can be given for.
struct Judged<'a> {
    shape: Option<Shape>,
    group: &'a Group,
    means: Means,
    roofline: Option<Roofline>,
    estimated_gpu_ns: u64,
    is_pieced_together: bool,
}

impl<'a> Judged<'a> {
    fn new(shape: Option<Shape>, group: &'a Group, kernel: &Kernel, journal: &Journal) -> Self {
        let means = group.counters.means(journal);
        let (roofline, estimated_gpu_ns) =
            (Roofline::of(&means, group.mean_ns()), group.estimated_gpu_ns(group.typical_ns(journal)));
        Self { shape, group, means, roofline, estimated_gpu_ns, is_pieced_together: kernel.passes > 1 }
    }

    fn has_results(&self) -> bool {
        !self.means.is_empty() || self.group.executed.is_some()
    }

    fn facts(&'a self, samples: Option<&'a Samples>, journal: &'a Journal) -> Facts<'a> {
        let size = |sides: [u32; 3]| sides.into_iter().map(u64::from).fold(1, u64::saturating_mul);
        Facts {
            counters: &self.means,
            roofline: self.roofline.as_ref(),
            executed: self.group.executed,
            samples,
            shape: self.shape.map(|shape| (size(shape.grid), size(shape.block))).filter(|&(blocks, _)| blocks > 0),
            device: self.shape.and_then(|shape| journal.devices.get(&shape.device)),
            is_pieced_together: self.is_pieced_together,
        }
    }

    fn configuration(&self, journal: &Journal) -> Option<Configuration> {
        let (Shape { device, grid, block }, group) = (self.shape?, self.group);
        let (limit, is_guess) = self.has_results().then(|| self.facts(None, journal).limit()).unzip();
        Some(Configuration {
            device,
            grid,
            block,
            registers: group.resources.map(|(registers, _)| registers),
            shared_bytes: group.resources.map(|(_, shared_bytes)| shared_bytes),
            launches: group.launches(),
            gpu_ns: group.gpu_ns(),
            mean_ns: group.mean_ns(),
            limit,
            is_guess: is_guess == Some(true),
            counters: self.means.clone(),
        })
    }
}

fn profile(id: NameId, kernel: &Kernel, stacks: ByStack, journal: &Journal, places: &mut Places<'_>) -> Profile {
    let samples = places.samples(&kernel.sampled);
    let mut judged: Vec<_> =
        kernel.configurations.iter().map(|(&shape, group)| Judged::new(Some(shape), group, kernel, journal)).collect();
    judged.sort_by_key(|one| (Reverse((one.estimated_gpu_ns, one.group.launches())), one.shape));
    let whole = Judged::new(None, &kernel.all, kernel, journal);
    // Samples come mostly from the configuration with the most time, whichever launch had its instructions counted.
    let decides = |one: &&Judged<'_>| !one.means.is_empty() || (samples.is_none() && one.has_results());
    let main = judged.iter().find(decides).or(judged.first()).unwrap_or(&whole);
    let mut same_block =
        judged.iter().filter(|one| one.shape.map(|shape| shape.block) == main.shape.map(|shape| shape.block));
    let executed = main.group.executed.or_else(|| same_block.find_map(|one| one.group.executed));

    let mut verdict = match kernel.inspected.is_empty() && samples.is_none() {
        true => Verdict::not_inspected(),
        false => Facts { executed, ..main.facts(samples.as_ref(), journal) }.verdict(),
    };
    verdict.keep_possible_advice(journal, !main.means.is_empty());
    if let Some(shape) = main.shape.filter(|_| judged.len() > 1 && decides(&main)) {
        verdict.evidence.push(format!(
            "These figures are of grid {} and block {}, the measured configuration with the most time.",
            super::text::sides(shape.grid),
            super::text::sides(shape.block)
        ));
    }
    let times = |Timed { launches, gpu_ns }, durations: &Distribution| Times {
        launches,
        gpu_ns,
        per_launch: durations.percentiles(),
    };
    let (lines, instructions) = places.rows(id, kernel);
    Profile {
        id,
        name: journal.names.demangled(id).into(),
        mangled: journal.names.get(id).into(),
        verdict,
        launches: kernel.all.launches(),
        gpu_ns: kernel.all.gpu_ns(),
        estimated_gpu_ns: whole.estimated_gpu_ns,
        times: times(kernel.all.unslowed, &kernel.durations[0]),
        slowed_times: times(kernel.all.slowed, &kernel.durations[1]),
        inspected: kernel.inspected.clone(),
        configurations: judged.iter().filter_map(|one| one.configuration(journal)).collect(),
        regions: launchers::regions(kernel, journal),
        java_lines: launchers::java_lines(kernel, stacks, journal),
        java_lines_estimated: false,
        counters: kernel.all.counters.rows(journal),
        launches_per_reading: kernel.passes.max(1),
        can_replay: !journal.lacks(feature::REPLAY),
        roofline: main.roofline.clone(),
        samples,
        counted_launches: kernel.counted_launches,
        executed: kernel.all.executed,
        lines,
        instructions,
        notes: Vec::new(),
    }
}

fn notes(profile: &Profile, kernel: &Kernel, code: &CodeObjects<'_>) -> Vec<String> {
    let mut notes = Vec::new();
    if profile.launches == 0 {
        notes.push(
            "No launch has this name. It is a function that kernels call, or its launches were not recorded.".into(),
        );
    }
    if kernel.passes > 1 && profile.counters.is_empty() {
        notes.push(format!(
            "Its counters take {} launches with the same grid, and too few were picked. Pick more with launches=, {}.",
            kernel.passes,
            if profile.can_replay { "ask for fewer counters, or add replay=on" } else { "or ask for fewer counters" }
        ));
    }
    let unlisted = profile.launches.saturating_sub(sum(profile.configurations.iter().map(|row| row.launches)));
    if unlisted > 0 {
        let unlisted = counted(unlisted, "launch is", "launches are");
        notes.push(format!(
            "It has more than {MAX_CONFIGURATIONS} configurations, so {unlisted} in none of those listed."
        ));
    }
    for id in profile.instructions.iter().map(|row| row.code).collect::<BTreeSet<_>>() {
        notes.extend(match (code.problem(id), code.get(id)) {
            (Some(problem), _) => Some(format!("Its code is in {}, and {problem}.", code_file(id))),
            (None, None) => Some(
                "Its code was not kept, so there are no source lines and no disassembly. If the losses name the cap, \
                 raise code_size=."
                    .into(),
            ),
            (None, Some(_)) if profile.lines.is_empty() => Some(
                "Its code has no line information. Compile it with -lineinfo, which doesn't slow it; most libraries \
                 are shipped without."
                    .into(),
            ),
            (None, Some(_)) => None,
        });
    }
    notes.dedup();
    notes
}

impl Profile {
    /// Fills in the text of its lines, and notes a file that can't give it.
    pub fn read_source(&mut self, sources: &mut Sources) {
        let mut hottest_missing = None;
        for line in &mut self.lines {
            line.text =
                sources.text(&line.at).inspect_err(|&why| _ = hottest_missing.get_or_insert((&line.at.file, why))).ok();
        }
        self.notes.extend(hottest_missing.map(|(file, why)| match why {
            NoText::NotFound => format!("{file} was not found. Give the folder that has it with --source DIR."),
            NoText::Elsewhere => format!(
                "{file} is outside the current project's folder, so a page that may be shared leaves its text out. To \
                 include it, give its folder with --source DIR."
            ),
            NoText::Changed => format!("{file} has changed since it was compiled, so its text is left out."),
            NoText::Refused => format!("{file} was not read: only source files of up to 4 MiB are, and only 64."),
        }));
    }
}
