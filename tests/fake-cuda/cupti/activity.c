// The activity API: buffers are asked for on the launching thread, and handed back by a flush, or
// by a worker thread once they are full and all their work has ended.
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "code.h"
#include "fake_cupti.h"
#include "hangs.h"

enum { WORKER_TICK_MS = 10, DEFAULT_PERIOD_MS = 100, SMALLEST_RECORD = 64, LAG_POLL_US = 2000 };
enum { PER_THREAD_BY_DEFAULT = CUDA_VERSION >= 13000 };

typedef struct {
  Work work;
  Fault fault;
} Entry;

typedef struct Buffer {
  uint8_t *bytes;
  size_t size, used, max_records;
  Entry *entries;
  size_t length;
  uint64_t complete_at;
  pthread_t requester;
  struct Buffer *next;
} Buffer;

typedef enum { FULL_AND_COMPLETE, COMPLETE, ALL } Selection;

// Both locks are held across the tool's callbacks, so a tool that holds its own lock across a CUPTI
// call can deadlock here as it would with the real library.
static pthread_mutex_t buffers_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t delivery_lock = PTHREAD_MUTEX_INITIALIZER;
static Buffer *newest, *filling;

static _Atomic CUpti_BuffersCallbackRequestFunc request_buffer;
static _Atomic CUpti_BuffersCallbackCompleteFunc complete_buffer;
static _Atomic bool enabled[CUPTI_ACTIVITY_KIND_COUNT];
static _Atomic size_t dropped, launched;
static _Atomic uint32_t flush_period_ms;
static CUpti_TimestampCallbackFunc tool_clock;
static bool expects_zeroed_buffers;
static bool buffers_are_per_thread = PER_THREAD_BY_DEFAULT;
static bool clock_is_fixed;
static int64_t clock_offset;

static Buffer *new_buffer(void) {
  Buffer buffer = {.requester = pthread_self(), .next = newest};
  request_buffer(&buffer.bytes, &buffer.size, &buffer.max_records);
  if (!buffer.bytes || buffer.size < sizeof(Record)) misuse("the tool gave no usable buffer");
  if ((uintptr_t)buffer.bytes % ACTIVITY_RECORD_ALIGNMENT) misuse("the buffer is not aligned");
  if (expects_zeroed_buffers &&
      (buffer.bytes[0] || memcmp(buffer.bytes, buffer.bytes + 1, buffer.size - 1))) {
    misuse("the tool promised zeroed buffers, and gave one that is not");
  }
  buffer.entries = malloc(buffer.size / SMALLEST_RECORD * sizeof(Entry));
  return memcpy(malloc(sizeof buffer), &buffer, sizeof buffer);
}

static bool has_room(const Buffer *buffer, size_t size) {
  return buffer && buffer->used + size <= buffer->size &&
         (!buffer->max_records || buffer->length < buffer->max_records);
}

void record_work(const Work *work) {
  CUpti_ActivityKind kind = record_kind(work->kind);
  launched++;
  if (!enabled[kind]) return;
  Fault fault = work->kind == WORK_KERNEL ? next_kernel_fault() : NO_FAULT;
  if (fault == DROPPED || !request_buffer) {
    dropped++;
    return;
  }
  pthread_mutex_lock(&buffers_lock);
  if (!has_room(filling, record_size(kind))) newest = filling = new_buffer();
  filling->entries[filling->length++] = (Entry){*work, fault};
  filling->used += record_size(kind);
  if (work->end > filling->complete_at) filling->complete_at = work->end;
  pthread_mutex_unlock(&buffers_lock);
}

// Unlinks the chosen buffers, and returns them oldest first.
static Buffer *take(Selection selection, uint64_t now) {
  Buffer *taken = NULL;
  pthread_mutex_lock(&buffers_lock);
  for (Buffer **link = &newest; *link;) {
    Buffer *buffer = *link;
    bool ready = buffer->complete_at <= now && (selection == COMPLETE || buffer != filling);
    if (selection != ALL && !ready) {
      link = &buffer->next;
      continue;
    }
    if (buffer == filling && selection == COMPLETE && buffers_are_per_thread &&
        !pthread_equal(buffer->requester, pthread_self())) {
      misuse("a flush took a thread's own buffer, in which it may be reserving a record");
    }
    if (buffer == filling) filling = NULL;
    *link = buffer->next;
    buffer->next = taken;
    taken = buffer;
  }
  pthread_mutex_unlock(&buffers_lock);
  return taken;
}

static void write_records(Buffer *buffer, uint64_t now) {
  uint8_t *at = buffer->bytes;
  for (size_t i = 0; i < buffer->length; i++) {
    Work work = buffer->entries[i].work;
    bool ended = work.end <= now;
    work.start = ended ? work.start + clock_offset : 0;
    work.end = ended ? work.end + clock_offset : 0;
    Record record = record_of(&work);
    apply_fault(buffer->entries[i].fault, &record.kernel);
    at = mempcpy(at, &record, record_size(record.kind));
  }
}

