//! The named sets for a kernel. They follow Nsight Compute's definitions, except that its composite throughputs, which
//! take up to nine passes each, give way to their main parts.

use gpuprof_format::inspection::metric;

pub struct Set {
    pub name: &'static str,
    pub description: &'static str,
    pub members: &'static [Definition],
}

pub struct Definition {
    pub name: &'static str,
    pub unit: &'static str,
    pub description: &'static str,
    /// The first that a chip has the counters for holds. A function leaves out the arguments that the chip lacks.
    /// They may use other definitions, but not in a circle.
    pub expressions: &'static [&'static str],
}

impl Definition {
    pub const fn new(name: &'static str, unit: &'static str, description: &'static str) -> Self {
        Self { name, unit, description, expressions: &[] }
    }

    pub const fn is(self, expressions: &'static [&'static str]) -> Self {
        Self { expressions, ..self }
    }
}

pub const KERNEL_SETS: &[Set] = &[
    Set {
        name: "occupancy",
        description: "How full the multiprocessors and the warps are",
        members: &[DURATION, OCCUPANCY, ISSUE, INSTRUCTIONS, ACTIVE_THREADS],
    },
    Set {
        name: "memory",
        description: "Traffic to the device's memory, and how the caches serve it",
        members: &[DURATION, DRAM_BYTES, DRAM_READ, DRAM_WRITTEN, DRAM, L2, L1, L2_HITS, L1_HITS, SECTORS_PER_LOAD],
    },
    Set {
        name: "roofline",
        description: "Arithmetic and memory traffic against the device's peaks",
        members: &[
            DURATION,
            DRAM_BYTES,
            DRAM,
            PEAK_DRAM,
            COMPUTE,
            FP64,
            PEAK_FP64,
            FP32,
            PEAK_FP32,
            FP16,
            PEAK_FP16,
            TENSOR,
            PEAK_TENSOR,
        ],
    },
];

pub(crate) const DURATION: Definition =
    Definition::new(metric::DURATION_NS, "ns", "The kernel's time, run alone").is(&["gpu__time_duration.sum"]);

pub(crate) const OCCUPANCY: Definition =
    Definition::new(metric::OCCUPANCY_PCT, "%", "Warps on a busy multiprocessor, of the most that it holds")
        .is(&["sm__warps_active.avg.pct_of_peak_sustained_active"]);

pub(crate) const ISSUE: Definition = Definition::new(metric::ISSUE_PCT, "%", "Cycles in which a busy scheduler issued")
    .is(&["smsp__issue_active.avg.pct_of_peak_sustained_active"]);

pub(crate) const INSTRUCTIONS: Definition =
    Definition::new(metric::INSTRUCTIONS, "", "Instructions executed, each counted once for its warp")
        .is(&["smsp__inst_executed.sum"]);

pub(crate) const ACTIVE_THREADS: Definition =
    Definition::new(metric::ACTIVE_THREADS, "", "Threads that took part in an instruction, of 32")
        .is(&["smsp__thread_inst_executed_pred_on.sum / instructions"]);

pub(crate) const DRAM_BYTES: Definition =
    Definition::new(metric::DRAM_BYTES, "bytes", "Read from and written to the device's memory")
        .is(&["dram_read_bytes + dram_write_bytes"]);

pub(crate) const DRAM_READ: Definition = Definition::new("dram_read_bytes", "bytes", "Read from the device's memory")
    .is(&["dram__bytes_read.sum", "dram__bytes_op_read.sum"]);

pub(crate) const DRAM_WRITTEN: Definition =
    Definition::new("dram_write_bytes", "bytes", "Written to the device's memory")
        .is(&["dram__bytes_write.sum", "dram__bytes_op_write.sum"]);

pub(crate) const DRAM: Definition =
    Definition::new(metric::DRAM_PCT, "%", "The device memory's throughput, of its peak")
        .is(&["dram__bytes.sum.pct_of_peak_sustained_elapsed"]);

pub(crate) const PEAK_DRAM: Definition = Definition::new(metric::PEAK_DRAM, "bytes/s", "The device memory's peak")
    .is(&["dram__bytes.sum.peak_sustained * dram__cycles_elapsed.avg.per_second"]);

pub(crate) const L2: Definition =
    Definition::new(metric::L2_PCT, "%", "The L2 cache's sectors or lookups, of their peak").is(&[
        "max(lts__t_sectors.avg.pct_of_peak_sustained_elapsed, lts__t_tag_requests.avg.pct_of_peak_sustained_elapsed)",
    ]);

pub(crate) const L1: Definition =
    Definition::new(metric::L1_PCT, "%", "Requests or data of the L1 cache and shared memory, of their peak")
        .is(&["max(l1tex__data_pipe_lsu_wavefronts.avg.pct_of_peak_sustained_elapsed, \
         l1tex__lsuin_requests.avg.pct_of_peak_sustained_elapsed)"]);

// The two counters come from different passes, so their ratio can pass one.
pub(crate) const L2_HITS: Definition =
    Definition::new(metric::L2_HIT_PCT, "%", "Sectors that were found in the L2 cache")
        .is(&["min(100, 100 * lts__t_sectors_lookup_hit.sum / lts__t_sectors.sum)"]);

pub(crate) const L1_HITS: Definition =
    Definition::new(metric::L1_HIT_PCT, "%", "Sectors that were found in the L1 cache")
        .is(&["l1tex__t_sector_hit_rate.pct"]);

pub(crate) const SECTORS_PER_LOAD: Definition = Definition::new(
    "sectors_per_load",
    "",
    "32-byte sectors for a warp's global load; 4 if it reads 32 adjacent floats",
)
.is(&["l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum / l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum"]);

