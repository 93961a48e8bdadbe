/* What is proven of a source as clang sees it would not hold where a driver's macros lead to other code. */
#pragma once

#include "base/arena.h"

struct guard {
    struct arena *arena;
    const char *predefined; /* as clang lists its macros */
    word_list options;      /* from read_options */
};

/* The same lines, but such that they fail to compile if they depend on the driver. */
const char *guard_source(const struct guard *guard, const char *source);
