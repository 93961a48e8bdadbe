#include "base/table.h"
#include "compile/source/source.h"
#include "graph/edit.h"

enum { MOST_WORK_ITEMS = 32 };

struct maker {
    const struct frame *frame;
    thneed_model *model;
    size_t pool, constants;       /* allocations */
    size_t *whole_views;          /* for each allocation, from 1 */
    LIST(struct launch) launches; /* without arguments, for each nest */
    struct table by_nest;
};

static size_t add_allocation(thneed_model *model, struct range range)
{
    struct allocation *allocation = APPEND(&memory, model->allocations);
    *allocation = (struct allocation){range.size,
                                      .access = range.role == ROLE_WEIGHTS ? ACCESS_READ : ACCESS_READ_WRITE};
    *APPEND(&memory, allocation->ranges) = range;
    return model->allocations.count - 1;
}

static size_t view_of(struct maker *maker, size_t allocation)
{
    if (!maker->whole_views[allocation]) {
        *APPEND(&memory, maker->model->views) =
            (struct view){allocation, .size = maker->model->allocations.items[allocation].size};
        maker->whole_views[allocation] = maker->model->views.count;
    }
    return maker->whole_views[allocation] - 1;
}

static thneed_status add_program(struct maker *maker, const struct task *task)
{
    const char *name = arena_format(&memory, "%s_tiled",
                                    maker->frame->plan->model->commands.items[task->command].launch.kernel);
    LLVMModuleRef module = build_nest(task->nest, maker->frame->processor, "nest");
    run_passes(module, "function(instsimplify,early-cse,adce)", NULL);
    LLVMValueRef routine = LLVMGetInitializer(LLVMGetNamedGlobal(module, "nest"));
    const char *source = print_kernel(LLVMGetOperand(routine, 0), name, task->arguments.count);
    size_t parts = LLVMConstIntGetZExtValue(LLVMGetOperand(routine, 1));
    LLVMDisposeModule(module);
    if (!source)
        return FAIL(THNEED_ERROR_UNSUPPORTED, "%s has an operation that OpenCL C lacks", name);
    struct program *program = APPEND(&memory, maker->model->programs);
    *APPEND(&memory, program->units) = (struct unit){UNIT_SOURCE, .code = bytes_of_text(source)};
    *APPEND(&memory, maker->launches) =
        (struct launch){maker->model->programs.count - 1, name, 1,
                        .global = {min_size(max_size(parts, 1), MOST_WORK_ITEMS)}, .local = {1}};
    return THNEED_OK;
}

static thneed_status make_launch(struct maker *maker, const struct task *task, struct launch *launch)
{
    uint64_t key = HASH_OBJECT(0, *task->nest);
    if (table_get(&maker->by_nest, key) == NONE) {
        table_set(&maker->by_nest, &memory, key, maker->launches.count);
        TRY(add_program(maker, task));
    }
    *launch = maker->launches.items[table_get(&maker->by_nest, key)];
    EACH (argument, task->arguments) {
        struct routine_argument place = locate_argument(maker->frame, *argument);
        size_t allocation = place.memory == IN_POOL        ? maker->pool
                            : place.memory == IN_CONSTANTS ? maker->constants
                                                           : place.memory;
        *APPEND(&memory, launch->arguments) =
            (struct argument){ARGUMENT_VIEW, .view = view_of(maker, allocation)};
        *APPEND(&memory, launch->arguments) = (struct argument){
            ARGUMENT_SCALAR,
            .scalar = {arena_copy(&memory, &place.offset, sizeof place.offset), sizeof place.offset}};
    }
    return THNEED_OK;
}

thneed_status make_tiled_model(const struct frame *frame, thneed_model *model)
{
    const thneed_model *original = frame->plan->model;
    *model = model_copy(&memory, original);
    struct maker maker = {
        frame, model,
        add_allocation(model, (struct range){0, frame->pool_size + READ_MARGIN, .role = ROLE_SCRATCH}),
        .whole_views = NEW(&memory, size_t, original->allocations.count + 2)};
    maker.constants = add_allocation(
        model, (struct range){0, frame->constants_size, ROLE_WEIGHTS, gather_constants(frame)});
    command_list old = model->commands;
    model->commands = (command_list){0};
    EACH (task, frame->tasks) {
        struct command *command = APPEND(&memory, model->commands);
        *command = old.items[task->command];
        if (task->nest)
            TRY(make_launch(&maker, task, &command->launch));
    }
    model_tidy(&memory, model);
    return THNEED_OK;
}
