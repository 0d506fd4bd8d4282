// An outside tool: an ITT collector that appends "THREAD VERB NAME" lines to $ITT_LOG.
// ITT looks each function up by its name, and passes our own handles back to us.
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
  uint64_t parts[3];
} Id;

static int log_file;

__attribute__((constructor)) static void open_log(void) {
  log_file = open(getenv("ITT_LOG"), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
}

const char *__itt_api_version(void) { return "listener"; }

// ITT reads a domain's first word to learn whether it is enabled.
void *__itt_domain_create(const char *name) {
  static int domain[16] = {1};
  return domain;
}

char *__itt_string_handle_create(const char *name) { return strdup(name); }

void __itt_task_begin(void *domain, Id task, Id parent, const char *name) {
  dprintf(log_file, "%d push %s\n", gettid(), name);
}

void __itt_task_end(void *domain) { dprintf(log_file, "%d pop \n", gettid()); }
