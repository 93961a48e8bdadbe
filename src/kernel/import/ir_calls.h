/* What OpenCL's builtins and LLVM's intrinsics mean. */
#pragma once

#include "kernel/import/ir_tokens.h"

/* Gives the call its meaning, perhaps as another opcode. False if it has no effect and can be left out. */
bool ir_resolve_call(struct ir_reader *reader, struct value *call, const char *symbol);
