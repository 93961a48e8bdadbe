#include "compile/item/item.h"

#include "compile/front/front.h"

#include <stdlib.h>
#include <string.h>

LLVMValueRef item_add_function(const struct item *item, const char *name)
{
    size_t count = PARAMETER_ARGUMENTS + item->variant->command->launch.arguments.count;
    LLVMTypeRef *types = NEW(&memory, LLVMTypeRef, count);
    for (size_t i = 0; i < count; i++)
        types[i] = i < MAX_AXES ? I64 : i == PARAMETER_STATE ? I32 : POINTER;
    LLVMValueRef function =
        LLVMAddFunction(item->module, name, LLVMFunctionType(I32, types, (unsigned)count, false));
    /* Loops must not turn into calls of the C library, nor a barrier into one of several. */
    LLVMAddTargetDependentFunctionAttr(function, "no-builtins", "");
    add_attribute(function, LLVMAttributeFunctionIndex, "convergent");
    add_attribute(function, LLVMAttributeFunctionIndex, "nounwind");
    LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlock(function, ""));
    return function;
}

/* Past a barrier, memory may hold what another work-item has written. */
static void promise_no_overlaps(const struct item *item)
{
    add_attribute(item->function, PARAMETER_CALL + 1, "noalias");
    for (size_t i = 0; !item->cooperates && i < item->variant->command->launch.arguments.count; i++)
        if (item->variant->is_alone[i] ||
            item->variant->command->launch.arguments.items[i].kind != ARGUMENT_VIEW)
            add_attribute(item->function, (unsigned)(PARAMETER_ARGUMENTS + i + 1), "noalias");
}

LLVMValueRef build_extent(const struct item *item, size_t axis, LLVMValueRef call)
{
    size_t dimension = item->axes[axis].dimension;
    if (item->axes[axis].extent)
        return number(item->axes[axis].extent);
    LLVMValueRef global =
        build_load(I64, call, offsetof(struct routine_call, global) + dimension * sizeof(size_t));
    return LLVMBuildUDiv(builder, global, number(item->group_size[dimension]), "");
}

/* Leaves the kernel and what it calls. */
static thneed_status isolate(LLVMModuleRef module, const char *name, LLVMValueRef *kernel)
{
    *kernel = LLVMGetNamedFunction(module, name);
    if (!*kernel || LLVMIsDeclaration(*kernel))
        return FAIL(THNEED_ERROR_UNSUPPORTED, "its program has no such kernel");
    EACH_FUNCTION (function, module) {
        if (LLVMIsDeclaration(function))
            continue;
        make_inline(function);
        for (unsigned i = 1; i <= LLVMCountParams(function); i++)
            LLVMRemoveEnumAttributeAtIndex(function, i, attribute_kind("noalias"));
    }
    for (LLVMValueRef global = LLVMGetFirstGlobal(module); global; global = LLVMGetNextGlobal(global))
        if (!LLVMIsDeclaration(global) && !starts_with(name_of(global), "llvm."))
            LLVMSetLinkage(global, LLVMInternalLinkage);
    LLVMSetLinkage(*kernel, LLVMExternalLinkage);
    run_passes(module, "globaldce", NULL);
    LLVMSetLinkage(*kernel, LLVMInternalLinkage);
    LLVMSetValueName2(*kernel, "", 0);
    return THNEED_OK;
}

/* From an Itanium name. */
static const char *readable(const char *name)
{
    char *rest = NULL;
    int length = starts_with(name, "_Z") ? (int)strtol(name + 2, &rest, 10) : 0;
    return length ? arena_format(&memory, "%.*s", length, rest) : name;
}

static bool asks_of_groups(LLVMModuleRef module)
{
    static const char *const telling[] = {"get_local_", "get_group_id", "get_num_groups",
                                          "get_enqueued_local", "async_work_group"};
    bool asks = false;
    EACH_FUNCTION (function, module)
        if (!starts_with(readable(name_of(function)), "get_global_"))
            EACH_INSTRUCTION (at, function)
                for (size_t i = 0; i < COUNT_OF(telling); i++)
                    asks |= strstr(callee_name(*at), telling[i]) != NULL;
    return asks;
}

/* Where the kernel cannot tell its group, each work-item is one, so that a dimension is one axis. */
static thneed_status lay_out_axes(struct item *item)
{
    const struct command *command = item->variant->command;
    const struct launch *launch = &command->launch;
    bool has_groups = item->cooperates || asks_of_groups(item->module);
    for (size_t axis = 0; axis < MAX_AXES; axis++) {
        item->axes[axis].extent = 1;
        item->order[axis] = axis;
    }
    for (size_t i = 0; i < 3; i++) {
        bool exists = i < launch->dimensions;
        size_t size = item->group_size[i] = has_groups && exists && launch->local[i] ? launch->local[i] : 1;
        size_t global = !exists ? 1 : command_varies(command, FIELD_GLOBAL, i) ? 0 : launch->global[i];
        if (global % size)
            return FAIL(THNEED_ERROR_UNSUPPORTED, "its work-groups are not all of one size");
        item->axes[i] = (struct axis){size, i, true};
        item->axes[3 + i] = (struct axis){global / size, i, false};
    }
    return THNEED_OK;
}

