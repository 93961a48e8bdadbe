/* A kernel as a graph of values, read from clang's LLVM IR. Arenas here end the process when exhausted. */
#pragma once

#include "base/arena.h"

#include <string.h>

/* Numbered as in SPIR. */
enum space { SPACE_PRIVATE, SPACE_GLOBAL, SPACE_CONSTANT, SPACE_LOCAL, SPACE_GENERIC };

enum type_kind { TYPE_VOID, TYPE_INTEGER, TYPE_FLOAT, TYPE_POINTER, TYPE_AGGREGATE };

struct ir_type {
    enum type_kind kind;
    unsigned bits, length; /* a vector has its elements' kind and bits, and a length above 1 */
    enum space space;
    size_t size;
};

enum opcode {
    IR_UNDEFINED, /* used, but not yet read */
    IR_PARAMETER,
    IR_CONSTANT,
    IR_GLOBAL, /* somewhere in a table or a local variable */
    IR_SAMPLER,
    IR_BINARY,
    IR_NEGATE,
    IR_COMPARE,
    IR_CAST,
    IR_SELECT,
    IR_PHI,
    IR_EXTRACT,
    IR_INSERT,
    IR_SHUFFLE,
    IR_ADDRESS,
    IR_ALLOCA,
    IR_LOAD,
    IR_STORE, /* operands: value, address */
    IR_QUERY, /* get_global_id and its kin */
    IR_CALL,
    IR_BRANCH, /* to targets[i] if operands[0] equals operands[i], else to targets[0] */
    IR_RETURN
};

enum call_kind {
    CALL_PURE,
    CALL_READ,  /* vload_half: `size` bytes at its last operand */
    CALL_WRITE, /* vstore_half */
    CALL_COPY,  /* operands: target, source, size */
    CALL_FILL,  /* operands: target, byte, size */
    CALL_IMAGE_READ,
    CALL_IMAGE_WRITE,
    CALL_IMAGE_SIZE,
    CALL_PRINT,
    CALL_OTHER /* may read and write anything that its pointers lead to */
};

struct value {
    enum opcode opcode;
    const char *name; /* of the instruction, predicate or builtin */
    struct ir_type type;
    size_t index, block; /* block is NONE outside the body */
    LIST(struct value *) operands;
    index_list targets; /* blocks: a branch's destinations, or a phi's sources */
    uint64_t number; /* a parameter's place, a query's axis, a sampler's flags, an address's fixed offset */
    LIST(uint64_t) numbers; /* a constant's components, or the scales of an address's operands */
    size_t size, alignment; /* of the memory that it accesses or allocates */
    bool cannot_overflow;   /* as a signed number */
    enum call_kind call;
    LIST(const char *) operand_types; /* of a call, in OpenCL C; a pointer's is what it points at */

    /* Where a pointer may lead: bit masks of parameters and of address spaces. */
    uint64_t roots;
    unsigned spaces;
};

struct block {
    LIST(struct value *) values; /* phis first, and a branch or a return last */
};

enum parameter_kind {
    PARAMETER_NUMBER,
    PARAMETER_STRUCT,
    PARAMETER_POINTER,
    PARAMETER_IMAGE,
    PARAMETER_SAMPLER
};

struct parameter {
    enum parameter_kind kind;
    struct value *value;
    const char *type_name, *access; /* as the source spells them */
    const char *element;            /* a builtin scalar type, or NULL */
    bool is_read, is_written;
};

enum { MAX_PARAMETERS = 64 };

struct kernel {
    const char *name;
    LIST(struct parameter) parameters;
    LIST(struct block) blocks; /* each after those that lead to it, apart from loops */
    LIST(struct value *) values;

    bool has_barriers;
    bool cooperates;  /* through barriers, local memory, atomics or group functions */
    bool uses_groups; /* asks about its group, calls a group function, or requires a size */
    bool has_local_variables;
    bool has_variables;      /* in its program, which last from launch to launch */
    bool has_side_effects;   /* it prints, or its program has variables */
    bool can_be_regenerated; /* all of it can be written as OpenCL C again */
    bool can_demote_kernels; /* every kernel of its program would also compile as a function */
};

static inline bool is_named(const struct value *value, const char *name)
{
    return value->name && strcmp(value->name, name) == 0;
}

/* The branch or the return that ends it. */
static inline const struct value *terminator(const struct kernel *kernel, size_t block)
{
    return LAST(kernel->blocks.items[block].values);
}

#define OPERAND(value, place) ((value)->operands.items[place])

/* How the IR's types are spelt in OpenCL C, and which values that can express at all. */

/* LLVM narrows a switch's or a mask's operands to the bits that count. They are held with the rest clear. */
bool is_narrowed(struct ir_type type);
/* Both give NULL for a number that OpenCL C has no type for, and for what is no number. */
const char *scalar_name(struct ir_type type, bool is_signed);
const char *type_name(struct arena *arena, struct ir_type type, bool is_signed);
const char *space_name(unsigned spaces);
bool has_expression(const struct value *value);
