// The fake's behaviour is set through environment variables, each named FAKE_ROCM_ and one of:
//
//   GPUS               how many there are (1)
//   HIDDEN             a bit for each GPU that the runtimes do not see (0)
//   STARTS_AT_LOAD     1 for HIP to start as soon as its library is loaded
//   SUSPENDED_S        how far the SDK's clock is ahead of CLOCK_BOOTTIME (0)
//   MAJOR, MINOR       the SDK's version (1.0). From 1.1 on, a stream may be first seen in use
//   RECORD_GROWTH      bytes that payloads and samples have more than in the headers, or fewer (0)
//   AGENT_GROWTH       the same for an agent's description (0)
//   COMPLETION_LAG_US  how long after its end work is reported (200)
//   FAULT              what befalls every tenth completion: zero_times, reversed_times or dropped
//   FAIL               a call that fails, without its prefix: FUNCTION:rocprofiler_status_t
//   FILES_MAPPED       1 for a code object from a file to be stored in memory, under its file's URI
//   TRACE_CALLBACK     the signature that delivers a thread trace: plain, flags or bundle (plain)
//   TELL               what to print a line about: any of configs, sampling, traces and roctx
//
// For PC sampling. A list's entries are joined by commas; KERNEL may be *:
//
//   SAMPLING           for each GPU: both, stochastic, host_trap, neither or unavailable (both)
//   SAMPLES            what a launch yields: KERNEL:OFFSET:REASON:COUNT. The reason is the SDK's
//                      number, or 0 for an issued instruction. An offset of -1 is the kernel's
//                      middle
//                      (*:0:0:2,*:-1:3:8)
//   SAMPLES_INVALID    how many invalid samples each launch yields besides (0)
//   SAMPLES_DROPPED    how many the buffer drops in each launch (0)
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SETTING_TEXT(name, fallback) (getenv("FAKE_ROCM_" #name) ?: (fallback))
#define SETTING(name, fallback) strtoll(SETTING_TEXT(name, #fallback), NULL, 10)

#define TELL(topic, format, ...) \
  if (strstr(SETTING_TEXT(TELL, ""), topic)) fprintf(stderr, "fake: " format "\n", ##__VA_ARGS__)

// For what would crash or hang the real libraries, or what their documents forbid.
#define MISUSE(format, ...) (fprintf(stderr, "fake: misuse: " format "\n", ##__VA_ARGS__), abort())

static inline bool is_on(const char *variable) {
  const char *value = getenv(variable);
  return value && (atoi(value) || !strcasecmp(value, "on") || !strcasecmp(value, "true"));
}
