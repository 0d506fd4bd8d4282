// Calls that never return, as with a wedged driver.
#pragma once

#include <stdio.h>
#include <unistd.h>

#include "code.h"

// Begins a function that FAKE_CUDA_HANG may name.
#define MAY_HANG()                 \
  static _Atomic int calls_so_far; \
  hang_if_planned(__func__, calls_so_far++)

static inline void hang_if_planned(const char *call, int calls_before) {
  const char *script = SETTING_TEXT(HANG);
  const char *count = next_entry(&script, call);
  if (!count || calls_before < atoi(count)) return;
  fprintf(stderr, "fake CUPTI: %s hangs\n", call);
  for (;;) pause();
}
