/* A routine's parts are ranges of its tiles, or of its groups where work-items cooperate. */
#include "compile/emit/emit.h"

#include <math.h>

/* Waking a thread for less costs more than it gains. */
enum { CYCLES_OF_A_PART = 10000, MOST_PARTS = 1 << 16, FRAME_ALIGNMENT = 128 };

struct driver {
    const struct item *item;
    const struct tiled *tiled;
    LLVMValueRef *arguments; /* for the tile's function */
    size_t argument_count;
    LLVMValueRef trips[MAX_AXES];
    size_t frame_size, tiles_of_group;
};

struct loop {
    LLVMValueRef counter, end;
    LLVMBasicBlockRef header, exit;
};

static struct loop begin_loop(LLVMValueRef start, LLVMValueRef end)
{
    LLVMBasicBlockRef before = LLVMGetInsertBlock(builder), body;
    struct loop loop = {NULL, end, new_block(), NULL};
    LLVMBuildBr(builder, loop.header);
    LLVMPositionBuilderAtEnd(builder, loop.header);
    loop.counter = LLVMBuildPhi(builder, I64, "");
    LLVMAddIncoming(loop.counter, &start, &before, 1);
    body = new_block();
    loop.exit = new_block();
    LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntULT, loop.counter, end, ""), body, loop.exit);
    LLVMPositionBuilderAtEnd(builder, body);
    return loop;
}

static void end_loop(struct loop loop, LLVMValueRef step)
{
    LLVMValueRef next = LLVMBuildNUWAdd(builder, loop.counter, step, "");
    LLVMAddIncoming(loop.counter, &next, &(LLVMBasicBlockRef){LLVMGetInsertBlock(builder)}, 1);
    LLVMBuildBr(builder, loop.header);
    LLVMPositionBuilderAtEnd(builder, loop.exit);
}

static bool is_inside_group(const struct item *item, size_t axis)
{
    return item->cooperates && item->axes[axis].is_local;
}

static void set_index(const struct driver *driver, size_t axis, LLVMValueRef trip)
{
    driver->arguments[axis] =
        LLVMBuildNUWMul(builder, trip, number(tile_step(&driver->tiled->tile, axis)), "");
}

/* Gives each axis inside or outside the groups its digit of the count. */
static void set_indexes(const struct driver *driver, LLVMValueRef count, bool inside)
{
    for (size_t i = 0; i < MAX_AXES; i++) {
        size_t axis = driver->item->order[i];
        if (is_inside_group(driver->item, axis) != inside)
            continue;
        set_index(driver, axis, LLVMBuildURem(builder, count, driver->trips[axis], ""));
        count = LLVMBuildUDiv(builder, count, driver->trips[axis], "");
    }
}

/* Takes each of its tiles to the next barrier, until all are done. Their states follow their frames. */
static void run_group(const struct driver *driver, LLVMValueRef frames, LLVMValueRef waits)
{
    LLVMValueRef done = LLVMConstInt(I32, (uint64_t)STATE_DONE, true),
                 states = build_offset(frames, number(driver->tiles_of_group * driver->frame_size));
    LLVMBuildMemSet(builder, states, LLVMConstNull(LLVMInt8Type()),
                    number(driver->tiles_of_group * sizeof(int32_t)), 1);
    LLVMBasicBlockRef round = new_block(), run = new_block(), next = new_block(), after = new_block();
    LLVMBuildBr(builder, round);
    LLVMPositionBuilderAtEnd(builder, round);
    LLVMBuildStore(builder, done, waits);
    struct loop tiles = begin_loop(number(0), number(driver->tiles_of_group));
    LLVMValueRef state = LLVMBuildGEP2(builder, I32, states, &tiles.counter, 1, "");
    driver->arguments[PARAMETER_STATE] = build_load(I32, state, 0);
    LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntNE, driver->arguments[PARAMETER_STATE], done, ""),
                    run, next);
    LLVMPositionBuilderAtEnd(builder, run);
    set_indexes(driver, tiles.counter, true);
    driver->arguments[PARAMETER_FRAME] =
        build_offset(frames, LLVMBuildMul(builder, tiles.counter, number(driver->frame_size), ""));
    LLVMValueRef reached = build_call(driver->tiled->function, driver->arguments, driver->argument_count);
    LLVMBuildStore(builder, reached, state);
    LLVMBuildStore(builder, LLVMBuildAnd(builder, build_load(I32, waits, 0), reached, ""), waits);
    LLVMBuildBr(builder, next);
    LLVMPositionBuilderAtEnd(builder, next);
    end_loop(tiles, number(1));
    LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntNE, build_load(I32, waits, 0), done, ""), round,
                    after);
    LLVMPositionBuilderAtEnd(builder, after);
}

static LLVMValueRef build_bound(LLVMValueRef total, LLVMValueRef part, LLVMValueRef part_count)
{
    return LLVMBuildUDiv(builder, LLVMBuildMul(builder, total, part, ""), part_count, "");
}

