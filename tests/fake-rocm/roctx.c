// The fake librocprofiler-sdk-roctx. Like HIP, it turns to the SDK at its first call.
#include <pthread.h>

#include "register.h"

static __thread int depth;

static void start(void) { offer_table("roctx", 10000, NULL); }

static void enter(const char *call, const char *text) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start);
  TELL("roctx", "roctx %s %s", call, text);
}

void roctxMarkA(const char *text) { enter("mark", text); }

int roctxRangePushA(const char *text) {
  enter("push", text);
  return depth++;
}

int roctxRangePop(void) {
  if (depth == 0) MISUSE("roctxRangePop on a thread with no open range");
  enter("pop", "");
  return --depth;
}
