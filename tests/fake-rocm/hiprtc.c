// The fake libhiprtc: every program compiles to the code object of tests/native/hip_kernels.cpp.
#include <string.h>

#include "../native/embed.h"

EMBED(code, "hip_kernels.hsaco");

int hiprtcCreateProgram(void **program, const char *source, const char *name, int header_count,
                        const char **headers, const char **header_names) {
  *program = (void *)code;
  return 0;
}

int hiprtcCompileProgram(void *program, int option_count, const char **options) { return 0; }

int hiprtcGetCodeSize(void *program, size_t *size) {
  *size = code_end - code;
  return 0;
}

int hiprtcGetCode(void *program, char *into) {
  memcpy(into, code, code_end - code);
  return 0;
}