/* The first axis with more than one step gets a loop of its own, so that the others' digits are seldom taken.
 */
static void run_range(const struct driver *driver, LLVMValueRef start, LLVMValueRef end, LLVMValueRef waits)
{
    const struct item *item = driver->item;
    size_t place = 0;
    while (place + 1 < MAX_AXES &&
           (is_inside_group(item, item->order[place]) || driver->trips[item->order[place]] == number(1)))
        place++;
    size_t axis = item->order[place];
    LLVMValueRef frames = driver->arguments[PARAMETER_FRAME],
                 trips = is_inside_group(item, axis) ? number(1) : driver->trips[axis];
    struct loop rows = begin_loop(start, end);
    set_indexes(driver, rows.counter, false);
    LLVMValueRef first = LLVMBuildURem(builder, rows.counter, trips, "");
    LLVMValueRef last = build_intrinsic(
        "llvm.umin", &(LLVMTypeRef){I64}, 1,
        (LLVMValueRef[]){trips,
                         LLVMBuildAdd(builder, first, LLVMBuildSub(builder, end, rows.counter, ""), "")},
        2);
    struct loop row = begin_loop(first, last);
    set_index(driver, axis, row.counter);
    if (item->cooperates)
        run_group(driver, frames, waits);
    else
        build_call(driver->tiled->function, driver->arguments, driver->argument_count);
    end_loop(row, number(1));
    end_loop(rows, LLVMBuildSub(builder, last, first, ""));
}

void add_routine(const struct item *item, const struct tiled *tiled, const char *name)
{
    size_t count = LLVMCountParams(tiled->function);
    struct driver driver = {item,
                            tiled,
                            NEW(&memory, LLVMValueRef, count),
                            count,
                            .frame_size = round_up(tiled->frame_size, FRAME_ALIGNMENT),
                            .tiles_of_group = 1};
    LLVMValueRef run = LLVMAddFunction(
        item->module, arena_format(&memory, "%s.%s", name, item->variant->command->launch.kernel),
        LLVMFunctionType(LLVMVoidType(), (LLVMTypeRef[]){POINTER, I64, I64, POINTER}, 4, false));
    LLVMValueRef call = LLVMGetParam(run, 0), part = LLVMGetParam(run, 1), part_count = LLVMGetParam(run, 2),
                 total = number(1);
    LLVMSetLinkage(run, LLVMInternalLinkage);
    LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlock(run, ""));
    LLVMValueRef waits = LLVMBuildAlloca(builder, I32, ""),
                 pointers = build_load(POINTER, call, offsetof(struct routine_call, arguments));
    driver.arguments[PARAMETER_CALL] = call;
    driver.arguments[PARAMETER_LOCAL] = LLVMGetParam(run, 3);
    driver.arguments[PARAMETER_FRAME] = build_offset(LLVMGetParam(run, 3), number(item->local_size));
    driver.arguments[PARAMETER_STATE] = LLVMConstNull(I32);
    for (size_t i = PARAMETER_ARGUMENTS; i < count; i++)
        driver.arguments[i] = build_load(POINTER, pointers, (i - PARAMETER_ARGUMENTS) * sizeof(void *));
    double cycles = tiled->cycles;
    for (size_t axis = 0; axis < MAX_AXES; axis++) {
        size_t step = tile_step(&tiled->tile, axis), extent = item->axes[axis].extent;
        size_t trips = (extent ? extent
                               : item->variant->command->launch.global[item->axes[axis].dimension] /
                                     item->group_size[item->axes[axis].dimension]) +
                       step - 1;
        driver.trips[axis] = LLVMBuildUDiv(
            builder, LLVMBuildAdd(builder, build_extent(item, axis, call), number(step - 1), ""),
            number(step), "");
        trips /= step;
        cycles *= (double)trips;
        if (is_inside_group(item, axis))
            driver.tiles_of_group *= trips;
        else
            total = LLVMBuildMul(builder, total, driver.trips[axis], "");
    }
    run_range(&driver, build_bound(total, part, part_count),
              build_bound(total, LLVMBuildAdd(builder, part, number(1), ""), part_count), waits);
    LLVMBuildRetVoid(builder);
    make_inline(tiled->function);

    size_t parts = min_size((size_t)fmin(cycles / CYCLES_OF_A_PART, MOST_PARTS),
                            LLVMIsConstant(total) ? LLVMConstIntGetZExtValue(total) : NONE);
    LLVMValueRef fields = LLVMConstStruct(
        (LLVMValueRef[]){
            run, number(parts),
            number(item->local_size + driver.tiles_of_group * (driver.frame_size + sizeof(int32_t)))},
        3, false);
    LLVMValueRef routine = LLVMAddGlobal(item->module, LLVMTypeOf(fields), name);
    LLVMSetInitializer(routine, fields);
    LLVMSetGlobalConstant(routine, true);
    LLVMSetVisibility(routine, LLVMHiddenVisibility);
}
