//! The named sets for a whole device. From Ampere on, they all fit into the one pass that sampling has.

use cupti_sys::profiler::ProfilerError;
use gpuprof_metrics::Derived;

use crate::sets::{Definition, Set};
use crate::{Catalog, Counters, Selection};

pub const DEVICE_SETS: &[Set] = &[
    Set { name: "sm", description: "How busy the multiprocessors are", members: &[SM_ACTIVE, SM_ISSUE] },
    Set { name: "tensor", description: "How busy the tensor cores are", members: &[TENSOR_ACTIVE] },
    Set { name: "dram", description: "Traffic to the device's memory", members: &[DRAM_BUSY, DRAM_READ, DRAM_WRITE] },
    Set { name: "pcie", description: "Traffic on the PCIe link", members: &[PCIE_IN, PCIE_OUT] },
];

pub(crate) const SM_ACTIVE: Definition =
    Definition::new("sm_active", "%", "Cycles in which a multiprocessor held a warp")
        .is(&["sm__cycles_active.avg.pct_of_peak_sustained_elapsed"]);

pub(crate) const SM_ISSUE: Definition =
    Definition::new("sm_issue", "%", "Cycles in which a scheduler issued an instruction")
        .is(&["sm__inst_executed_realtime.avg.pct_of_peak_sustained_elapsed"]);

pub(crate) const TENSOR_ACTIVE: Definition =
    Definition::new("tensor_active", "%", "Cycles in which a tensor core worked")
        .is(&["sm__pipe_tensor_cycles_active_realtime.avg.pct_of_peak_sustained_elapsed"]);

pub(crate) const DRAM_BUSY: Definition =
    Definition::new("dram_busy", "%", "The device memory's throughput, of its peak")
        .is(&["dram__bytes.sum.pct_of_peak_sustained_elapsed"]);

pub(crate) const DRAM_READ: Definition = Definition::new("dram_read", "bytes/s", "Read from the device's memory")
    .is(&["dram__bytes_read.sum.per_second", "dram__bytes_op_read.sum.per_second"]);

pub(crate) const DRAM_WRITE: Definition = Definition::new("dram_write", "bytes/s", "Written to the device's memory")
    .is(&["dram__bytes_write.sum.per_second", "dram__bytes_op_write.sum.per_second"]);

pub(crate) const PCIE_IN: Definition = Definition::new("pcie_in", "bytes/s", "Received by the device over PCIe")
    .is(&["pcie__read_bytes.sum.per_second", "PCI.TriageCompute.pcie__read_bytes.sum.per_second"]);

pub(crate) const PCIE_OUT: Definition = Definition::new("pcie_out", "bytes/s", "Sent by the device over PCIe")
    .is(&["pcie__write_bytes.sum.per_second", "PCI.TriageCompute.pcie__write_bytes.sum.per_second"]);

/// For a list that can't be sampled: the cause, and what to leave out. Earlier items are kept first.
pub fn misfit(catalog: &Catalog, list: &[String], derived: &[Derived]) -> String {
    let passes = |items: &[String]| -> Result<usize, ProfilerError> {
        match Selection::resolve(catalog, items, DEVICE_SETS, derived).counters {
            counters if counters.is_empty() => Ok(0),
            counters => catalog.chip().configure(&counters).map(|config| config.passes()),
        }
    };
    let (mut kept, mut left_out) = (Vec::new(), Vec::new());
    for item in list {
        let alone = std::slice::from_ref(item);
        match passes(alone) {
            Err(_) => left_out.push(format!("{item} (the device can't sample it)")),
            Ok(many @ 2..) => left_out.push(format!("{item} (it alone takes {many})")),
            Ok(_) if passes(&[&kept, alone].concat()).is_ok_and(|passes| passes <= 1) => kept.push(item.clone()),
            Ok(_) => left_out.push(item.clone()),
        }
    }
    let (chip, left_out) = (catalog.chip_name(), left_out.join(", "));
    format!("sampling has one pass, and on {chip} the list does not fit it; leave {left_out} out of device_counters=")
}
