/* Values as OpenCL C. Every integer is held in an unsigned type, and a truth value as a uchar of 0 or 1. */
#pragma once

#include "kernel/emit_cl/emit_cl.h"

const char *literal(struct arena *arena, struct ir_type type, const uint64_t *components);
/* From a kernel argument. NULL if the size is not the type's. */
const char *literal_of_bytes(struct arena *arena, struct ir_type type, struct bytes bytes);
/* The scalar of that type with the low bits of the text. */
const char *narrowed(struct arena *arena, struct ir_type type, const char *text);
/* "(type)(a, b, c)" */
const char *vector_of(struct arena *arena, const char *type, const char *const *components, size_t count);
const char *component_of(struct arena *arena, const char *vector, size_t place);

/* For arithmetic, casts, selects, shuffles, addresses and calls, given the text of each operand. Where it may
 * be computed although the kernel would not have, it must be total: no overflow, no division by zero. */
const char *expression(struct arena *arena, const struct value *value, const char *const *operands,
                       bool is_total);

/* For scalars or vectors, by the name of LLVM's predicate. */
const char *float_comparison(struct arena *arena, const char *name, const char *a, const char *b);

/* Of a query, from the texts of a work-item's id without the offset, and of the launch's sizes. */
struct query_texts {
    const char *id, *offset, *global, *local, *dimensions;
};
const char *query_expression(struct arena *arena, const char *name, struct query_texts texts);

/* With the launch's sizes as constants. */
struct query_texts launch_query_texts(struct arena *arena, const struct launch *launch, size_t axis,
                                      const char *id);
/* addressing counts from CLK_ADDRESS_NONE, in OpenCL's order. */
void write_sampler(FILE *out, const char *name, bool is_normalized, size_t addressing, bool is_linear);

/* One value of a bundle as OpenCL C. The kernel has `id0` to `id2`, of member 0, and `member`, of lane 0. */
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
