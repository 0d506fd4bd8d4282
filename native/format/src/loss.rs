//! Every way in which a recording can be less than the whole truth, in one table.

use std::collections::BTreeMap;

use serde::Serialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Data is missing.
    Lost,
    /// Data was changed, to make it consistent.
    Repaired,
    /// Nothing is wrong, but a figure may surprise.
    Note,
}

macro_rules! losses {
    ($($name:ident, $key:literal, $severity:ident, $meaning:literal;)*) => {
        /// A counter's number in the ring file is its place in this list: add at the end only.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Loss {
            $(#[doc = $meaning] $name,)*
        }

        impl Loss {
            pub const ALL: &[Self] = &[$(Self::$name,)*];

            pub fn key(self) -> &'static str {
                match self { $(Self::$name => $key,)* }
            }

            pub fn severity(self) -> Severity {
                match self { $(Self::$name => Severity::$severity,)* }
            }

            /// Reads as a phrase after the count.
            pub fn meaning(self) -> &'static str {
                match self { $(Self::$name => $meaning,)* }
            }
        }
    };
}

losses! {
    // Counted while recording.
    RingFull, "ring_full", Lost, "records dropped because the buffer was full; a notice gives the cause, or else raise buffer=";
    TooDeep, "too_deep", Lost, "regions left out because 1,024 were open on their thread";
    NamesRefused, "names_refused", Lost, "uses of a name that the table had no room for; keep run-time values out of names";
    NamesCut, "names_cut", Repaired, "names or text arguments cut to their limit";
    ClassesSkipped, "classes_skipped", Lost, "classes that could not be rewritten, so their regions are missing";
    SpansInvalid, "spans_invalid", Lost, "spans left out because their times are reversed or not from System.nanoTime()";
    GpuRecordsDropped, "gpu_records_dropped", Lost, "GPU records that the vendor's tracing library dropped";
    GpuRecordsUnfinished, "gpu_records_unfinished", Lost, "GPU operations with no times, usually still queued at the end; raise gpu_wait=";
    GpuRecordsInvalid, "gpu_records_invalid", Lost, "GPU records left out because their times are impossible";
    GpuRecordsUnknown, "gpu_records_unknown", Note, "GPU records of a kind that gpuprof did not ask for";
    RecorderFaults, "recorder_faults", Lost, "events lost to a fault in gpuprof; please report it";
    JournalFull, "journal_full", Lost, "names, starts or stops that could not be written; make room on the disk";
    StacksRefused, "stacks_refused", Lost, "allocations with no Java stack because the table of stacks was full; record a shorter stretch";
    AllocationsUntracked, "allocations_untracked", Lost, "allocations left out because 4 million were live";
    EarlierAllocations, "earlier_allocations", Note, "start of tracing after CUDA's own, so what the driver gave out before is not in the memory figures";
    // Counted while reading.
    DamagedBlocks, "damaged_blocks", Lost, "damaged stretches of the recording that were skipped";
    UnknownRecords, "unknown_records", Lost, "records from a newer gpuprof; upgrade to read them";
    LaunchesWithoutKernel, "launches_without_kernel", Lost, "launches whose GPU work is not in the recording";
    LaunchesCaptured, "launches_captured", Note, "calls with no GPU work of their own, made while a graph was being captured";
    TransfersWithoutRecord, "transfers_without_record", Note, "copy or memset calls with no GPU record: empty, done by the host, or lost";
    WorkWithoutLaunch, "work_without_launch", Lost, "GPU operations whose launch was not recorded, so they have no region";
    WorkOutsideCapture, "work_outside_capture", Note, "GPU operations with no launch that ran while recording was stopped, and are left out";
    HandOffsForgotten, "hand_offs_forgotten", Lost, "wrapped tasks whose regions are unknown";
    RegionsUnfinished, "regions_unfinished", Note, "regions that were only partly recorded, and are left out of percentiles";
    ClockCorrected, "clock_corrected", Repaired, "GPU operations moved later, so that none begins before its launch";
    WorkOutOfOrder, "work_out_of_order", Lost, "GPU operations that came too late to be put in order; busy time may be too low";
    ShapesMerged, "shapes_merged", Note, "operator calls listed under (other shapes), because 50,000 distinct shapes came before";
    // Counted while recording.
    SampleStacksRefused, "sample_stacks_refused", Lost, "thread samples with no stack because their table was full; lower depth=, or record a shorter stretch";
    CallStacksRefused, "call_stacks_refused", Lost, "driver calls without their whole stack because that table was full; lower depth=, or record a shorter stretch";
    PausesDropped, "pauses_dropped", Lost, "GC pauses left out because 65,536 were waiting to be written";
    PicksSkipped, "picks_skipped", Lost, "picked launches that were not looked into, because a graph was being captured or other threads' calls did not return";
    // Counted while reading.
    InspectedWithoutKernel, "inspected_without_kernel", Note, "inspected launches that are in no GPU time, because tracing pauses while they are counted; pick fewer with launches=";
    DeviceSamplesDropped, "device_samples_dropped", Lost, "samples of a device's counters that were not read in time; raise device_period=";
    DeviceSamplesInvalid, "device_samples_invalid", Note, "samples of a device's counters left out because their times are impossible";
    DeviceCountersRefused, "device_counters_refused", Lost, "samples of further counters, after 512 on all devices together; ask for fewer";
    DeviceRegionsRefused, "device_regions_refused", Lost, "GPU operations missing from a region's device counters, because their device had 4,096 regions";
    DeviceSamplesJoined, "device_samples_joined", Note, "samples of device counters joined to their neighbours for the means by region, because a million were waiting";
    // Counted while recording.
    CounterRoundsUnfinished, "counter_rounds_unfinished", Note, "rounds of counters that did not get a launch for each of their passes; pick more launches, or with CUDA add replay=on";
    CounterPassesSpoiled, "counter_passes_spoiled", Lost, "passes of counters left out because their kernel did not run alone, or was not seen";
    PcSamplesDropped, "pc_samples_dropped", Lost, "PC samples that the hardware dropped; raise pc_period=";
    PcBufferOverflows, "pc_buffer_overflows", Lost, "overflows of the buffer for PC samples, each of which lost an unknown number; raise pc_period= or pc_buffer=";
    PcSamplesLeft, "pc_samples_left", Lost, "instructions whose last PC samples were lost, because 65,536 others were waiting when sampling ended";
    PcSamplesHidden, "pc_samples_hidden", Note, "PC samples with no instruction, in the code that tracing adds to kernels or in the driver's own";
    LaunchesNotSampled, "launches_not_sampled", Lost, "launches with no PC samples, because their GPU was being sampled for another context; use pc=exact";
    LaunchesNotCounted, "launches_not_counted", Lost, "patched launches that gave no instruction counts";
    CodeRefused, "code_refused", Lost, "modules of GPU code that were not kept, so their kernels have no source lines; raise code_size=";
    CodeMissing, "code_missing", Lost, "modules of GPU code that were never seen or could not be written, so their kernels have no source lines";
    // Counted while reading.
    WorkBeforeCapture, "work_before_capture", Note, "GPU operations that were launched before a capture and ran in it, and are left out; sync=on waits for them";
    // Counted while recording.
    NoticesDropped, "notices_dropped", Note, "notices left out because 1,000 came before";
    DumpsSkipped, "dumps_skipped", Note, "slow regions or failed allocations that got no dump of their own, because one came just before; lower dump_every=";
    ThreadsNotKept, "threads_not_kept", Lost, "threads whose names and open regions the flight recorder did not follow, because it had 262,144";
    // Counted while reading.
    BeforeCut, "before_cut", Note, "GPU operations and wrapped tasks that were started before the first moment kept, so they have no region";
    // Counted while recording.
    DetachedAllocations, "detached_allocations", Note, "starts after CUPTI had detached, so the memory figures lack what the driver gave out meanwhile, and earlier pool and virtual memory; detach=off keeps them whole";
    // Counted while recording.
    SyncSkipped, "sync_skipped", Note, "starts that did not wait for the device, because a graph was being captured, gpu_wait= ran out, or gpuprof came by an attach";
    StartsRefused, "starts_refused", Lost, "starts that were refused because earlier starts and stops had taken a sixteenth of disk=; raise it, or set keep=";
    GpuTracingPaused, "gpu_tracing_paused", Lost, "stretches with no GPU work, because it came faster than it could be collected; leave gpuprof a free core";
    PcSamplesInvalid, "pc_samples_invalid", Note, "PC samples that the hardware marked as invalid, or that lie in no known function";
    ThreadTracesRefused, "thread_traces_refused", Lost, "thread traces, or their code, that were not saved; a notice gives the cause";
}