static LLVMValueRef build_id(const struct item *item, size_t axis)
{
    return item->axes[axis].extent == 1 ? number(0) : LLVMGetParam(item->function, (unsigned)axis);
}

/* NULL unless that is PoCL's name for something about the work-item. */
static LLVMValueRef build_geometry(const struct item *item, const char *name)
{
    const struct command *command = item->variant->command;
    LLVMValueRef call = LLVMGetParam(item->function, PARAMETER_CALL);
    size_t i = *name ? (size_t)(name[strlen(name) - 1] - 'x') : NONE;
    if (strcmp(name, "_work_dim") == 0)
        return number(command->launch.dimensions);
    if (i >= 3)
        return NULL;
    if (starts_with(name, "_global_offset_"))
        return command_varies(command, FIELD_OFFSET, i)
                   ? build_load(I64, call, offsetof(struct routine_call, offset) + i * sizeof(size_t))
                   : number(i < command->launch.dimensions ? command->launch.offset[i] : 0);
    return starts_with(name, "_local_id_")     ? build_id(item, i)
           : starts_with(name, "_group_id_")   ? build_id(item, 3 + i)
           : starts_with(name, "_local_size_") ? number(item->group_size[i])
           : starts_with(name, "_num_groups_") ? build_extent(item, 3 + i, call)
                                               : NULL;
}

/* Each becomes a variable of the function's, since the builtins also choose among their addresses. */
static void give_geometry(struct item *item)
{
    for (LLVMValueRef global = LLVMGetFirstGlobal(item->module); global; global = LLVMGetNextGlobal(global)) {
        value_list instructions = list_instructions(item->function);
        LLVMPositionBuilderBefore(builder, instructions.items[0]);
        LLVMValueRef value = LLVMIsDeclaration(global) ? build_geometry(item, name_of(global)) : NULL;
        if (!value)
            continue;
        LLVMValueRef variable = LLVMBuildAlloca(builder, I64, "");
        LLVMBuildStore(builder, value, variable);
        EACH (at, instructions)
            for (int i = 0; i < LLVMGetNumOperands(*at); i++)
                if (LLVMGetOperand(*at, (unsigned)i) == global)
                    LLVMSetOperand(*at, (unsigned)i, variable);
    }
}

static thneed_status check_calls(const struct item *item)
{
    EACH_INSTRUCTION (at, item->function) {
        const char *name = callee_name(*at);
        if (!LLVMIsACallInst(*at) || strcmp(name, BARRIER) == 0 ||
            (starts_with(name, "llvm.") && !starts_with(name, "llvm.x86.")))
            continue;
        if (!LLVMIsAFunction(LLVMGetCalledValue(*at)))
            return FAIL(THNEED_ERROR_UNSUPPORTED, "it has inline assembly, or calls through a pointer");
        return FAIL(THNEED_ERROR_UNSUPPORTED, "it calls %s, which %s", readable(name),
                    LLVMIsDeclaration(LLVMGetCalledValue(*at)) ? "machine code does not have"
                                                               : "is recursive");
    }
    return THNEED_OK;
}

thneed_status item_create(LLVMModuleRef program, const thneed_model *model, const struct variant *variant,
                          struct item *item)
{
    LLVMValueRef kernel;
    *item = (struct item){variant, .module = LLVMCloneModule(program)};
    TRY(isolate(item->module, variant->command->launch.kernel, &kernel));
    item->cooperates = LLVMGetNamedFunction(item->module, BARRIER) != NULL;
    item->function = item_add_function(item, "thneed.item");
    TRY(build_kernel_call(item, model, kernel));
    LLVMBuildRet(builder, LLVMConstInt(I32, (uint64_t)STATE_DONE, true));
    for (LLVMValueRef global = LLVMGetFirstGlobal(item->module); global; global = LLVMGetNextGlobal(global))
        item->cooperates |= !LLVMIsGlobalConstant(global) && !LLVMIsDeclaration(global);
    TRY(lay_out_axes(item));
    run_passes(item->module, "always-inline,globaldce,function(sroa,instsimplify,simplifycfg)", NULL);
    give_geometry(item);
    TRY(place_local_variables(item));
    run_passes(item->module,
               "globaldce,function(sroa,early-cse,sccp,simplifycfg,sroa,instsimplify,scalarizer,early-cse,"
               "simplifycfg)",
               NULL);
    simplify_axes(item);
    promise_no_overlaps(item);
    run_passes(item->module, "default<O2>,function(scalarizer,early-cse,dce)", NULL);
    fuse_products(item->function);
    return check_calls(item);
}
