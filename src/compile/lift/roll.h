/* From one element's expression to terms, with its long chains of like steps rolled up into folds. */
#pragma once

#include "compile/lift/probe.h"

typedef LIST(const struct value *) value_pointers;

struct rolled {
    struct statement statement; /* with no store, and only the indexes of folds */
    size_t result;
    /* Folds do not nest. Where the steps of one have folds in them, it loads these parts from a memory. */
    value_pointers parts;
};

/* The parts' places in their memory follow those of `ordinal` other elements. */
bool roll(const struct value *expression, size_t parts_memory, size_t ordinal, struct rolled *rolled);
