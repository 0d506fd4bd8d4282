// Code objects and their kernels' symbols, announced on the thread that loads or unloads them.
#include "sdk.h"

typedef struct Loaded {
  struct Loaded *next;
  const CodeObject *object;
  rocprofiler_callback_tracing_code_object_load_data_t payload;
  char *uri;
  Audience audience, of_kernels[MAX_KERNELS];
} Loaded;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Loaded *all;

static void announce_kernel(Loaded *it, int index, rocprofiler_callback_phase_t phase) {
  const Kernel *kernel = &it->object->kernels[index];
  char *name = malloc(strlen(kernel->name) + sizeof ".kd");
  sprintf(name, "%s.kd", kernel->name);
  uint64_t descriptor = it->object->load_base + 64 * index;
  uint64_t entry = it->object->load_base + kernel->offset;
  rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t payload = {
      .size = sizeof payload,
      .kernel_id = kernel->id,
      .code_object_id = kernel->code_object,
      .kernel_name = name,
      .kernel_object = descriptor,
      .kernarg_segment_size = 16,
      .kernarg_segment_alignment = 16,
      .sgpr_count = 32,
      .arch_vgpr_count = 12,
      .accum_vgpr_count = 4,
      .kernel_code_entry_byte_offset = entry - descriptor,
      .kernel_address = {entry},
  };
  announce(&it->of_kernels[index], ROCPROFILER_CODE_OBJECT_DEVICE_KERNEL_SYMBOL_REGISTER, phase,
           &payload);
  take_back(name, strlen(name));
}

// In both phases the code object comes before its kernels.
static void announce_all(Loaded *it, rocprofiler_callback_phase_t phase) {
  char *uri = strdup(it->uri);
  it->payload.uri = uri;
  announce(&it->audience, ROCPROFILER_CODE_OBJECT_LOAD, phase, &it->payload);
  take_back(uri, strlen(uri));
  for (int i = 0; i < it->object->kernel_count; i++) announce_kernel(it, i, phase);
}

void loaded(CodeObject *object) {
  static uint64_t last_object, last_kernel;
  Loaded *it = calloc(1, sizeof *it);
  pthread_mutex_lock(&lock);
  it->next = all;
  all = it;
  it->object = object;
  it->uri = strdup(object->uri);
  it->audience = gather(KIND(CODE_OBJECT), ANY_OPERATION);
  it->payload.size = sizeof it->payload;
  it->payload.code_object_id = ++last_object;
  it->payload.agent_id = agent_of(object->gpu);
  it->payload.load_base = it->payload.load_delta = object->load_base;
  it->payload.load_size = object->load_size;
  if (object->file >= 0) {
    it->payload.storage_type = ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_FILE;
    it->payload.storage_file = object->file;
  } else {
    it->payload.storage_type = ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_MEMORY;
    it->payload.memory_base = (uint64_t)object->image;
    it->payload.memory_size = object->size;
  }
  for (int i = 0; i < object->kernel_count; i++) {
    object->kernels[i].id = ++last_kernel;
    object->kernels[i].code_object = last_object;
    it->of_kernels[i] = it->audience;
  }
  TELL("traces", "code object %lu at %lu", last_object, object->load_base);
  announce_all(it, PHASE(LOAD));
  pthread_mutex_unlock(&lock);
}

// All of them, for null.
void unloaded(const CodeObject *object) {
  pthread_mutex_lock(&lock);
  for (Loaded **link = &all, *it; (it = *link);) {
    if (object && it->object != object) {
      link = &it->next;
      continue;
    }
    *link = it->next;
    announce_all(it, PHASE(UNLOAD));
    free(it->uri);
    free(it);
  }
  pthread_mutex_unlock(&lock);
}

void unload_all(void) { unloaded(NULL); }
