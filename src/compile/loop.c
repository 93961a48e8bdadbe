#include "compile/loop.h"
#include "graph/machine_code.h"

#include <math.h>

/* Waking a thread for less costs more than it gains. */
enum { CYCLES_OF_A_PART = 4000, MOST_PARTS = 1 << 16 };

struct loop begin_loop(LLVMValueRef start, LLVMValueRef end)
{
    struct loop loop = {NULL, end, LLVMGetInsertBlock(builder), new_block()};
    LLVMBuildBr(builder, loop.header);
    LLVMPositionBuilderAtEnd(builder, loop.header);
    loop.counter = LLVMBuildPhi(builder, I64, "");
    LLVMAddIncoming(loop.counter, &start, &loop.before, 1);
    return loop;
}

void end_loop(struct loop loop, LLVMValueRef step)
{
    LLVMValueRef next = LLVMBuildNUWAdd(builder, loop.counter, step, "");
    LLVMBasicBlockRef after = new_block();
    LLVMAddIncoming(loop.counter, &next, &(LLVMBasicBlockRef){LLVMGetInsertBlock(builder)}, 1);
    LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntULT, next, loop.end, ""), loop.header, after);
    LLVMPositionBuilderAtEnd(builder, after);
}

struct routine_draft begin_routine(LLVMModuleRef module, const char *label)
{
    LLVMValueRef function = LLVMAddFunction(
        module, arena_format(&memory, "%s.run", label),
        LLVMFunctionType(LLVMVoidType(), (LLVMTypeRef[]){POINTER, I64, I64, POINTER}, 4, false));
    LLVMSetLinkage(function, LLVMInternalLinkage);
    LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlock(function, ""));
    LLVMValueRef call = LLVMGetParam(function, 0);
    return (struct routine_draft){function, call,
                                  build_load(POINTER, call, offsetof(struct routine_call, arguments)),
                                  LLVMGetParam(function, 3)};
}

struct loop begin_share(const struct routine_draft *routine, LLVMValueRef jobs)
{
    LLVMValueRef ends[2];
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        LLVMValueRef part = LLVMBuildAdd(builder, LLVMGetParam(routine->function, 1), number(i), "");
        ends[i] = LLVMBuildUDiv(builder, LLVMBuildMul(builder, jobs, part, ""),
                                LLVMGetParam(routine->function, 2), "");
    }
    LLVMBasicBlockRef some = new_block(), none = new_block();
    LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntULT, ends[0], ends[1], ""), some, none);
    LLVMPositionBuilderAtEnd(builder, none);
    LLVMBuildRetVoid(builder);
    LLVMPositionBuilderAtEnd(builder, some);
    return begin_loop(ends[0], ends[1]);
}

void end_routine(const struct routine_draft *routine, const char *name, double cycles, size_t jobs,
                 size_t scratch_size)
{
    LLVMBuildRetVoid(builder);
    size_t parts = min_size((size_t)fmin(cycles / CYCLES_OF_A_PART, MOST_PARTS), jobs);
    LLVMValueRef fields =
        LLVMConstStruct((LLVMValueRef[]){routine->function, number(parts), number(scratch_size)}, 3, false);
    LLVMValueRef global = LLVMAddGlobal(LLVMGetGlobalParent(routine->function), LLVMTypeOf(fields), name);
    LLVMSetInitializer(global, fields);
    LLVMSetGlobalConstant(global, true);
    LLVMSetVisibility(global, LLVMHiddenVisibility);
}
