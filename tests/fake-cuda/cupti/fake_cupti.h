// What the parts of the fake libcupti share.
#pragma once

#include "../settings.h"
#include "../tools.h"

// Connects this library to the driver, if the two can work together.
INTERNAL CUptiResult attach_to_driver(void);

// Ends the process.
INTERNAL void misuse(const char *what);
INTERNAL void refuse_while_finalizing(void);
INTERNAL void tell_of_attachment(const char *what);
// Null unless this thread is in the callback of a driver call.
INTERNAL const CUpti_CallbackData *running_callback(void);
INTERNAL bool is_subscribed(void);
INTERNAL void forget_subscriber(void);
INTERNAL void forget_activities(void);

INTERNAL void record_work(const Work *work);
INTERNAL void remember_for_pm_sampling(const Work *work);
// What turns a time of the timetable into a timestamp.
INTERNAL uint64_t tracing_clock_ahead(void);
// Each says whether it looked into the kernel.
INTERNAL bool sample_kernel(const Work *work);
INTERNAL bool count_instructions(const Work *work);

#if CUDA_VERSION >= 13000
typedef CUpti_ActivityKernel10 KernelRecord;
#else
typedef CUpti_ActivityKernel9 KernelRecord;
#endif

typedef union {
  CUpti_ActivityKind kind;
  KernelRecord kernel;
  CUpti_ActivityMemcpy6 copy;
  CUpti_ActivityMemcpyPtoP4 peer_copy;
  CUpti_ActivityMemset4 fill;
} Record;

INTERNAL CUpti_ActivityKind record_kind(WorkKind kind);
// Zero for a kind that the fake never writes.
INTERNAL size_t record_size(CUpti_ActivityKind kind);
INTERNAL Record record_of(const Work *work);

typedef enum {
  NO_FAULT,
  ZERO_TIMES,
  ZERO_START,
  ZERO_END,
  REVERSED_TIMES,
  EARLY_START,
  LATE_END,
  LONG_AGO,
  FAR_AHEAD,
  NO_LENGTH,
  NULL_NAME,
  EMPTY_NAME,
  NO_CORRELATION,
  UNKNOWN_KIND,
  DROPPED
} Fault;

// Counts a kernel, and says which fault befalls it.
INTERNAL Fault next_kernel_fault(void);
INTERNAL void apply_fault(Fault fault, KernelRecord *record);
