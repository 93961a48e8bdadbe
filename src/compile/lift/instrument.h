/* Has a work-item compute with names instead of numbers. */
#pragma once

#include "compile/lift/names.h"
#include "compile/lift/taint.h"

struct hooks {
    void (*before_write)(void *place, size_t size);
    /* Gives the name of a result. If it is NULL, that is name_of_result. */
    uint32_t (*record)(uint64_t arithmetic, uint64_t a, uint64_t b, uint64_t c);
};

void flatten_branches(const struct item *item);
/* Both are for an item that has passed check_obliviousness. */
void spell_choices_alike(const struct item *item);
void instrument(const struct item *item, struct hooks hooks);
