/* OpenCL C from the values of kernels, with every integer scalar and size as a constant. Each operation is a
 * statement of its own, so without options that relax it the arithmetic stays as it is. */
#pragma once

#include "kernel/emit_cl/bundle.h"
#include "kernel/emit_cl/signature.h"

/* One kernel that runs each of the bundles in turn. They share their family, their width and the extent. */
struct generated regenerate(struct arena *arena, const thneed_model *model, const struct bundle *bundles,
                            size_t count, const size_t extent[3]);

/* Between this module's files: */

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
