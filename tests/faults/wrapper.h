/* Every wrapped function takes integers and pointers only, each in a register or a stack slot of its own. So
 * one signature passes on the arguments of all. The linker's --wrap gives the names. */
#pragma once

#include "faults.h"

#include <stdint.h>

typedef intptr_t word;

#define PARAMETERS                                                                                           \
    word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, word k, word l, word m,  \
        word n
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l, m, n
#define ARGUMENT(place) ((word[]){ARGUMENTS}[place])

#define WRAP(name)                                                                                           \
    word __real_##name(PARAMETERS);                                                                          \
    word __wrap_##name(PARAMETERS)
#define REAL(name) __real_##name(ARGUMENTS)

static inline void *as_pointer(word value)
{
    return (void *)value; /* NOLINT(performance-no-int-to-ptr) */
}
