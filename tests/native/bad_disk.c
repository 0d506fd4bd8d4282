// As LD_PRELOAD, makes the disk under BAD_DISK_FOLDER misbehave, for any user. The first letter of
// the file BAD_DISK_STATE says how, so a test can change it while the program runs: full,
// read-only, slow, hung, or anything else for a sound disk. Stores to a mapping are not affected.
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SLOW_MICROSECONDS = 200000, POLL_MICROSECONDS = 5000 };
typedef enum { LOOKS, CHANGES, GROWS } Need;

static const char *folder;
static const volatile char *state;

__attribute__((constructor)) static void set_up(void) {
  const char *file = getenv("BAD_DISK_STATE");
  int descriptor = file ? syscall(SYS_openat, AT_FDCWD, file, O_RDONLY) : -1;
  if (descriptor < 0) return;
  state = mmap(NULL, 1, PROT_READ, MAP_SHARED, descriptor, 0);
  close(descriptor);
  folder = getenv("BAD_DISK_FOLDER");
}

static bool is_on_disk(int descriptor, const char *name) {
  char link[64], path[PATH_MAX] = "";
  if (!folder || *state == 'o') return false;
  if (!name || name[0] != '/') {
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    if (readlink(link, path, sizeof path - 1) < 0) return false;
    name = path;
  }
  size_t length = strlen(folder);
  return strncmp(name, folder, length) == 0 && (name[length] == '/' || !name[length]);
}

// Sets errno if the call is to fail.
static bool fails(int descriptor, const char *name, Need need) {
  if (!is_on_disk(descriptor, name)) return false;
  while (*state == 'h') usleep(POLL_MICROSECONDS);
  char now = *state;
  if (now == 's' && need != LOOKS) usleep(SLOW_MICROSECONDS);
  int error = now == 'f' && need == GROWS ? ENOSPC : now == 'r' && need != LOOKS ? EROFS : 0;
  if (error) errno = error;
  return error;
}

// Room that a file has already can be written on a full disk.
static Need need_of(int descriptor, off_t end) {
  struct stat found;
  return fstat(descriptor, &found) == 0 && end <= found.st_size ? CHANGES : GROWS;
}

static Need need_to_open(int flags) { return flags & O_CREAT ? GROWS : LOOKS; }

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))
#define MODE(flags)                   \
  va_list rest;                       \
  va_start(rest, flags);              \
  mode_t mode = va_arg(rest, mode_t); \
  va_end(rest)

ssize_t write(int descriptor, const void *bytes, size_t count) {
  if (is_on_disk(descriptor, NULL) &&
      fails(descriptor, NULL, need_of(descriptor, lseek(descriptor, 0, SEEK_CUR) + count))) {
    return -1;
  }
  return syscall(SYS_write, descriptor, bytes, count);
}

// As on a real disk, the write that fills it is done in part.
ssize_t pwrite64(int descriptor, const void *bytes, size_t count, off64_t offset) {
  static __thread bool did_a_part;
  if (fails(descriptor, NULL, need_of(descriptor, offset + count))) {
    did_a_part = errno == ENOSPC && count > 1 && !did_a_part;
    if (!did_a_part) return -1;
    count /= 2;
  }
  return syscall(SYS_pwrite64, descriptor, bytes, count, offset);
}

int open64(const char *name, int flags, ...) {
  MODE(flags);
  return fails(AT_FDCWD, name, need_to_open(flags)) ? -1 : REAL(open64)(name, flags, mode);
}

int openat(int at, const char *name, int flags, ...) {
  MODE(flags);
  return fails(at, name, need_to_open(flags)) ? -1 : REAL(openat)(at, name, flags, mode);
}

int mkdir(const char *name, mode_t mode) {
  return fails(AT_FDCWD, name, CHANGES) ? -1 : REAL(mkdir)(name, mode);
}

int unlinkat(int at, const char *name, int flags) {
  return fails(at, name, CHANGES) ? -1 : REAL(unlinkat)(at, name, flags);
}

int statx(int at, const char *name, int flags, unsigned mask, struct statx *found) {
  return fails(at, name, LOOKS) ? -1 : REAL(statx)(at, name, flags, mask, found);
}

int fallocate(int descriptor, int mode, off_t offset, off_t length) {
  return fails(descriptor, NULL, GROWS) ? -1 : REAL(fallocate)(descriptor, mode, offset, length);
}

int posix_fallocate(int descriptor, off_t offset, off_t length) {
  return fails(descriptor, NULL, GROWS) ? errno : REAL(posix_fallocate)(descriptor, offset, length);
}
