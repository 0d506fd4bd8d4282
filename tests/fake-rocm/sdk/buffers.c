// Buffers, which only PC samples fill. Their callbacks come on a thread of the SDK.
#include "sdk.h"

enum { FIRST_HANDLE = 9300, MAX_BUFFERS = 16 };

struct Buffer {
  BufferId id;
  ContextId context;
  size_t size, watermark, used, count, flushes;
  bool is_lossless;
  rocprofiler_buffer_tracing_cb_t callback;
  void *data;
  rocprofiler_record_header_t **headers;
  // Since its creation.
  _Atomic uint64_t dropped;
};

static Buffer buffers[MAX_BUFFERS];
static int buffer_count;
// Held while a callback runs, so that a slow one holds up whoever has a record to add.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static __thread bool in_callback;

Buffer *find_buffer(BufferId id) {
  uint64_t index = id.handle - FIRST_HANDLE;
  return index < (uint64_t)buffer_count ? &buffers[index] : NULL;
}

Status rocprofiler_create_buffer(ContextId context, size_t size, size_t watermark,
                                 rocprofiler_buffer_policy_t policy,
                                 rocprofiler_buffer_tracing_cb_t callback, void *data,
                                 BufferId *id) {
  ADMIT_WHILE_CONFIGURING();
  if (find_buffer(*id)) return ERROR(SERVICE_ALREADY_CONFIGURED);
  if (!find_context(context)) MISUSE("a buffer for a context that does not exist");
  if (buffer_count == MAX_BUFFERS) return ERROR(BUFFER_NOT_FOUND);
  id->handle = FIRST_HANDLE + buffer_count;
  buffers[buffer_count++] = (Buffer){.id = *id,
                                     .context = context,
                                     .size = size,
                                     .watermark = watermark,
                                     .is_lossless = policy == ROCPROFILER_BUFFER_POLICY_LOSSLESS,
                                     .callback = callback,
                                     .data = data,
                                     .headers = calloc(size / 8 + 1, sizeof(void *))};
  return OK;
}

void forbid_in_buffer_callback(const char *what) {
  if (in_callback) MISUSE("%s inside a buffer's callback, which deadlocks", what);
}

static void *deliver(void *argument) {
  Buffer *it = argument;
  in_callback = true;
  it->callback(it->context, it->id, it->headers, it->count, it->data, it->dropped);
  for (size_t i = 0; i < it->count; i++) {
    take_back(it->headers[i]->payload, *(uint64_t *)it->headers[i]->payload);
    take_back(it->headers[i], sizeof *it->headers[i]);
  }
  it->count = it->used = 0;
  return NULL;
}

// An empty buffer gives no callback, whatever it has dropped.
static void flush(Buffer *it) {
  it->flushes++;
  if (!it->count) return;
  pthread_t thread;
  pthread_create(&thread, NULL, deliver, it);
  pthread_join(thread, NULL);
}

// Each flush turns to the other of two halves. A discarding buffer has only the first.
static bool has_memory(const Buffer *it) { return it->is_lossless || it->flushes % 2 == 0; }

void put(Buffer *it, uint32_t kind, const void *record) {
  uint64_t *payload = lend(record);
  pthread_mutex_lock(&lock);
  if (it->is_lossless && it->used + *payload > it->size) flush(it);
  if (has_memory(it) && it->used + *payload <= it->size) {
    rocprofiler_record_header_t *header = it->headers[it->count++] = malloc(sizeof *header);
    header->category = ROCPROFILER_BUFFER_CATEGORY_PC_SAMPLING;
    header->kind = kind;
    header->payload = payload;
    it->used += *payload;
    if (it->used >= it->watermark) flush(it);
  } else {
    it->dropped += has_memory(it);
    free(payload);
  }
  pthread_mutex_unlock(&lock);
}

void count_dropped(Buffer *it, uint64_t count) { it->dropped += count; }

Status rocprofiler_flush_buffer(BufferId id) {
  ADMIT();
  forbid_in_buffer_callback("a flush");
  Buffer *it = find_buffer(id);
  if (!it) return ERROR(BUFFER_NOT_FOUND);
  if (find_context(it->context)->samples) {
    if (!hsa_is_up) return ERROR(HSA_NOT_LOADED);
    drain_samples();
  }
  pthread_mutex_lock(&lock);
  flush(it);
  pthread_mutex_unlock(&lock);
  return OK;
}
