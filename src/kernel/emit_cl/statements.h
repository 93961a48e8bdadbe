/* One value of a bundle as OpenCL C. The kernel has `id0` to `id2`, of member 0, and `member`, of lane 0. */
#pragma once

#include "kernel/emit_cl/bundle.h"

#include <stdio.h>

struct bundle_writer {
    struct arena *arena;
    FILE *out;
    const struct bundle *bundle;
    size_t part;
    const char **parameters; /* the text of each */
};

/* How many variables hold the value. */
size_t piece_count(const struct bundle_writer *writer, const struct value *value);
const char *piece_name(const struct bundle_writer *writer, const struct value *value, size_t piece);
const char *piece_type(const struct bundle_writer *writer, const struct value *value);
/* The operand, in the form in which that piece of its user is held. */
const char *operand_text(const struct bundle_writer *writer, const struct value *user, size_t piece,
                         const struct value *operand);
void write_statements(const struct bundle_writer *writer, const struct value *value);