pub(crate) const COMPUTE: Definition =
    Definition::new(metric::COMPUTE_PCT, "%", "The busiest arithmetic pipe, of its peak").is(&[
        "max(sm__pipe_fma_cycles_active.avg.pct_of_peak_sustained_elapsed, \
     sm__pipe_fmaheavy_cycles_active.avg.pct_of_peak_sustained_elapsed, \
     sm__pipe_alu_cycles_active.avg.pct_of_peak_sustained_elapsed, \
     sm__pipe_fp64_cycles_active.avg.pct_of_peak_sustained_elapsed, \
     sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed, \
     sm__inst_executed_pipe_fp16.avg.pct_of_peak_sustained_elapsed, \
     sm__inst_executed_pipe_xu.avg.pct_of_peak_sustained_elapsed)",
    ]);

pub(crate) const FP64: Definition =
    Definition::new(metric::FLOPS[0].0, "FLOP", "Double-precision additions and multiplications").is(&[
        "smsp__sass_thread_inst_executed_op_dadd_pred_on.sum + smsp__sass_thread_inst_executed_op_dmul_pred_on.sum \
         + 2 * smsp__sass_thread_inst_executed_op_dfma_pred_on.sum",
    ]);

pub(crate) const PEAK_FP64: Definition = Definition::new(metric::FLOPS[0].1, "FLOP/s", "The double-precision peak")
    .is(&["2 * sm__sass_thread_inst_executed_op_dfma_pred_on.sum.peak_sustained * sm__cycles_elapsed.avg.per_second"]);

pub(crate) const FP32: Definition =
    Definition::new(metric::FLOPS[1].0, "FLOP", "Single-precision additions and multiplications").is(&[
        "sum(smsp__sass_thread_inst_executed_op_fadd_pred_on.sum + smsp__sass_thread_inst_executed_op_fmul_pred_on.sum \
         + 2 * smsp__sass_thread_inst_executed_op_ffma_pred_on.sum, \
         2 * smsp__sass_thread_inst_executed_op_fadd2_pred_on.sum + 2 * smsp__sass_thread_inst_executed_op_fmul2_pred_on.sum \
         + 4 * smsp__sass_thread_inst_executed_op_ffma2_pred_on.sum)",
    ]);

pub(crate) const PEAK_FP32: Definition = Definition::new(metric::FLOPS[1].1, "FLOP/s", "The single-precision peak")
    .is(&["2 * sm__sass_thread_inst_executed_op_ffma_pred_on.sum.peak_sustained * sm__cycles_elapsed.avg.per_second"]);

// A half-precision instruction works on a pair.
pub(crate) const FP16: Definition = Definition::new(
    metric::FLOPS[2].0,
    "FLOP",
    "Half-precision additions and multiplications, outside tensor cores",
)
.is(&[
    "2 * smsp__sass_thread_inst_executed_op_hadd_pred_on.sum + 2 * smsp__sass_thread_inst_executed_op_hmul_pred_on.sum \
         + 4 * smsp__sass_thread_inst_executed_op_hfma_pred_on.sum",
]);

pub(crate) const PEAK_FP16: Definition = Definition::new(metric::FLOPS[2].1, "FLOP/s", "The half-precision peak")
    .is(&["4 * sm__sass_thread_inst_executed_op_hfma_pred_on.sum.peak_sustained * sm__cycles_elapsed.avg.per_second"]);

pub(crate) const TENSOR: Definition =
    Definition::new(metric::FLOPS[3].0, "FLOP", "Floating-point operations of the tensor cores, in any precision").is(&[
        // Hopper, whose own total for half precision needs two passes.
        "sm__ops_path_tensor_op_hgmma_src_fp16.sum + sm__ops_path_tensor_op_hmma_src_fp16_dst_fp16.sum \
         + sm__ops_path_tensor_op_hmma_src_fp16_dst_fp32.sum + sm__ops_path_tensor_src_bf16_dst_fp32.sum \
         + sm__ops_path_tensor_src_tf32_dst_fp32.sum + sm__ops_path_tensor_src_fp64.sum + sm__ops_path_tensor_src_fp8.sum",
        // No chip has two of these that overlap.
        "sum(sm__ops_path_tensor_src_fp64.sum, sm__ops_path_tensor_src_tf32_dst_fp32.sum, \
         sm__ops_path_tensor_src_bf16_dst_fp32.sum, sm__ops_path_tensor_src_fp16_bf16_tf32_dst_fp32.sum, \
         sm__ops_path_tensor_src_fp16_dst_fp32.sum, sm__ops_path_tensor_src_fp16_dst_fp16.sum, \
         sm__ops_path_tensor_src_fp8.sum, sm__ops_path_tensor_src_fp8_dst_fp32.sum, sm__ops_path_tensor_src_fp8_dst_fp16.sum, \
         sm__ops_path_tensor_src_fp4_dst_fp32.sum, \
         sm__ops_path_tensor_src_fp4_fp6_dst_fp32.sum, sm__ops_path_tensor_src_fp4_fp6_dst_fp16.sum, \
         sm__ops_path_tensor_src_fp4_fp6_fp8_dst_fp32.sum, sm__ops_path_tensor_src_fp4_fp6_fp8_dst_fp16.sum)",
    ]);

// The chip's own peak counters assume sparse matrices, and differ by precision.
pub(crate) const PEAK_TENSOR: Definition = Definition::new(
    metric::FLOPS[3].1,
    "FLOP/s",
    "The tensor cores' rate if they were always busy with this kernel's instructions",
)
.is(&["tensor_flops / gpu__time_duration.sum * 1e9 \
       / (sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed / 100)"]);
