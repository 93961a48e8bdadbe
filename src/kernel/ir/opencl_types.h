/* How the IR's types are spelt in OpenCL C, and which values that can express at all. */
#pragma once

#include "kernel/ir/ir.h"

/* LLVM narrows a switch's or a mask's operands to the bits that count. They are held with the rest clear. */
bool is_narrowed(struct ir_type type);
/* Both give NULL for a number that OpenCL C has no type for, and for what is no number. */
const char *scalar_name(struct ir_type type, bool is_signed);
const char *type_name(struct arena *arena, struct ir_type type, bool is_signed);
const char *space_name(unsigned spaces);
bool has_expression(const struct value *value);
