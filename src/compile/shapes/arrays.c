/* Follows arrays through the frame. One that is copied, or mapped element by element, passes its shape on. */
#include "compile/shapes/shapes.h"

struct array {
    size_t command, allocation;
    struct span elements;
    size_t like; /* another that has its cuts, or itself */
    struct cuts cuts;
};

struct follower {
    const thneed_model *model;
    LIST(struct array) arrays;
    index_list *in_allocation;
};

static struct array *leader_of(const struct follower *follower, size_t array)
{
    while (follower->arrays.items[array].like != array)
        array = follower->arrays.items[array].like;
    return &follower->arrays.items[array];
}

static void add_cuts(struct array *array, const struct cuts *cuts)
{
    for (size_t i = 0; i < cuts->count; i++)
        if (span_size(array->elements) % cuts->strides[i] == 0)
            add_cut(&array->cuts, cuts->strides[i]);
    if (!array->cuts.channel_stride)
        array->cuts.channel_stride = cuts->channel_stride;
}

static void make_alike(const struct follower *follower, size_t source, size_t target)
{
    if (source == NONE)
        return;
    struct array *first = leader_of(follower, source), *second = leader_of(follower, target);
    if (first != second && span_size(first->elements) == span_size(second->elements)) {
        add_cuts(first, &second->cuts);
        second->like = first->like;
    }
}

static size_t add_array(struct follower *follower, size_t command, size_t allocation, struct span elements)
{
    size_t index = follower->arrays.count;
    *APPEND(&memory, follower->arrays) = (struct array){command, allocation, elements, .like = index};
    return index;
}

static size_t write_array(struct follower *follower, size_t command, size_t allocation, struct span elements)
{
    index_list *own = &follower->in_allocation[allocation];
    size_t kept = 0;
    EACH (earlier, *own)
        if (!spans_overlap(follower->arrays.items[*earlier].elements, elements))
            own->items[kept++] = *earlier;
    own->count = kept;
    return *APPEND(&memory, *own) = add_array(follower, command, allocation, elements);
}

/* Weights become an array when they are first read. */
static size_t read_array(struct follower *follower, size_t allocation, struct span elements)
{
    EACH (index, follower->in_allocation[allocation])
        if (span_contains(follower->arrays.items[*index].elements, elements))
            return *index;
    EACH (range, follower->model->allocations.items[allocation].ranges)
        if (range->role == ROLE_WEIGHTS &&
            span_contains(range_span(range),
                          (struct span){elements.start * ELEMENT_SIZE, elements.end * ELEMENT_SIZE}))
            return write_array(follower, NONE, allocation, elements);
    return NONE;
}

static struct span elements_reached(const struct batch *batch, const struct statement *statement,
                                    const struct memory_access *access)
{
    struct interval range = form_range(statement, access, &access->place);
    size_t first = batch->areas.items[access->memory].first_element;
    return (struct span){first + (size_t)range.least, first + (size_t)range.most + 1};
}

/* What a statement loads, before the batch's own results take the place of anything. */
struct loaded {
    size_t arrays[MAX_ACCESSES];
    const struct memory_access *weights; /* that it sums over */
};

static struct loaded find_loaded(struct follower *follower, const struct batch *batch,
                                 const struct statement *statement)
{
    struct loaded loaded = {0};
    EACH_ACCESS(load, statement)
    {
        size_t *array = &loaded.arrays[load - statement->accesses];
        *array = is_store(load) || load->memory >= batch->areas.count
                     ? NONE
                     : read_array(follower, batch->areas.items[load->memory].allocation,
                                  elements_reached(batch, statement, load));
        if (*array != NONE && follower->arrays.items[*array].command == NONE &&
            form_indexes(&load->place) & ~output_indexes(statement))
            loaded.weights = load;
    }
    return loaded;
}

static size_t write_area(struct follower *follower, const struct batch *batch, const struct lifted *lifted,
                         size_t area)
{
    struct span hull = {NONE, 0};
    EACH (statement, lifted->statements)
        if (first_store(statement)->memory == area)
            hull = span_hull(hull, elements_reached(batch, statement, first_store(statement)));
    return hull.end
               ? write_array(follower, batch->commands.end - 1, batch->areas.items[area].allocation, hull)
               : NONE;
}

static void follow_statements(struct follower *follower, const struct batch *batch,
                              const struct lifted *lifted)
{
    struct loaded *loaded = NEW(&memory, struct loaded, lifted->statements.count);
    size_t *results = NEW(&memory, size_t, batch->areas.count);
    ENUMERATE (index, statement, lifted->statements) {
        join_all_indexes(statement);
        loaded[index] = find_loaded(follower, batch, statement);
    }
    for (size_t area = 0; area < batch->areas.count; area++)
        results[area] = write_area(follower, batch, lifted, area);
    ENUMERATE (index, statement, lifted->statements) {
        const struct memory_access *store = first_store(statement);
        /* The indexes of partial results are the kernel's own choice. */
        if (store->memory >= batch->areas.count)
            continue;
        EACH_ACCESS(access, statement)
        {
            size_t array =
                access == store ? results[store->memory] : loaded[index].arrays[access - statement->accesses];
            struct cuts cuts = find_cuts(statement, access, loaded[index].weights);
            if (array != NONE)
                add_cuts(leader_of(follower, array), &cuts);
            if (memcmp(access->place.steps, store->place.steps, sizeof store->place.steps) == 0)
                make_alike(follower, array, results[store->memory]);
        }
    }
}

