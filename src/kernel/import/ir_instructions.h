/* One instruction, from after its result's name. Branches and phis name blocks by LLVM's numbers for now. */
#pragma once

#include "kernel/import/ir_tokens.h"

/* False if it is to be left out. */
bool ir_read_instruction(struct ir_reader *reader, struct value *value);
