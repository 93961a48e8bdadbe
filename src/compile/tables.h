/* What tells a session which routines to run on which memory. */
#pragma once

#include "compile/frame/frame.h"

/* Tasks whose routines have the same name share one. NULL for a command that is no launch. */
const char *routine_name(const struct frame *frame, const struct task *task);
/* A frame without a plan gives an empty table. */
LLVMModuleRef make_tables(const struct frame frames[TABLE_KIND_COUNT]);
