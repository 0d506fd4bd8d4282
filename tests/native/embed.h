// Puts a file into the program, from `name` to `name_end`, where a zero follows.
#pragma once

#define EMBED(name, file)                                                            \
  __asm__(".pushsection .rodata\n.balign 8\n" #name ": .incbin \"" file "\"\n" #name \
          "_end: .byte 0\n.popsection");                                             \
  __attribute__((visibility("hidden"))) extern const char name[], name##_end[]
