/* A routine's parts are ranges of its tiles, or of its groups where work-items cooperate. */
#include "compile/emit/emit.h"
#include "compile/loop.h"

enum { FRAME_ALIGNMENT = 128 };

struct driver {
    const struct item *item;
    const struct tiled *tiled;
    LLVMValueRef *arguments; /* for the tile's function */
    size_t argument_count;
    LLVMValueRef trips[MAX_AXES];
    size_t frame_size, tiles_of_group;
};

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

/* The first axis with more than one step gets a loop of its own, so that the others' digits are seldom taken.
 */
static void run_range(const struct driver *driver, struct loop rows, LLVMValueRef waits)
{
    const struct item *item = driver->item;
    size_t place = 0;
    while (place + 1 < MAX_AXES &&
           (is_inside_group(item, item->order[place]) || driver->trips[item->order[place]] == number(1)))
        place++;
    size_t axis = item->order[place];
    LLVMValueRef frames = driver->arguments[PARAMETER_FRAME],
                 trips = is_inside_group(item, axis) ? number(1) : driver->trips[axis];

    set_indexes(driver, rows.counter, false);
    LLVMValueRef first = LLVMBuildURem(builder, rows.counter, trips, "");
    LLVMValueRef last = build_intrinsic(
        "llvm.umin", &(LLVMTypeRef){I64}, 1,
        (LLVMValueRef[]){trips,
                         LLVMBuildAdd(builder, first, LLVMBuildSub(builder, rows.end, rows.counter, ""), "")},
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
    struct routine_draft routine = begin_routine(
        item->module, arena_format(&memory, "%s.%s", name, item->variant->command->launch.kernel));
    LLVMValueRef call = routine.call, total = number(1), waits = LLVMBuildAlloca(builder, I32, "");
    driver.arguments[PARAMETER_CALL] = call;
    driver.arguments[PARAMETER_LOCAL] = routine.scratch;
    driver.arguments[PARAMETER_FRAME] = build_offset(routine.scratch, number(item->local_size));
    driver.arguments[PARAMETER_STATE] = LLVMConstNull(I32);
    for (size_t i = PARAMETER_ARGUMENTS; i < count; i++)
        driver.arguments[i] =
            build_load(POINTER, routine.arguments, (i - PARAMETER_ARGUMENTS) * sizeof(void *));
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
    run_range(&driver, begin_share(&routine, total), waits);
    make_inline(tiled->function);
    end_routine(&routine, name, cycles, LLVMIsConstant(total) ? LLVMConstIntGetZExtValue(total) : NONE,
                item->local_size + driver.tiles_of_group * (driver.frame_size + sizeof(int32_t)));
}
