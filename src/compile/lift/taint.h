/* Which of a work-item's values are data, and whether it treats all data alike. */
#pragma once

#include "base/table.h"
#include "compile/item/item.h"
#include "compile/statement/statement.h"

/* The values that follow from what memory holds. */
struct taint {
    const struct item *item;
    value_list instructions; /* each after its operands, but for phis */
    struct table is_data;
};

struct taint find_taint(const struct item *item);
bool is_data(const struct taint *taint, LLVMValueRef value);
/* Fails, with the reason, unless every input takes the same path through the same memory. */
THNEED_CHECKED thneed_status check_obliviousness(const struct item *item);

/* As in struct arithmetic; 0 for what is no number. */
uint8_t type_code(LLVMTypeRef type);
/* Such a value can hold names as it is. */
bool has_elements(LLVMValueRef value);
bool only_moves(const struct taint *taint, LLVMValueRef instruction);
bool writes_block(LLVMValueRef instruction);
unsigned count_operands(LLVMValueRef instruction);
