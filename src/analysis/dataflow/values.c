#include "analysis/dataflow/dataflow.h"

/* Disjoint sets of nodes: one for each access, then one for what each allocation holds between frames. */
struct finder {
    const struct liveness *liveness;
    size_t *parents;
    size_t *users; /* for each cell, a node that will use its present value, or NONE */
};

static size_t resident_node(const struct finder *finder, size_t allocation)
{
    return finder->liveness->cells.access_count + allocation;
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

static void unite_with_users(const struct finder *finder, const struct cell_access *access, span_set set)
{
    size_t latest = NONE;
    EACH_CELL (cell, set)
        if (finder->users[cell] != latest)
            unite(finder, access->number, latest = finder->users[cell]);
}

/* Within a launch, bytes can pass between views that overlap. */
static void unite_aliases(const struct finder *finder, const access_list *accesses)
{
    EACH (writer, *accesses)
        EACH (other, *accesses)
            if (other != writer && other->allocation == writer->allocation &&
                (spans_meet(writer->writes, other->reads) || spans_meet(writer->writes, other->writes)))
                unite(finder, writer->number, other->number);
}

static void connect_command(const struct finder *finder, const access_list *accesses)
{
    unite_aliases(finder, accesses);
    EACH (access, *accesses) {
        unite_with_users(finder, access, access->writes);
        if (access->footprint->is_out_of_bounds)
            unite(finder, access->number, resident_node(finder, access->allocation));
    }
    EACH (access, *accesses)
        EACH_CELL (cell, access->overwrites)
            finder->users[cell] = NONE;
    EACH (access, *accesses) {
        unite_with_users(finder, access, access->reads);
        EACH_CELL (cell, access->reads)
            finder->users[cell] = access->number;
    }
}

static void connect_frame(const struct finder *finder, struct path path)
{
    const struct cells *cells = &finder->liveness->cells;
    const thneed_model *model = &cells->analyzed->model;
    for (size_t i = 0; i < model->allocations.count; i++)
        for (size_t cell = cells->of_allocation[i].start; cell < cells->of_allocation[i].end; cell++)
            finder->users[cell] = finder->liveness->at_end[cell] ? resident_node(finder, i) : NONE;
    for (size_t command = model->commands.count; command-- > 0;)
        if (is_on_path(&model->commands.items[command], path))
            connect_command(finder, &cells->accesses[command]);
    for (size_t i = 0; i < model->allocations.count; i++)
        for (size_t cell = cells->of_allocation[i].start; cell < cells->of_allocation[i].end; cell++)
            unite(finder, resident_node(finder, i), finder->users[cell]);
}

value_list values_find(struct arena *arena, const struct liveness *liveness)
{
    const struct cells *cells = &liveness->cells;
    const thneed_model *model = &cells->analyzed->model;
    size_t node_count = cells->access_count + model->allocations.count;
    struct finder finder = {liveness, NEW(arena, size_t, node_count), NEW(arena, size_t, cells->count)};
    size_t *value_of_root = NEW(arena, size_t, node_count);
    for (size_t node = 0; node < node_count; node++) {
        finder.parents[node] = node;
        value_of_root[node] = NONE;
    }
    EACH (path, liveness->paths)
        connect_frame(&finder, *path);
    value_list values = {0};
    for (size_t command = 0; command < model->commands.count; command++)
        EACH (access, cells->accesses[command]) {
            size_t root = find_root(&finder, access->number);
            if (value_of_root[root] == NONE) {
                value_of_root[root] = values.count;
                *APPEND(arena, values) = (struct stored_value){.allocation = access->allocation,
                                                               .is_resident = root >= cells->access_count};
            }
            *APPEND(arena, values.items[value_of_root[root]].accesses) = access;
        }
    return values;
}
