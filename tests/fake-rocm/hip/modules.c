// Code objects: where they come from, and the kernels in their symbol tables.
#include <ctype.h>
#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../../native/embed.h"
#include "runtime.h"

enum { PAGE = 4096, LOAD_SIZE = 1 << 16 };

EMBED(blit_code, "blits.hsaco");

static CodeObject *blits[MAX_GPUS];

static const Elf64_Shdr *sections(const Elf64_Ehdr *elf) { return (void *)elf + elf->e_shoff; }

// Linkers put the section headers last.
static size_t size_of(const Elf64_Ehdr *elf) {
  return elf->e_shoff + elf->e_shnum * sizeof(Elf64_Shdr);
}

static void find_kernels(CodeObject *object) {
  const Elf64_Ehdr *elf = object->image;
  for (const Elf64_Shdr *table = sections(elf); table < sections(elf) + elf->e_shnum; table++) {
    if (table->sh_type != SHT_DYNSYM) continue;
    const char *names = object->image + sections(elf)[table->sh_link].sh_offset;
    const Elf64_Sym *symbol = object->image + table->sh_offset;
    for (size_t left = table->sh_size / sizeof *symbol; left > 0; left--, symbol++) {
      if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || object->kernel_count == MAX_KERNELS)
        continue;
      object->kernels[object->kernel_count++] = (Kernel){.name = strdup(names + symbol->st_name),
                                                         .offset = symbol->st_value,
                                                         .size = symbol->st_size};
    }
  }
}

// The image, the URI and the file last only as long as the SDK's callbacks.
static CodeObject *load(int gpu, const void *image, const char *uri, int file) {
  static _Atomic uint64_t next_base = 0x7e0000000000;
  size_t size = size_of(image);
  void *copy = memcpy(malloc(size), image, size);
  char in_memory[80];
  sprintf(in_memory, "memory://%d#offset=%p&size=%zu", getpid(), copy, size);
  CodeObject *object = malloc(sizeof *object);
  *object = (CodeObject){.gpu = gpu,
                         .uri = uri ?: in_memory,
                         .file = file,
                         .image = copy,
                         .size = size,
                         .load_base = atomic_fetch_add(&next_base, LOAD_SIZE),
                         .load_size = LOAD_SIZE};
  find_kernels(object);
  if (hooks.loaded) hooks.loaded(object);
  explicit_bzero(copy, size);
  free(copy);
  object->image = object->uri = NULL;
  return object;
}

static const Kernel *find(const CodeObject *object, const char *name) {
  for (int i = 0; i < object->kernel_count; i++) {
    if (!strcmp(object->kernels[i].name, name)) return &object->kernels[i];
  }
  return NULL;
}

void load_blits(int gpu) { blits[gpu] = load(gpu, blit_code, NULL, -1); }

const Kernel *blit(int gpu, const char *name) { return find(blits[gpu], name); }

static hipError_t load_data(hipModule_t *module, const void *image) {
  if (memcmp(image, ELFMAG, SELFMAG)) return hipErrorInvalidImage;
  *module = (hipModule_t)load(current_gpu(), image, NULL, -1);
  return hipSuccess;
}

hipError_t hipModuleLoadData(hipModule_t *module, const void *image) {
  return TRACED(hipModuleLoadData, NULL, load_data(module, image), module, image);
}

static void write_uri(char *uri, const char *path, size_t offset, size_t size) {
  char absolute[PATH_MAX];
  uri += sprintf(uri, "file://");
  for (const unsigned char *c = (void *)realpath(path, absolute); *c; c++) {
    bool plain = (*c < 128 && isalnum(*c)) || strchr("/_.~-", *c);
    uri += sprintf(uri, plain ? "%c" : "%%%02X", *c);
  }
  sprintf(uri, "#offset=%zu&size=%zu", offset, size);
}

// As in a bundle, the code object may begin at any page of the file.
static hipError_t load_file(hipModule_t *module, const char *path) {
  int file = open(path, O_RDONLY);
  if (file < 0) return hipErrorFileNotFound;
  size_t length = lseek(file, 0, SEEK_END), offset = 0;
  const char *bytes = mmap(NULL, length, PROT_READ, MAP_PRIVATE, file, 0);
  while (offset < length && memcmp(bytes + offset, ELFMAG, SELFMAG)) offset += PAGE;
  if (offset < length) {
    char uri[4 * PATH_MAX];
    write_uri(uri, path, offset, size_of((const void *)bytes + offset));
    int storage = SETTING(FILES_MAPPED, 0) ? -1 : file;
    *module = (hipModule_t)load(current_gpu(), bytes + offset, uri, storage);
  }
  munmap((void *)bytes, length);
  close(file);
  return offset < length ? hipSuccess : hipErrorInvalidImage;
}

hipError_t hipModuleLoad(hipModule_t *module, const char *path) {
  return TRACED(hipModuleLoad, NULL, load_file(module, path), module, path);
}

static hipError_t get_function(hipFunction_t *function, hipModule_t module, const char *name) {
  *function = (hipFunction_t)find((CodeObject *)module, name);
  return *function ? hipSuccess : hipErrorNotFound;
}

hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t module, const char *name) {
  return TRACED(hipModuleGetFunction, NULL, get_function(function, module, name), function, module,
                name);
}

// The kernels stay, for launches that are yet to be reported.
static hipError_t unload(const CodeObject *object) {
  if (hooks.unloaded) hooks.unloaded(object);
  return hipSuccess;
}

hipError_t hipModuleUnload(hipModule_t module) {
  return TRACED(hipModuleUnload, NULL, unload((CodeObject *)module), module);
}
