#include "compile/front/front.h"
#include "compile/tile/flow.h"

#include <string.h>

static bool is_whole_group(const struct item *item, const struct tile *tile)
{
    bool is = true;
    for (size_t axis = 0; axis < MAX_AXES; axis++)
        is &= !item->axes[axis].is_local || tile_step(tile, axis) >= item->axes[axis].extent;
    return is;
}

struct tiled tile_item(const struct item *item, const struct processor *processor)
{
    struct flow flow;
    struct tiled tiled = {0};
    run_passes(item->module,
               "function(lower-switch,mergereturn,fix-irreducible,unify-loop-exits,structurizecfg,loop-"
               "simplify,lcssa)",
               NULL);
    flow_create(item, &flow);
    tiled.cycles = choose_tile(&flow, processor);
    tiled.tile = flow.tile;
    tiled.function = widen(&flow, processor, &tiled.frame_size);
    LLVMDeleteFunction(item->function);
    run_passes(item->module, "function(mem2reg,instsimplify,early-cse,bdce)", NULL);
    if (item->cooperates && !is_whole_group(item, &tiled.tile))
        split_at_barriers(tiled.function, &tiled.frame_size);
    EACH_INSTRUCTION (at, tiled.function)
        if (strcmp(callee_name(*at), BARRIER) == 0)
            LLVMInstructionEraseFromParent(*at);
    return tiled;
}
