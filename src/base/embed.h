/* A file's content as a string in the program. The path counts from the top of the tree. */
#pragma once

#define EMBED_TEXT(name, path)                                                                               \
    __asm__(".pushsection .rodata\n" #name ":\n.incbin \"" path "\"\n.byte 0\n.popsection");                 \
    extern const char name[] __attribute__((visibility("hidden")))
