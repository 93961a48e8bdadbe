#include "compile/tile/widener.h"

struct site {
    const struct widener *widener;
    const struct node *node;
    size_t copy;
    LLVMValueRef address, mask; /* the item's, and the tile's */
    struct transfer plan;
};

/* Where no lane runs, the address may be anything. The thread's scratch then takes its place. */
static LLVMValueRef safe_address(const struct site *site)
{
    const struct widener *widener = site->widener;
    const struct flow *flow = widener->flow;
    LLVMValueRef address = first_of(widener, site->address, site->copy);
    if (!(flow->blocks.items[flow->blocks.items[site->node->block].level].mask_copies &
          site->node->shape.copies))
        return address;
    return LLVMBuildSelect(builder, build_any(widener, site->mask), address,
                           LLVMGetParam(widener->function, PARAMETER_LOCAL), "");
}

static LLVMValueRef window_address(const struct site *site, LLVMValueRef address, const struct window *window)
{
    return build_offset(address, number((size_t)window->start * site->plan.element_size));
}

static LLVMValueRef alignment(void)
{
    return LLVMConstInt(I32, 1, false);
}

static void move_by_lanes(const struct site *site, LLVMValueRef *loaded)
{
    const struct widener *widener = site->widener;
    LLVMTypeRef types[] = {wide_type(widener, site->plan.element), wide_type(widener, POINTER)};
    LLVMValueRef aligned =
        LLVMConstInt(I32, min_size(site->plan.element_size, LLVMGetAlignment(site->node->value)), false);
    for (size_t i = 0; i < site->plan.component_count; i++) {
        LLVMValueRef addresses = build_offset(lanes_of(widener, site->address, site->copy, 0),
                                              number(i * site->plan.element_size));
        if (loaded)
            loaded[i] =
                build_intrinsic("llvm.masked.gather", types, 2,
                                (LLVMValueRef[]){addresses, aligned, site->mask, LLVMConstNull(*types)}, 4);
        else
            build_intrinsic(
                "llvm.masked.scatter", types, 2,
                (LLVMValueRef[]){lanes_of(widener, LLVMGetOperand(site->node->value, 0), site->copy, i),
                                 addresses, aligned, site->mask},
                4);
    }
}

static void load_by_windows(const struct site *site, LLVMValueRef *loaded)
{
    const struct widener *widener = site->widener;
    const struct transfer *plan = &site->plan;
    LLVMTypeRef types[] = {wide_type(widener, plan->element), POINTER};
    int width = (int)widener->flow->width, used = (int)lanes_used(&widener->flow->tile);
    if (plan->is_contiguous && widener->processor->has_masks && is_masked(widener->flow, site->node->block)) {
        *loaded = build_intrinsic("llvm.masked.load", types, 2,
                                  (LLVMValueRef[]){first_of(widener, site->address, site->copy), alignment(),
                                                   site->mask, LLVMConstNull(*types)},
                                  4);
        return;
    }
    LLVMValueRef address = safe_address(site);
    for (const struct window *window = plan->windows; window < plan->windows + plan->window_count; window++) {
        LLVMValueRef seen = build_load(window->has_one_element ? plan->element : *types,
                                       window_address(site, address, window), 0);
        seen = window->has_one_element ? build_splat(widener, seen) : seen;
        for (size_t i = 0; i < plan->component_count; i++) {
            int indexes[MAX_LANES];
            bool touches = false;
            for (int lane = 0; lane < width; lane++) {
                int64_t place = lane < used ? plan->places[i][lane] - window->start : -1;
                bool is_here = place >= 0 && place < width;
                indexes[lane] = is_here     ? (window->has_one_element ? lane : (int)place)
                                : loaded[i] ? width + lane
                                            : lane;
                touches |= is_here;
            }
            loaded[i] = touches ? build_shuffle(widener, seen, loaded[i], indexes) : loaded[i];
        }
    }
}

static void store_window(const struct site *site, const struct window *window)
{
    const struct widener *widener = site->widener;
    const struct transfer *plan = &site->plan;
    LLVMTypeRef types[] = {wide_type(widener, plan->element), POINTER};
    int width = (int)widener->flow->width, owners[MAX_LANES];
    LLVMValueRef content = LLVMGetPoison(*types);
    for (int place = 0; place < width; place++)
        owners[place] = width;
    for (size_t i = 0; i < plan->component_count; i++) {
        int indexes[MAX_LANES];
        for (int place = 0; place < width; place++)
            indexes[place] = width + place;
        for (int lane = 0; lane < (int)lanes_used(&widener->flow->tile); lane++) {
            int64_t place = plan->places[i][lane] - window->start;
            if (place >= 0 && place < width)
                indexes[place] = owners[place] = lane;
        }
        content =
            build_shuffle(widener, lanes_of(widener, LLVMGetOperand(site->node->value, 0), site->copy, i),
                          content, indexes);
    }
    LLVMValueRef mask = build_shuffle(widener, site->mask, LLVMConstNull(LLVMTypeOf(site->mask)), owners);
    LLVMValueRef address = window_address(site, first_of(widener, site->address, site->copy), window);
    if (window->has_one_element && LLVMIsConstant(mask))
        LLVMSetAlignment(
            LLVMBuildStore(builder, LLVMBuildExtractElement(builder, content, number(0), ""), address), 1);
    else
        build_intrinsic("llvm.masked.store", types, 2, (LLVMValueRef[]){content, address, alignment(), mask},
                        4);
}

struct widened widen_transfer(const struct widener *widener, const struct node *node, size_t copy)
{
    static struct site site;
    struct widened made = {0};
    bool is_load = node->opcode == LLVMLoad;
    site.widener = widener;
    site.node = node;
    site.copy = copy;
    site.address = LLVMGetOperand(node->value, is_load ? 0 : 1);
    site.mask = mask_of(widener, node->block, node->shape.copies, copy);
    plan_transfer(widener->flow, node, &site.plan);
    if (site.plan.way == BY_SCALAR) {
        LLVMValueRef address = safe_address(&site);
        made.first = build_clone(widener, node, copy);
        LLVMSetOperand(made.first, is_load ? 0 : 1, address);
        return made;
    }
    made.lanes = is_load ? NEW(&memory, LLVMValueRef, site.plan.component_count) : NULL;
    if (site.plan.way == BY_LANES)
        move_by_lanes(&site, made.lanes);
    else if (is_load)
        load_by_windows(&site, made.lanes);
    for (size_t i = 0; site.plan.way == BY_WINDOWS && !is_load && i < site.plan.window_count; i++)
        store_window(&site, &site.plan.windows[i]);
    return made;
}
