#include "base/table.h"
#include "graph/validate.h"
#include "graph/variation.h"

#include <string.h>

enum { MAX_PATTERN_SIZE = 128 }; /* OpenCL's largest type */

thneed_status region_validate(const thneed_model *model, const struct region *region)
{
    REQUIRE_INDEX(region->view, model->views, "view");
    const struct view *view = &model->views.items[region->view];
    const struct box *box = &region->box;
    REQUIRE(box->extent[0] && box->extent[1] && box->extent[2], "its region is empty");
    if (view->image.type) {
        for (size_t axis = 0; axis < 3; axis++)
            REQUIRE(add_sizes(box->origin[axis], box->extent[axis]) <= view->image.extent[axis],
                    "its region lies outside the image");
        return THNEED_OK;
    }
    REQUIRE(box->origin[1] == 0 && box->origin[2] == 0 && box_span(box).end <= view->size,
            "its region lies outside the view of %zu bytes", view->size);
    REQUIRE(box_is_linear(box) || (box->row_pitch >= box->extent[0] &&
                                   box->slice_pitch >= multiply_sizes(box->row_pitch, box->extent[1])),
            "its region's rows overlap");
    return THNEED_OK;
}

static thneed_status check_port_use(const port_list *ports, size_t index, size_t stage)
{
    REQUIRE_INDEX(index, *ports, "port");
    REQUIRE(ports->items[index].info.stage <= stage, "it uses %s before that port's stage",
            ports->items[index].info.name);
    return THNEED_OK;
}

static thneed_status check_argument(const thneed_model *model, const struct argument *argument, size_t stage)
{
    if (argument->kind == ARGUMENT_VIEW)
        REQUIRE_INDEX(argument->view, model->views, "view");
    if (argument->kind == ARGUMENT_SCALAR)
        REQUIRE(argument->scalar.size > 0, "it is empty");
    if (argument->kind == ARGUMENT_LOCAL)
        REQUIRE(argument->local_size > 0 && argument->local_size <= MAX_TOTAL_MEMORY,
                "it is empty, or larger than the limit of 1 TiB");
    /* Vendors add modes, so this only sees to it that the driver gets the very numbers. */
    const size_t *sampler = argument->sampler;
    if (argument->kind == ARGUMENT_SAMPLER)
        REQUIRE(sampler[0] <= 1 && sampler[1] && sampler[2] && (sampler[1] | sampler[2]) <= UINT32_MAX,
                "it is no sampler");
    return argument->kind == ARGUMENT_INPUT ? check_port_use(&model->inputs, argument->input, stage)
                                            : THNEED_OK;
}

static thneed_status check_launch(const thneed_model *model, const struct launch *launch, size_t stage)
{
    REQUIRE_INDEX(launch->program, model->programs, "program");
    REQUIRE(launch->dimensions >= 1 && launch->dimensions <= 3, "it has %zu dimensions, expected 1 to 3",
            launch->dimensions);
    size_t items = 1;
    for (size_t axis = 0; axis < launch->dimensions; axis++) {
        REQUIRE(launch->global[axis] > 0 && (launch->local[axis] == 0) == (launch->local[0] == 0),
                "one of its work sizes is zero");
        items = multiply_sizes(items, max_size(launch->global[axis], launch->local[axis]));
        REQUIRE(items < SIZE_MAX && add_sizes(launch->offset[axis], launch->global[axis]) < SIZE_MAX,
                "its work sizes overflow");
    }
    REQUIRE(*launch->kernel, "its kernel has no name");
    ENUMERATE (index, argument, launch->arguments)
        TRY_WITHIN(check_argument(model, argument, stage), "argument %zu", index);
    return THNEED_OK;
}

static thneed_status check_transfer(const thneed_model *model, const struct command *command)
{
    bool reads = command->operation == OP_READ;
    const struct region *region = reads ? &command->source : &command->target;
    const port_list *ports = reads ? &model->outputs : &model->inputs;
    TRY(region_validate(model, region));
    TRY(check_port_use(ports, command->port, command->stage));
    const thneed_port *port = &ports->items[command->port].info;
    size_t size = model_region_size(model, region);
    REQUIRE(size == port->size || (reads && port->has_length && size < port->size),
            "it moves %zu bytes, but %s has %zu", size, port->name, port->size);
    REQUIRE(!reads || port->stage == command->stage || model->entries.count,
            "it reads %s after that port's stage", port->name);
    const struct view *view = &model->views.items[region->view];
    REQUIRE(!command->is_direct ||
                (!command->phase && view->size == port->size &&
                 view->image.type == model->allocations.items[view->allocation].image.type),
            "it is direct, but does not move all of a plain view in every frame");
    return THNEED_OK;
}

/* For two linear parts of buffers, or two boxes of one image. */
static bool regions_overlap(const thneed_model *model, const struct region *a, const struct region *b)
{
    const struct view *one = &model->views.items[a->view], *other = &model->views.items[b->view];
    bool overlap = one->allocation == other->allocation;
    for (size_t axis = 0; axis < 3; axis++) {
        size_t first = a->box.origin[axis] + (axis ? 0 : one->offset);
        size_t second = b->box.origin[axis] + (axis ? 0 : other->offset);
        overlap &= first < second + b->box.extent[axis] && second < first + a->box.extent[axis];
    }
    return overlap;
}

