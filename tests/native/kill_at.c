// Preloaded, it sends SIGKILL to the process group in the middle of a chosen file operation.
//
// KILL_AT is "CALL PATTERN N": the Nth write, rename, remove or reserve of a file whose path
// matches. Half of a write is done first; the other calls are not made.
#include <dlfcn.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NEXT(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

static char planned_call[16], pattern[256];
static _Atomic int countdown;

__attribute__((constructor)) static void read_plan(void) {
  const char *plan = getenv("KILL_AT");
  int count = 0;
  if (plan && sscanf(plan, "%15s %255s %d", planned_call, pattern, &count) == 3) countdown = count;
}

// The path is that of the descriptor, and then `name` if there is one.
static bool is_due(const char *call, int descriptor, const char *name) {
  if (strcmp(call, planned_call)) return false;
  char link[32], path[2 * PATH_MAX];
  snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
  ssize_t length = readlink(link, path, PATH_MAX);
  snprintf(path + (length < 0 ? 0 : length), PATH_MAX, "%s%s", name ? "/" : "", name ? name : "");
  return !fnmatch(pattern, path, 0) && --countdown == 0;
}

static void die(void) {
  kill(0, SIGKILL);
  for (;;) pause();
}

ssize_t write(int descriptor, const void *bytes, size_t size) {
  if (!is_due("write", descriptor, NULL)) return NEXT(write)(descriptor, bytes, size);
  NEXT(write)(descriptor, bytes, size / 2);
  die();
  return -1;
}

ssize_t pwrite64(int descriptor, const void *bytes, size_t size, off64_t at) {
  if (!is_due("write", descriptor, NULL)) return NEXT(pwrite64)(descriptor, bytes, size, at);
  NEXT(pwrite64)(descriptor, bytes, size / 2, at);
  die();
  return -1;
}

int renameat(int from_folder, const char *from, int to_folder, const char *to) {
  if (is_due("rename", from_folder, from)) die();
  return NEXT(renameat)(from_folder, from, to_folder, to);
}

int unlinkat(int folder, const char *name, int flags) {
  if (is_due("remove", folder, name)) die();
  return NEXT(unlinkat)(folder, name, flags);
}

int posix_fallocate(int descriptor, off_t at, off_t size) {
  if (is_due("reserve", descriptor, NULL)) die();
  return NEXT(posix_fallocate)(descriptor, at, size);
}