impl Loss {
    /// Whether it goes on mattering after the time in which it was counted has been cut off.
    fn lasts(self) -> bool {
        use Loss::*;
        [NamesRefused, NamesCut, ClassesSkipped, AllocationsUntracked, EarlierAllocations, CodeRefused, CodeMissing]
            .contains(&self)
            || [NoticesDropped, DumpsSkipped, ThreadsNotKept].contains(&self)
    }
}

/// A count for each [`Loss`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Losses([u64; Loss::ALL.len()]);

impl Default for Losses {
    fn default() -> Self {
        Self([0; Loss::ALL.len()])
    }
}

impl Losses {
    pub fn add(&mut self, loss: Loss, count: u64) {
        self.0[loss as usize] = self.get(loss).saturating_add(count);
    }

    pub fn get(&self, loss: Loss) -> u64 {
        self.0[loss as usize]
    }

    pub fn by_key(&self) -> BTreeMap<String, u64> {
        self.non_zero().map(|(loss, count)| (loss.key().into(), count)).collect()
    }

    /// Those that say nothing about what is recorded from now on.
    pub fn passing(&self) -> BTreeMap<String, u64> {
        self.non_zero().filter(|(loss, _)| !loss.lasts()).map(|(loss, count)| (loss.key().into(), count)).collect()
    }

    pub fn take_off(&mut self, by_key: &BTreeMap<String, u64>) {
        for (count, loss) in self.0.iter_mut().zip(Loss::ALL) {
            *count = count.saturating_sub(by_key.get(loss.key()).copied().unwrap_or(0));
        }
    }

    pub fn non_zero(&self) -> impl Iterator<Item = (Loss, u64)> + '_ {
        Loss::ALL.iter().map(|&loss| (loss, self.get(loss))).filter(|&(_, count)| count > 0)
    }
}
