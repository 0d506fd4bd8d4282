// Modules, of PTX or a cubin. Loading is lazy: a module is loaded when its first function is asked
// for, and a library when its first kernel is launched.
#include <elf.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "driver.h"

struct CUmod_st {
  char *image;
  size_t size;
  CUcontext loaded_in;
  CUpti_ModuleResourceData code;
};

static bool is_cubin(const void *image) { return !strncmp(image, ELFMAG, SELFMAG); }

// A cubin ends with one of its two tables.
static size_t size_of(const void *image) {
  if (!is_cubin(image)) return strlen(image) + 1;
  Elf64_Ehdr header;
  memcpy(&header, image, sizeof header);
  size_t sections_end = header.e_shoff + header.e_shnum * header.e_shentsize;
  size_t segments_end = header.e_phoff + header.e_phnum * header.e_phentsize;
  return sections_end > segments_end ? sections_end : segments_end;
}

static char *read_file(const char *path, size_t *size) {
  FILE *file = fopen(path, "r");
  fseek(file, 0, SEEK_END);
  char *bytes = malloc(*size = ftell(file));
  rewind(file);
  *size = fread(bytes, 1, *size, file);
  fclose(file);
  return bytes;
}

static CUresult new_module(CUmodule *out, const void *image) {
  static _Atomic uint32_t next_id = 1;
  CUmodule module = *out = calloc(1, sizeof *module);
  module->size = size_of(image);
  module->image = memcpy(malloc(module->size), image, module->size);
  module->code = (CUpti_ModuleResourceData){next_id++, module->size, module->image};
  if (!is_cubin(image) && SETTING_TEXT(JIT_CUBIN)) {
    module->code.pCubin = read_file(SETTING_TEXT(JIT_CUBIN), &module->code.cubinSize);
  }
  return CUDA_SUCCESS;
}

const CUpti_ModuleResourceData *load_module(CUmodule module) {
  if (!module->loaded_in) {
    module->loaded_in = current_context();
    report_resource(CUPTI_CBID_RESOURCE_MODULE_LOADED, module->loaded_in, &module->code);
  }
  return &module->code;
}

static CUresult unload(CUmodule module) {
  if (module->loaded_in) {
    report_resource(CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING, module->loaded_in, &module->code);
  }
  // A tool that kept the pointer finds other bytes.
  explicit_bzero((char *)module->code.pCubin, module->code.cubinSize);
  if (module->code.pCubin != module->image) free((char *)module->code.pCubin);
  free(module->image);
  *module = (struct CUmod_st){0};
  return CUDA_SUCCESS;
}

static int declared_shared_bytes(const char *entry) {
  const char *shared = strstr(entry, ".shared .align");
  return shared && shared < strchr(entry, '}') ? atoi(strchr(shared, '[') + 1) : 0;
}

static CUresult find_function(CUfunction *function, CUmodule module, const char *name, bool loads) {
  bool cubin = is_cubin(module->image);
  char *text;
  size_t length = asprintf(&text, cubin ? ".text.%s" : ".entry %s(", name) + cubin;
  const char *entry = memmem(module->image, module->size, text, length);
  free(text);
  if (!entry) return CUDA_ERROR_NOT_FOUND;
  if (loads) load_module(module);
  *function = malloc(sizeof **function);
  **function = (struct CUfunc_st){strdup(name), module, cubin ? 0 : declared_shared_bytes(entry),
                                  !strcmp(name, "spin") || !strcmp(name, "calibrate"),
                                  !strcmp(name, "dense")};
  return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
  TRACED(cuModuleLoadData, new_module(module, image), module, image);
}

CUresult cuModuleUnload(CUmodule module) { TRACED(cuModuleUnload, unload(module), module); }

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
  TRACED_WITHOUT_CONTEXT(cuModuleGetFunction, find_function(function, module, name, true), function,
                         module, name);
}

CUresult cuLibraryLoadData(CUlibrary *library, const void *image, CUjit_option *jit,
                           void **jit_values, unsigned jit_count, CUlibraryOption *options,
                           void **values, unsigned count) {
  TRACED_WITHOUT_CONTEXT(cuLibraryLoadData, new_module((CUmodule *)library, image), library, image,
                         jit, jit_values, jit_count, options, values, count);
}

CUresult cuLibraryUnload(CUlibrary library) {
  TRACED_WITHOUT_CONTEXT(cuLibraryUnload, unload((CUmodule)library), library);
}

CUresult cuLibraryGetKernel(CUkernel *kernel, CUlibrary library, const char *name) {
  TRACED_WITHOUT_CONTEXT(cuLibraryGetKernel,
                         find_function((CUfunction *)kernel, (CUmodule)library, name, false),
                         kernel, library, name);
}
