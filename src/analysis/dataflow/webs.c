#include "analysis/dataflow/webs.h"

/* Disjoint sets of nodes: one for each touch, then one for what each allocation holds between frames. */
struct weaver {
    const struct liveness *liveness;
    size_t *parents;
    size_t *users; /* for each cell, a node that will use its present value, or NONE */
};

static size_t resident_node(const struct weaver *weaver, size_t allocation)
{
    return weaver->liveness->cells.touch_count + allocation;
}

static size_t find_root(const struct weaver *weaver, size_t node)
{
    while (weaver->parents[node] != node)
        node = weaver->parents[node] = weaver->parents[weaver->parents[node]];
    return node;
}

/* The higher node becomes the root, so a resident one stays one. */
static void unite(const struct weaver *weaver, size_t node, size_t other)
{
    if (other == NONE)
        return;
    size_t a = find_root(weaver, node), b = find_root(weaver, other);
    weaver->parents[min_size(a, b)] = max_size(a, b);
}

static void unite_with_users(const struct weaver *weaver, const struct touch *touch, span_set set)
{
    size_t latest = NONE;
    EACH_CELL (cell, set)
        if (weaver->users[cell] != latest)
            unite(weaver, touch->number, latest = weaver->users[cell]);
}

/* Within a launch, bytes can pass between views that overlap. */
static void unite_aliases(const struct weaver *weaver, const touch_list *touches)
{
    EACH (writer, *touches)
        EACH (other, *touches)
            if (other != writer && other->allocation == writer->allocation &&
                (spans_meet(writer->writes, other->reads) || spans_meet(writer->writes, other->writes)))
                unite(weaver, writer->number, other->number);
}

static void weave_command(const struct weaver *weaver, const touch_list *touches)
{
    unite_aliases(weaver, touches);
    EACH (touch, *touches) {
        unite_with_users(weaver, touch, touch->writes);
        if (touch->footprint->strays)
            unite(weaver, touch->number, resident_node(weaver, touch->allocation));
    }
    EACH (touch, *touches)
        EACH_CELL (cell, touch->overwrites)
            weaver->users[cell] = NONE;
    EACH (touch, *touches) {
        unite_with_users(weaver, touch, touch->reads);
        EACH_CELL (cell, touch->reads)
            weaver->users[cell] = touch->number;
    }
}

static void weave_frame(const struct weaver *weaver, size_t phase)
{
    const struct cells *cells = &weaver->liveness->cells;
    const thneed_model *model = &cells->version->model;
    for (size_t i = 0; i < model->allocations.count; i++)
        for (size_t cell = cells->of_allocation[i].start; cell < cells->of_allocation[i].end; cell++)
            weaver->users[cell] = weaver->liveness->at_end[cell] ? resident_node(weaver, i) : NONE;
    for (size_t command = model->commands.count; command-- > 0;)
        if (runs_in_phase(&model->commands.items[command], phase))
            weave_command(weaver, &cells->touches[command]);
    for (size_t i = 0; i < model->allocations.count; i++)
        for (size_t cell = cells->of_allocation[i].start; cell < cells->of_allocation[i].end; cell++)
            unite(weaver, resident_node(weaver, i), weaver->users[cell]);
}

web_list webs_find(struct arena *arena, const struct liveness *liveness)
{
    const struct cells *cells = &liveness->cells;
    const thneed_model *model = &cells->version->model;
    size_t node_count = cells->touch_count + model->allocations.count;
    struct weaver weaver = {liveness, NEW(arena, size_t, node_count), NEW(arena, size_t, cells->count)};
    size_t *web_of_root = NEW(arena, size_t, node_count);
    for (size_t node = 0; node < node_count; node++) {
        weaver.parents[node] = node;
        web_of_root[node] = NONE;
    }
    EACH (phase, liveness->phases)
        weave_frame(&weaver, *phase);
    web_list webs = {0};
    for (size_t command = 0; command < model->commands.count; command++)
        EACH (touch, cells->touches[command]) {
            size_t root = find_root(&weaver, touch->number);
            if (web_of_root[root] == NONE) {
                web_of_root[root] = webs.count;
                *APPEND(arena, webs) =
                    (struct web){.allocation = touch->allocation, .is_resident = root >= cells->touch_count};
            }
            *APPEND(arena, webs.items[web_of_root[root]].touches) = touch;
        }
    return webs;
}