static void follow_batch(struct follower *follower, const struct batch *batch, const struct lifted *lifted)
{
    if (lifted->statements.count) {
        follow_statements(follower, batch, lifted);
        return;
    }
    ENUMERATE (index, area, batch->areas)
        if (lifted->is_only_read && !lifted->is_only_read[index])
            write_array(follower, batch->commands.end - 1, area->allocation,
                        (struct span){area->first_element, area->first_element + area->element_count});
        else if (!lifted->is_only_read)
            follower->in_allocation[area->allocation].count = 0;
}

/* Empty unless it is whole elements in a row. */
static struct span elements_of_region(const thneed_model *model, const struct region *region)
{
    const struct view *view = &model->views.items[region->view];
    struct span bytes = box_span(&region->box);
    bytes = (struct span){view->offset + bytes.start, view->offset + bytes.end};
    if (view->image.type || !box_is_linear(&region->box) || (bytes.start | bytes.end) % ELEMENT_SIZE)
        return (struct span){0};
    return (struct span){bytes.start / ELEMENT_SIZE, bytes.end / ELEMENT_SIZE};
}

static void follow_transfer(struct follower *follower, size_t index)
{
    const thneed_model *model = follower->model;
    const struct command *command = &model->commands.items[index];
    bool is_read = command->operation == OP_READ;
    struct span elements = is_read || command->operation == OP_COPY
                               ? elements_of_region(model, &command->source)
                               : (struct span){0};
    size_t allocation =
        model->views.items[(elements.end || is_read ? command->source : command->target).view].allocation;
    size_t source = elements.end ? read_array(follower, allocation, elements) : NONE;
    make_alike(follower, source,
               is_read ? add_array(follower, index, allocation, elements)
                       : write_array(follower, index, model->views.items[command->target.view].allocation,
                                     elements_of_region(model, &command->target)));
}

static struct found_shape shape_of(const struct array *array, const struct cuts *cuts)
{
    struct found_shape shape = {array->command,
                                array->allocation,
                                {array->elements.start * ELEMENT_SIZE, array->elements.end * ELEMENT_SIZE},
                                cuts->count + 1,
                                .channel_axis = NONE};
    for (size_t axis = 0, outer = span_size(array->elements); axis < shape.rank; axis++) {
        size_t stride = axis < cuts->count ? cuts->strides[cuts->count - 1 - axis] : 1;
        shape.sizes[axis] = outer / stride;
        shape.channel_axis = stride == cuts->channel_stride ? axis : shape.channel_axis;
        outer = stride;
    }
    return shape;
}

found_shape_list find_array_shapes(const struct plan *plan, const struct lifted *lifted)
{
    struct follower follower = {plan->model,
                                .in_allocation = NEW(&memory, index_list, plan->model->allocations.count)};
    for (size_t command = 0, batch = 0; command < plan->model->commands.count; command++)
        if (plan->model->commands.items[command].operation != OP_LAUNCH) {
            follow_transfer(&follower, command);
        } else if (command + 1 == plan->batches.items[batch].commands.end) {
            follow_batch(&follower, &plan->batches.items[batch], &lifted[batch]);
            batch++;
        }
    found_shape_list shapes = {0};
    ENUMERATE (index, array, follower.arrays) {
        const struct cuts *cuts = &leader_of(&follower, index)->cuts;
        if (cuts->count || cuts->channel_stride)
            *APPEND(&memory, shapes) = shape_of(array, cuts);
    }
    return shapes;
}

/* The next so many batches from the transfer on, beginning with the first that has its memory. */
static void mark_neighbours(const struct plan *plan, size_t transfer, bool *is_near)
{
    enum { DEPTH = 2 };
    const struct command *command = &plan->model->commands.items[transfer];
    bool is_read = command->operation == OP_READ;
    size_t view = (is_read ? command->source : command->target).view;
    size_t allocation = plan->model->views.items[view].allocation;
    for (size_t i = 0, marked = 0; i < plan->batches.count && marked < DEPTH; i++) {
        size_t index = is_read ? plan->batches.count - 1 - i : i;
        const struct batch *batch = &plan->batches.items[index];
        bool is_reached = marked > 0;
        EACH (area, batch->areas)
            is_reached |= area->allocation == allocation && (batch->commands.start < transfer) == is_read;
        is_near[index] |= is_reached;
        marked += is_reached;
    }
}

bool *find_batches_near_ports(const struct plan *plan)
{
    bool *is_near = NEW(&memory, bool, plan->batches.count + 1);
    const thneed_model *model = plan->model;
    ENUMERATE (index, command, model->commands)
        if (command->operation == OP_READ || command->operation == OP_WRITE) {
            const thneed_port *port = &(command->operation == OP_READ ? &model->outputs : &model->inputs)
                                           ->items[command->port]
                                           .info;
            if (!port->optional && !port->rank)
                mark_neighbours(plan, index, is_near);
        }
    for (size_t i = 0; i < plan->batches.count; i++)
        is_near[i] |= i == 0 || i + 1 == plan->batches.count; /* a copy may lie between them and a port */
    return is_near;
}
