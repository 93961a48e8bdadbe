/* The words, types and values of LLVM's text form. After the first problem, reading does nothing more. */
#pragma once

#include "base/table.h"
#include "kernel/ir/ir.h"

struct ir_reader {
    struct arena *arena;
    const char *module, *at;
    const char *problem;
    struct kernel *kernel;
    struct table value_by_number;
    size_t depth;
};

void ir_refuse(struct ir_reader *reader, const char *problem);
/* Skips spaces, and the text if it comes next as a whole word or a sign. */
bool ir_accept(struct ir_reader *reader, const char *text);
void ir_expect(struct ir_reader *reader, const char *text);
const char *ir_read_word(struct ir_reader *reader);
uint64_t ir_read_number(struct ir_reader *reader);
/* Skips what may stand between a type and its value, or before a type. Gives whether nsw was among it. */
bool ir_skip_attributes(struct ir_reader *reader);
struct ir_type ir_read_type(struct ir_reader *reader);
struct ir_type ir_integer_type(unsigned bits);

struct value *ir_new_value(struct ir_reader *reader, enum opcode opcode, struct ir_type type);
struct value *ir_numbered_value(struct ir_reader *reader, uint64_t number);
struct value *ir_integer(struct ir_reader *reader, unsigned bits, uint64_t number);
struct value *ir_read_value(struct ir_reader *reader, struct ir_type type);
struct value *ir_read_typed_value(struct ir_reader *reader);
/* Appends it to the last block. */
void ir_place(struct ir_reader *reader, struct value *value);

/* What OpenCL's builtins and LLVM's intrinsics mean.
 * Gives the call its meaning, perhaps as another opcode. False if it has no effect and can be left out. */
bool ir_resolve_call(struct ir_reader *reader, struct value *call, const char *symbol);

/* One instruction, from after its result's name. Branches and phis name blocks by LLVM's numbers for now.
 * False if it is to be left out. */
bool ir_read_instruction(struct ir_reader *reader, struct value *value);
