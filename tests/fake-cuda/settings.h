// The fake's behaviour is set through environment variables, each named FAKE_CUDA_ and one of:
//
//   DEVICES            how many devices there are (1)
//   COMPUTE_MAJOR      their generation (9)
//   DRIVER_VERSION     what cuDriverGetVersion answers (that of the headers)
//   INIT_ERROR         the CUresult with which cuInit fails
//   NVML_INIT_ERROR    the nvmlReturn_t with which nvmlInit fails
//   MIG                1 for NVML to know the devices as MIG instances (0)
//   SUBSCRIBE_ERROR    the CUptiResult with which cuptiSubscribe fails
//   ENABLE_ERROR       the CUptiResult with which cuptiActivityEnable fails
//   FINALIZE_ERROR     the CUptiResult with which cuptiFinalize fails
//   FINALIZE_US        how long it takes, once the GPU's work has ended (2000)
//   HANG               calls that never return, after so many that do: FUNCTION:COUNT. It serves
//                      cuptiSubscribe and cuptiActivityEnable, Disable and FlushAll
//   TELL_ATTACHMENT    1 to print a line at each subscription and each cuptiFinalize
//   PROFILER_ERROR     the CUptiResult with which every use of the counter hardware fails
//   VIRTUAL_DEVICE     the device that is a virtual GPU with profiling disabled (none)
//   UNAVAILABLE_METRIC a metric that is listed but can't be configured
//   RANGE_FAULT        the call of the range profiler that fails: Enable, SetConfig, Start, Stop or
//                      DecodeData; or no_range to miss the kernel, or no_resume to ignore passIndex
//   RANGE_FAULT_AFTER  how often that goes well first (0)
//   TELLS_SESSIONS     1 to print a line for each session of the range profiler
//   PROFILER_CRASHES   1 for cuptiProfilerInitialize to end the process
//   PROFILER_UNTRACES  1 for it to switch the records of kernels off
//   FIRST_CORRELATION  the first correlation id (1)
//   CLOCK_SKEW_NS      added to every GPU timestamp
//   CLOCK_DRIFT_PPM    how fast the GPU's clock gains or loses, from its first record on (0)
//   STREAM_OVERLAP_NS  how long before the end of a stream's work the next may start, as with
//                      programmatic dependent launch (0)
//   DELIVERY_LAG       how many launches go by while one record is delivered (0)
//   FAULT              what befalls every tenth kernel record: zero_times, zero_start, zero_end,
//                      reversed_times, early_start, late_end, long_ago, far_ahead, no_length,
//                      null_name, empty_name, no_correlation, unknown_kind or dropped
//
// For PC sampling and instruction counts. A list's entries are joined by commas; KERNEL may be *:
//
//   JIT_CUBIN            a file whose bytes stand for what any PTX is compiled to (the PTX itself)
//   CRC                  the checksum of every module
//   SAMPLES              what a launch yields: KERNEL:OFFSET:REASON:SAMPLES[:NOT_ISSUED[:REPEATS]],
//                        with the same again at each of the REPEATS instructions from OFFSET on
//                        (*:0:selected:2,*:16:long_scoreboard:8:6)
//   SAMPLES_DELAY_NS     how long after its kernel a continuous sample can be read (30 ms)
//   SAMPLES_DROPPED      how many samples the hardware drops in each launch (0)
//   SAMPLES_HIDDEN       how many are in the driver's own kernels (0)
//   SAMPLES_OVERFLOW_AT  the sampled launch that fills the hardware's buffer, until it is disabled
//   STALL_REASONS        how many the device says that it has
//   ONLY_COLLECTION, ONLY_PERIOD, ONLY_BUFFER, ONLY_SCRATCH
//                        the one value of that attribute that is accepted
//   INSTRUCTIONS         what a patched launch yields: KERNEL:OFFSET:WARPS:THREADS:PREDICATED_ON
//   FAIL                 calls of those two interfaces that fail: FUNCTION:CUptiResult
//
// For counters of the whole device, whose CUPTI calls FAIL serves too:
//
//   SAMPLE_CLOCK        the clock of PM samples: wall or unknown (that of tracing)
//   GARBAGE_EVERY       one sample in so many has an impossible start
//   OVERFLOW_AT_DECODE  the decode that finds the hardware's buffer full, until the next start
//   FAILED_DECODES      how many of the first decodes fail (0)
//   SAMPLING_HANGS      1 for cuptiPmSamplingStop never to return
//   THROTTLE_REASONS    NVML's bits. Any but that for idling takes a quarter off the clock
//   NVML_READ_ERROR     the nvmlReturn_t with which power, clocks and the like fail
//   NVML_OLD            1 for NVML to have no instant power and no temperature
#pragma once

#include <stdint.h>
#include <stdlib.h>

#define SETTING_TEXT(name) getenv("FAKE_CUDA_" #name)
#define SETTING(name, fallback) parse_setting(SETTING_TEXT(name), fallback)

static inline int64_t parse_setting(const char *text, int64_t fallback) {
  return text ? strtoll(text, NULL, 10) : fallback;
}