// Time is counted in launches, so that the lag is the same on any machine.
static void lag_behind(const Buffer *buffer) {
  size_t until = launched + buffer->length * SETTING(DELIVERY_LAG, 0);
  for (size_t seen = 0; launched < until && launched != seen; usleep(LAG_POLL_US)) seen = launched;
}

static void deliver(Selection selection) {
  pthread_mutex_lock(&delivery_lock);
  uint64_t now = gpu_now();
  for (Buffer *buffer = take(selection, now), *next; buffer; buffer = next) {
    lag_behind(buffer);
    write_records(buffer, now);
    complete_buffer(NULL, 0, buffer->bytes, buffer->size, buffer->used);
    next = buffer->next;
    free(buffer->entries);
    free(buffer);
  }
  pthread_mutex_unlock(&delivery_lock);
}

static void *deliver_full_buffers(void *unused) {
  for (uint64_t waited_ms = 0;; waited_ms += WORKER_TICK_MS) {
    uint32_t period_ms = flush_period_ms;
    if (waited_ms >= (period_ms ? period_ms : DEFAULT_PERIOD_MS)) {
      deliver(FULL_AND_COMPLETE);
      waited_ms = 0;
    }
    usleep(WORKER_TICK_MS * 1000);
  }
  return unused;
}

// The tightest of several readings, in case the thread is preempted during one.
static int64_t measure_clock_offset(void) {
  uint64_t tightest = UINT64_MAX;
  int64_t offset = 0;
  for (int i = 0; i < 20; i++) {
    uint64_t before = gpu_now();
    uint64_t reading = tool_clock ? tool_clock() : clock_ns(CLOCK_REALTIME);
    uint64_t spread = gpu_now() - before;
    if (spread < tightest) {
      tightest = spread;
      offset = (int64_t)(reading - before - spread / 2);
    }
  }
  return offset;
}

static void start_worker(void) {
  pthread_t worker;
  pthread_create(&worker, NULL, deliver_full_buffers, NULL);
  pthread_detach(worker);
}

void forget_activities(void) {
  for (int kind = 0; kind < CUPTI_ACTIVITY_KIND_COUNT; kind++) enabled[kind] = false;
  if (take(ALL, 0)) misuse("the tool did not flush before cuptiFinalize");
  request_buffer = NULL;
  complete_buffer = NULL;
  tool_clock = NULL;
  clock_is_fixed = expects_zeroed_buffers = false;
  buffers_are_per_thread = PER_THREAD_BY_DEFAULT;
  flush_period_ms = 0;
}

uint64_t tracing_clock_ahead(void) { return (uint64_t)clock_offset; }

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc clock) {
  if (!clock) return CUPTI_ERROR_INVALID_PARAMETER;
  tool_clock = clock;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute attribute, size_t *size,
                                      void *value) {
  if (!size || !value) return CUPTI_ERROR_INVALID_PARAMETER;
  if (*size == 0) return CUPTI_ERROR_PARAMETER_SIZE_NOT_SUFFICIENT;
  if (attribute == CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER) {
    expects_zeroed_buffers = *(uint8_t *)value;
  } else if (attribute == CUPTI_ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER) {
    if (request_buffer && buffers_are_per_thread != *(uint8_t *)value) {
      misuse("the kind of buffers was changed after their callbacks were given");
    }
    buffers_are_per_thread = *(uint8_t *)value;
  }
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  if (!request || !complete) return CUPTI_ERROR_INVALID_PARAMETER;
  complete_buffer = complete;
  request_buffer = request;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  MAY_HANG();
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (kind >= CUPTI_ACTIVITY_KIND_COUNT || !record_size(kind)) return CUPTI_ERROR_INVALID_KIND;
  CUptiResult result = SETTING(ENABLE_ERROR, attach_to_driver());
  if (result != CUPTI_SUCCESS) return result;
  // A timestamp callback that comes later has no effect.
  if (!clock_is_fixed) clock_offset = measure_clock_offset() + SETTING(CLOCK_SKEW_NS, 0);
  clock_is_fixed = true;
  pthread_once(&once, start_worker);
  enabled[kind] = true;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
  MAY_HANG();
  if (kind >= CUPTI_ACTIVITY_KIND_COUNT) return CUPTI_ERROR_INVALID_KIND;
  enabled[kind] = false;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushPeriod(uint32_t milliseconds) {
  flush_period_ms = milliseconds;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag) {
  MAY_HANG();
  refuse_while_finalizing();
  if (!complete_buffer) return CUPTI_ERROR_INVALID_OPERATION;
  if (is_patched(0)) fprintf(stderr, "fake: a flush can deadlock with a patched launch\n");
  deliver(flag & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED ? ALL : COMPLETE);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t valid, CUpti_Activity **record) {
  if (!buffer || !record) return CUPTI_ERROR_INVALID_PARAMETER;
  uint8_t *next = *record ? (uint8_t *)*record + record_size((*record)->kind) : buffer;
  if (next >= buffer + valid) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  *record = (CUpti_Activity *)next;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t stream, size_t *count) {
  if (!count) return CUPTI_ERROR_INVALID_PARAMETER;
  *count = atomic_exchange(&dropped, 0);
  return CUPTI_SUCCESS;
}
