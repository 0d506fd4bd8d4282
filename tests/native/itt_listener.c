// An outside tool: an ITT collector that appends "THREAD VERB NAME" lines to $ITT_LOG.
#define INTEL_NO_MACRO_BODY
#define INTEL_ITTNOTIFY_API_PRIVATE
#include <fcntl.h>
#include <ittnotify.h>
#include <ittnotify_config.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int log_file;

static __itt_domain *create_domain(const char *name) {
  static __itt_domain domain = {.flags = 1};
  return &domain;
}

// A handle is only ever passed back to us, so it can be the name itself.
static char *create_handle(const char *name) { return strdup(name); }

static void begin(__itt_domain *domain, __itt_id task, __itt_id parent, const char *name) {
  dprintf(log_file, "%d push %s\n", gettid(), name);
}

static void end(__itt_domain *domain) { dprintf(log_file, "%d pop \n", gettid()); }

void __itt_api_init(__itt_global *global, __itt_group_id groups) {
  log_file = open(getenv("ITT_LOG"), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  for (__itt_api_info *api = global->api_list_ptr; api->name; api++) {
    *api->func_ptr = api->null_func;
    if (!strcmp(api->name, "__itt_domain_create")) *api->func_ptr = create_domain;
    if (!strcmp(api->name, "__itt_string_handle_create")) *api->func_ptr = create_handle;
    if (!strcmp(api->name, "__itt_task_begin")) *api->func_ptr = begin;
    if (!strcmp(api->name, "__itt_task_end")) *api->func_ptr = end;
  }
}
