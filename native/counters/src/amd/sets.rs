//! The named sets on AMD's GPUs. They have NVIDIA's names and meanings, and lack what the SDK has no counter for. That
//! includes the peaks.

use crate::device_sets;
use crate::sets::{self as nvidia, Definition, Set};

const fn set(like: &Set, members: &'static [Definition]) -> Set {
    Set { name: like.name, description: like.description, members }
}

pub const KERNEL_SETS: &[Set] = &[
    set(&nvidia::KERNEL_SETS[0], &[DURATION, OCCUPANCY, INSTRUCTIONS, ACTIVE_THREADS]),
    set(&nvidia::KERNEL_SETS[1], &[DURATION, DRAM_BYTES, DRAM_READ, DRAM_WRITTEN, L2_HITS]),
    Set {
        name: "roofline",
        description: "Arithmetic and memory traffic",
        members: &[DURATION, DRAM_BYTES, COMPUTE, FP64, FP32, FP16, TENSOR],
    },
];

pub const DEVICE_SETS: &[Set] = &[
    set(&device_sets::DEVICE_SETS[0], &[BUSY]),
    set(&device_sets::DEVICE_SETS[1], &[MATRIX_BUSY]),
    set(&device_sets::DEVICE_SETS[2], &[READ_RATE, WRITE_RATE]),
];

const DURATION: Definition = nvidia::DURATION.is(&["ELAPSED_NS"]);
const OCCUPANCY: Definition =
    Definition { description: "Waves on the compute units, of the most that they hold", ..nvidia::OCCUPANCY }
        .is(&["OccupancyPercent.avg"]);
const INSTRUCTIONS: Definition = nvidia::INSTRUCTIONS.is(&["SQ_INSTS"]);
const ACTIVE_THREADS: Definition =
    Definition { description: "Threads that took part in a vector instruction", ..nvidia::ACTIVE_THREADS }
        .is(&["VALUUtilization.avg * warp_size / 100"]);

// The SDK gives these in kilobytes.
const DRAM_BYTES: Definition = nvidia::DRAM_BYTES.is(&["1024 * (FETCH_SIZE + WRITE_SIZE)"]);
const DRAM_READ: Definition = nvidia::DRAM_READ.is(&["1024 * FETCH_SIZE"]);
const DRAM_WRITTEN: Definition = nvidia::DRAM_WRITTEN.is(&["1024 * WRITE_SIZE"]);
const L2_HITS: Definition = Definition { description: "Requests that the L2 cache served", ..nvidia::L2_HITS }
    .is(&["100 * TCC_HIT / (TCC_HIT + TCC_MISS)", "100 * GL2C_HIT / (GL2C_HIT + GL2C_MISS)"]);

const COMPUTE: Definition = nvidia::COMPUTE.is(&["max(VALUBusy.avg, MfmaUtil.avg)"]);

// The hardware counts instructions, so threads that sit one out are counted too.
const FP64: Definition = Definition { description: "Double-precision operations of whole waves", ..nvidia::FP64 }
    .is(&["warp_size * (SQ_INSTS_VALU_ADD_F64 + SQ_INSTS_VALU_MUL_F64 + 2 * SQ_INSTS_VALU_FMA_F64)"]);
const FP32: Definition = Definition { description: "Single-precision operations of whole waves", ..nvidia::FP32 }
    .is(&["warp_size * (SQ_INSTS_VALU_ADD_F32 + SQ_INSTS_VALU_MUL_F32 + 2 * SQ_INSTS_VALU_FMA_F32)"]);
const FP16: Definition = Definition { description: "Half-precision operations of whole waves", ..nvidia::FP16 }
    .is(&["warp_size * (SQ_INSTS_VALU_ADD_F16 + SQ_INSTS_VALU_MUL_F16 + 2 * SQ_INSTS_VALU_FMA_F16)"]);
// Each of these counts is 512 operations.
const TENSOR: Definition =
    Definition { description: "Floating-point operations of the matrix cores, in any precision", ..nvidia::TENSOR }.is(
        &["512 * sum(SQ_INSTS_VALU_MFMA_MOPS_F16, SQ_INSTS_VALU_MFMA_MOPS_BF16, SQ_INSTS_VALU_MFMA_MOPS_F32, \
         SQ_INSTS_VALU_MFMA_MOPS_F64, SQ_INSTS_VALU_MFMA_MOPS_XF32, SQ_INSTS_VALU_MFMA_MOPS_F8, \
         SQ_INSTS_VALU_MFMA_MOPS_F6F4)"],
    );

const BUSY: Definition = Definition { description: "Cycles in which the device had work", ..device_sets::SM_ACTIVE }
    .is(&["100 * GRBM_GUI_ACTIVE.max / GRBM_COUNT.max"]);
// The SDK's share is of the cycles with work.
const MATRIX_BUSY: Definition = device_sets::TENSOR_ACTIVE.is(&["MfmaUtil.avg * GRBM_GUI_ACTIVE.max / GRBM_COUNT.max"]);
const READ_RATE: Definition = device_sets::DRAM_READ.is(&["1024e9 * FETCH_SIZE / ELAPSED_NS"]);
const WRITE_RATE: Definition = device_sets::DRAM_WRITE.is(&["1024e9 * WRITE_SIZE / ELAPSED_NS"]);

#[cfg(test)]
mod tests {
    use gpuprof_metrics::Expression;

    use super::*;

    #[test]
    fn every_definition_parses() {
        let all = KERNEL_SETS.iter().chain(DEVICE_SETS).flat_map(|set| set.members).flat_map(|it| it.expressions);
        assert_eq!(all.filter(|text| Expression::parse(text).is_err()).collect::<Vec<_>>(), [] as [&&str; 0]);
    }
}
