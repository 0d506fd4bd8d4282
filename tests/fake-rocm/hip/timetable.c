// When work starts and ends, and the runtime's thread that reports the ends.
#include <pthread.h>
#include <unistd.h>

#include "runtime.h"

enum { LATENCY_NS = 5000, POLL_US = 500 };

typedef struct Work {
  struct Work *next;
  int gpu;
  bool is_kernel;
  uint64_t start, end;
  Watch *watch;
} Work;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
// The newest first.
static Work *unreported;
static struct {
  uint64_t free_at, held_until, reported_busy_ns;
} gpus[MAX_GPUS];

static uint64_t later(uint64_t a, uint64_t b) { return a > b ? a : b; }

void schedule(Stream *stream, const Command *command) {
  Work *work = malloc(sizeof *work);
  *work = (Work){.gpu = stream->gpu, .is_kernel = command->packet.kernel};
  if (hooks.dispatch && work->is_kernel) {
    Packet packet = command->packet;
    packet.gpu = stream->gpu;
    packet.queue = stream->queue;
    work->watch = hooks.dispatch(&packet);
  } else if (hooks.copy) {
    work->watch = hooks.copy(&command->copy);
  }
  bool alone = work->watch && work->watch->runs_alone;

  pthread_mutex_lock(&lock);
  __auto_type gpu = &gpus[stream->gpu];
  uint64_t ready = later(now() + LATENCY_NS, stream->free_at);
  work->start = later(ready, alone ? gpu->free_at : gpu->held_until);
  stream->free_at = work->end = work->start + command->duration;
  gpu->free_at = later(gpu->free_at, work->end);
  if (alone) gpu->held_until = work->end;
  work->next = unreported;
  unreported = work;
  pthread_mutex_unlock(&lock);
}

// A wait does not last until the work has been reported.
static void await(const uint64_t *time) {
  pthread_mutex_lock(&lock);
  uint64_t end = *time;
  pthread_mutex_unlock(&lock);
  for (int64_t left; (left = end - now()) > 0;) {
    nanosleep(&(struct timespec){left / 1000000000, left % 1000000000}, NULL);
  }
}

void await_stream(const Stream *stream) { await(&stream->free_at); }

void await_gpu(int gpu) { await(&gpus[gpu].free_at); }

uint64_t busy_ns(int gpu) {
  pthread_mutex_lock(&lock);
  uint64_t busy = gpus[gpu].reported_busy_ns, time = now();
  for (const Work *work = unreported; work; work = work->next) {
    if (work->gpu != gpu || !work->is_kernel || work->start > time) continue;
    busy += (work->end < time ? work->end : time) - work->start;
  }
  pthread_mutex_unlock(&lock);
  return busy;
}

static Work *take_ended_by(uint64_t time) {
  Work *taken = NULL, **last = &taken;
  pthread_mutex_lock(&lock);
  for (Work **link = &unreported, *work; (work = *link);) {
    if (work->end > time) {
      link = &work->next;
      continue;
    }
    if (work->is_kernel) gpus[work->gpu].reported_busy_ns += work->end - work->start;
    *link = work->next;
    *last = work;
    last = &work->next;
  }
  *last = NULL;
  pthread_mutex_unlock(&lock);
  return taken;
}

// What has ended since the last look is reported backwards: the SDK promises no order.
static void *report(void *unused) {
  uint64_t lag = SETTING(COMPLETION_LAG_US, 200) * 1000;
  for (;; usleep(POLL_US)) {
    for (Work *work = take_ended_by(now() - lag), *next; work; work = next) {
      next = work->next;
      if (work->watch) work->watch->ended(work->watch, work->start, work->end);
      free(work);
    }
  }
  return NULL;
}

void start_reporting(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, report, NULL);
  pthread_setname_np(thread, "hsa events");
}
