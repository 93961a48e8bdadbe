#include "analysis/dataflow/dataflow.h"

/* Disjoint sets of nodes: one for each touch, then one for what each allocation holds between frames. */
struct finder {
    const struct liveness *liveness;
    size_t *parents;
    size_t *users; /* for each cell, a node that will use its present value, or NONE */
};

static size_t resident_node(const struct finder *finder, size_t allocation)
{
    return finder->liveness->cells.touch_count + allocation;
}

static size_t find_root(const struct finder *finder, size_t node)
{
    while (finder->parents[node] != node)
        node = finder->parents[node] = finder->parents[finder->parents[node]];
    return node;
}

/* The higher node becomes the root, so a resident one stays one. */
static void unite(const struct finder *finder, size_t node, size_t other)
{
    if (other == NONE)
        return;
    size_t a = find_root(finder, node), b = find_root(finder, other);
    finder->parents[min_size(a, b)] = max_size(a, b);
}

static void unite_with_users(const struct finder *finder, const struct touch *touch, span_set set)
{
    size_t latest = NONE;
    EACH_CELL (cell, set)
        if (finder->users[cell] != latest)
            unite(finder, touch->number, latest = finder->users[cell]);
}

/* Within a launch, bytes can pass between views that overlap. */
static void unite_aliases(const struct finder *finder, const touch_list *touches)
{
    EACH (writer, *touches)
        EACH (other, *touches)
            if (other != writer && other->allocation == writer->allocation &&
                (spans_meet(writer->writes, other->reads) || spans_meet(writer->writes, other->writes)))
                unite(finder, writer->number, other->number);
}

static void connect_command(const struct finder *finder, const touch_list *touches)
{
    unite_aliases(finder, touches);
    EACH (touch, *touches) {
        unite_with_users(finder, touch, touch->writes);
        if (touch->footprint->is_out_of_bounds)
            unite(finder, touch->number, resident_node(finder, touch->allocation));
    }
    EACH (touch, *touches)
        EACH_CELL (cell, touch->overwrites)
            finder->users[cell] = NONE;
    EACH (touch, *touches) {
        unite_with_users(finder, touch, touch->reads);
        EACH_CELL (cell, touch->reads)
            finder->users[cell] = touch->number;
    }
}

static void connect_frame(const struct finder *finder, size_t phase)
{
    const struct cells *cells = &finder->liveness->cells;
    const thneed_model *model = &cells->analyzed->model;
    for (size_t i = 0; i < model->allocations.count; i++)
        for (size_t cell = cells->of_allocation[i].start; cell < cells->of_allocation[i].end; cell++)
            finder->users[cell] = finder->liveness->at_end[cell] ? resident_node(finder, i) : NONE;
    for (size_t command = model->commands.count; command-- > 0;)
        if (runs_in_phase(&model->commands.items[command], phase))
            connect_command(finder, &cells->touches[command]);
    for (size_t i = 0; i < model->allocations.count; i++)
        for (size_t cell = cells->of_allocation[i].start; cell < cells->of_allocation[i].end; cell++)
            unite(finder, resident_node(finder, i), finder->users[cell]);
}

web_list webs_find(struct arena *arena, const struct liveness *liveness)
{
    const struct cells *cells = &liveness->cells;
    const thneed_model *model = &cells->analyzed->model;
    size_t node_count = cells->touch_count + model->allocations.count;
    struct finder finder = {liveness, NEW(arena, size_t, node_count), NEW(arena, size_t, cells->count)};
    size_t *web_of_root = NEW(arena, size_t, node_count);
    for (size_t node = 0; node < node_count; node++) {
        finder.parents[node] = node;
        web_of_root[node] = NONE;
    }
    EACH (phase, liveness->phases)
        connect_frame(&finder, *phase);
    web_list webs = {0};
    for (size_t command = 0; command < model->commands.count; command++)
        EACH (touch, cells->touches[command]) {
            size_t root = find_root(&finder, touch->number);
            if (web_of_root[root] == NONE) {
                web_of_root[root] = webs.count;
                *APPEND(arena, webs) =
                    (struct web){.allocation = touch->allocation, .is_resident = root >= cells->touch_count};
            }
            *APPEND(arena, webs.items[web_of_root[root]].touches) = touch;
        }
    return webs;
}