static thneed_status check_copy(const thneed_model *model, const struct command *copy)
{
    TRY(region_validate(model, &copy->source));
    TRY(region_validate(model, &copy->target));
    bool from_image = model->views.items[copy->source.view].image.type;
    bool to_image = model->views.items[copy->target.view].image.type;
    const struct box *source = &copy->source.box, *target = &copy->target.box;
    bool same_extent = memcmp(source->extent, target->extent, sizeof source->extent) == 0;
    bool source_is_flat = !from_image && box_is_linear(source),
         target_is_flat = !to_image && box_is_linear(target);
    REQUIRE(model_region_size(model, &copy->source) == model_region_size(model, &copy->target) &&
                (source_is_flat || target_is_flat || (from_image == to_image && same_extent)),
            "its source and target differ in shape");
    if (from_image ? copy->source.view == copy->target.view : source_is_flat && target_is_flat)
        REQUIRE(!regions_overlap(model, &copy->source, &copy->target), "its source and target overlap");
    return THNEED_OK;
}

static thneed_status check_fill(const thneed_model *model, const struct command *fill)
{
    TRY(region_validate(model, &fill->target));
    const struct box *box = &fill->target.box;
    size_t size = fill->pattern.size;
    if (model->views.items[fill->target.view].image.type)
        REQUIRE(size == FILL_COLOR_SIZE, "its color has %zu bytes, expected %d", size, FILL_COLOR_SIZE);
    else
        REQUIRE(size > 0 && MAX_PATTERN_SIZE % size == 0 && box_is_linear(box) &&
                    box->origin[0] % size == 0 && box->extent[0] % size == 0,
                "its pattern does not tile its region");
    return THNEED_OK;
}

thneed_status command_validate(const thneed_model *model, const struct command *command)
{
    switch (command->operation) {
    case OP_LAUNCH:
        return check_launch(model, &command->launch, command->stage);
    case OP_COPY:
        return check_copy(model, command);
    case OP_FILL:
        return check_fill(model, command);
    default:
        return check_transfer(model, command);
    }
}

/* Only a driver knows how many a kernel takes, but it is the same number in each launch. */
static thneed_status check_argument_count(const struct launch *launch, struct table *counts,
                                          struct arena *scratch)
{
    uint64_t kernel = hash_bytes(hash_number(0, launch->program), bytes_of_text(launch->kernel));
    size_t earlier = table_get(counts, kernel);
    REQUIRE(earlier == NONE || earlier == launch->arguments.count,
            "it has %zu arguments, and an earlier launch of its kernel %zu", launch->arguments.count,
            earlier);
    return table_set(counts, scratch, kernel, launch->arguments.count) ? THNEED_OK : FAIL_MEMORY();
}

/* Counts the phases in which an entry point reads an output, which must come in order. */
struct reading {
    size_t entry, phases;
};

static thneed_status check_turn(const thneed_model *model, const struct command *read,
                                struct reading *reading)
{
    if (reading->entry != read->entry && reading->phases == model->phase_count)
        reading->phases = 0;
    REQUIRE(reading->phases == (read->phase ? read->phase - 1 : 0) &&
                (!reading->phases || reading->entry == read->entry),
            "it reads its output out of turn");
    *reading = (struct reading){read->entry, read->phase ? read->phase : model->phase_count};
    return THNEED_OK;
}

thneed_status check_commands(const thneed_model *model, struct arena *scratch)
{
    REQUIRE(model->phase_count >= 1 && model->phase_count <= MAX_PHASES,
            "it has %zu phases, expected 1 to %d", model->phase_count, MAX_PHASES);
    struct table argument_counts = {0};
    size_t stage = 0, entry = 0;
    struct reading *readings = NEW(scratch, struct reading, model->outputs.count);
    if (!readings)
        return FAIL_MEMORY();
    ENUMERATE (index, command, model->commands) {
        REQUIRE(command->stage == stage || (index > 0 && command->stage == stage + 1),
                "command %zu: its stage is out of order", index);
        REQUIRE(command->entry >= entry && command->entry < entry_count(model),
                "command %zu: its entry point is out of order", index);
        stage = command->stage;
        entry = command->entry;
        thneed_status status = command_validate(model, command);
        if (status == THNEED_OK)
            status = check_varying(model, command);
        if (status == THNEED_OK && command->operation == OP_LAUNCH)
            status = check_argument_count(&command->launch, &argument_counts, scratch);
        if (status != THNEED_OK && command->operation == OP_LAUNCH)
            return FAIL_WITHIN(status, "launch %zu (%s)", model_launch_number(model, index),
                               command->launch.kernel);
        TRY_WITHIN(status, "command %zu", index);
        REQUIRE(command->phase <= model->phase_count, "command %zu: there is no phase %zu", index,
                command->phase - 1);
        if (command->operation == OP_READ)
            TRY_WITHIN(check_turn(model, command, &readings[command->port]), "command %zu", index);
    }
    REQUIRE(model->stage_count == stage + 1, "it has %zu stages, but its commands have %zu",
            model->stage_count, stage + 1);
    ENUMERATE (i, port, model->outputs)
        REQUIRE(readings[i].phases == model->phase_count, "%s is not read in every frame", port->info.name);
    return THNEED_OK;
}
