/* After this, the executor follows any index and trusts any size without looking again. */
#include "base/table.h"
#include "graph/model.h"

#include <CL/cl.h>
#include <string.h>

#define REQUIRE(condition, ...)                                                                              \
    do {                                                                                                     \
        if (!(condition))                                                                                    \
            return FAIL(THNEED_ERROR_FORMAT, __VA_ARGS__);                                                   \
    } while (0)

#define REQUIRE_INDEX(index, list, noun) REQUIRE((index) < (list).count, "there is no " noun " %zu", index)

static const uint64_t MAX_TOTAL_MEMORY = (uint64_t)1 << 40;

static size_t image_axes(size_t type)
{
    switch (type) {
    case CL_MEM_OBJECT_IMAGE1D:
    case CL_MEM_OBJECT_IMAGE1D_BUFFER:
        return 1;
    case CL_MEM_OBJECT_IMAGE2D:
    case CL_MEM_OBJECT_IMAGE1D_ARRAY:
        return 2;
    case CL_MEM_OBJECT_IMAGE3D:
    case CL_MEM_OBJECT_IMAGE2D_ARRAY:
        return 3;
    default:
        return 0;
    }
}

static thneed_status check_image(const struct image_layout *image)
{
    size_t axes = image_axes(image->type);
    REQUIRE(axes, "image type %#zx is unknown", image->type);
    REQUIRE(image_pixel_size(image), "image format %#zx, %#zx is unknown", image->channel_order,
            image->channel_type);
    for (size_t axis = 0; axis < 3; axis++)
        REQUIRE(axis < axes ? image->extent[axis] > 0 : image->extent[axis] == 1,
                "the image's extent does not suit its type");
    return THNEED_OK;
}

static thneed_status check_allocation(const struct allocation *allocation)
{
    REQUIRE(allocation->size > 0, "it is empty");
    if (allocation->image.type) {
        TRY(check_image(&allocation->image));
        struct box box = image_box(&allocation->image);
        REQUIRE(allocation->image.type != CL_MEM_OBJECT_IMAGE1D_BUFFER && allocation->image.row_pitch == 0,
                "an image over a buffer must be a view");
        REQUIRE(box_size(&box, &allocation->image) == allocation->size, "its size is not its image's");
    }
    size_t end = 0;
    EACH (range, allocation->ranges) {
        REQUIRE(range->offset == end && range->size > 0, "its ranges overlap or leave a gap at byte %zu",
                end);
        REQUIRE(range->data.size == 0 || range->data.size == range->size,
                "a range has %zu bytes of data, expected %zu", range->data.size, range->size);
        end = add_sizes(end, range->size);
    }
    REQUIRE(end == allocation->size, "its ranges cover %zu bytes, expected %zu", end, allocation->size);
    return THNEED_OK;
}

static thneed_status check_view(const thneed_model *model, const struct view *view)
{
    REQUIRE_INDEX(view->allocation, model->allocations, "allocation");
    const struct allocation *allocation = &model->allocations.items[view->allocation];
    const struct image_layout *image = &view->image;
    REQUIRE(view->size > 0 && add_sizes(view->offset, view->size) <= allocation->size,
            "it lies outside its allocation of %zu bytes", allocation->size);
    if (allocation->image.type) {
        REQUIRE(view->size == allocation->size && memcmp(image, &allocation->image, sizeof *image) == 0,
                "it differs from the image that it views");
    } else if (image->type) {
        TRY(check_image(image));
        size_t row = multiply_sizes(image->extent[0], image_pixel_size(image));
        bool is_2d = image->type == CL_MEM_OBJECT_IMAGE2D;
        REQUIRE(is_2d || image_axes(image->type) == 1, "this image type cannot view a buffer");
        REQUIRE(is_2d ? image->row_pitch >= row : image->row_pitch == 0,
                "its row pitch does not suit its width");
        REQUIRE((is_2d ? multiply_sizes(image->row_pitch, image->extent[1]) : row) <= view->size,
                "its image is larger than its %zu bytes", view->size);
    }
    return THNEED_OK;
}

static thneed_status check_rotation(const thneed_model *model, const index_list *rotation, bool *rotates)
{
    REQUIRE(rotation->count >= 2 && rotation->count <= MAX_ROTATION, "it has %zu members, expected 2 to %d",
            rotation->count, MAX_ROTATION);
    EACH (member, *rotation) {
        REQUIRE_INDEX(*member, model->allocations, "allocation");
        const struct allocation *first = &model->allocations.items[rotation->items[0]];
        const struct allocation *allocation = &model->allocations.items[*member];
        REQUIRE(!rotates[*member], "allocation %zu rotates twice", *member);
        REQUIRE(allocation->size == first->size && allocation->access == first->access &&
                    memcmp(&allocation->image, &first->image, sizeof first->image) == 0,
                "allocation %zu is unlike the first", *member);
        rotates[*member] = true;
    }
    return THNEED_OK;
}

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
        REQUIRE(argument->local_size > 0, "it is empty");
    return argument->kind == ARGUMENT_INPUT ? check_port_use(&model->inputs, argument->input, stage)
                                            : THNEED_OK;
}

static thneed_status check_launch(const thneed_model *model, const struct launch *launch, size_t stage)
{
    REQUIRE_INDEX(launch->program, model->programs, "program");
    REQUIRE(launch->dimensions >= 1 && launch->dimensions <= 3, "it has %zu dimensions, expected 1 to 3",
            launch->dimensions);
    for (size_t axis = 0; axis < launch->dimensions; axis++)
        REQUIRE(launch->global[axis] > 0 && (launch->local[axis] == 0) == (launch->local[0] == 0),
                "one of its work sizes is zero");
    EACH (argument, launch->arguments)
        TRY_WITHIN(check_argument(model, argument, stage), "argument %zu",
                   INDEX_IN(launch->arguments, argument));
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
    REQUIRE(model_region_size(model, region) == port->size, "it moves %zu bytes, but %s has %zu",
            model_region_size(model, region), port->name, port->size);
    REQUIRE(!reads || port->stage == command->stage, "it reads %s after that port's stage", port->name);
    const struct view *view = &model->views.items[region->view];
    REQUIRE(!command->is_direct ||
                (!command->phase && view->size == port->size &&
                 view->image.type == model->allocations.items[view->allocation].image.type),
            "it is direct, but does not move all of a plain view in every frame");
    return THNEED_OK;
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
        REQUIRE(size > 0 && box_is_linear(box) && box->origin[0] % size == 0 && box->extent[0] % size == 0,
                "its pattern does not tile its region");
    return THNEED_OK;
}

static thneed_status check_command(const thneed_model *model, const struct command *command)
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

/* Its run of branches begins with the command first. */
static thneed_status check_branch(const struct command *command, size_t index, size_t first)
{
    REQUIRE(!command->phase, "it has both a phase and dependencies");
    EACH (earlier, command->launch.after) {
        REQUIRE(*earlier >= first && *earlier < index, "it cannot wait for command %zu", *earlier);
        first = *earlier + 1;
    }
    return THNEED_OK;
}

static thneed_status check_commands(const thneed_model *model, struct arena *scratch)
{
    REQUIRE(model->phase_count >= 1, "it has no phase");
    size_t stage = 0, first_branch = 0;
    size_t *reads = NEW(scratch, size_t, model->outputs.count);
    if (!reads)
        return FAIL_MEMORY();
    EACH (command, model->commands) {
        size_t index = INDEX_IN(model->commands, command);
        REQUIRE(command->stage == stage || (index > 0 && command->stage == stage + 1),
                "command %zu: its stage is out of order", index);
        stage = command->stage;
        first_branch = command_continues_branches(model, index) ? first_branch : index;
        thneed_status status = check_command(model, command);
        if (status == THNEED_OK && command_is_branch(command))
            status = check_branch(command, index, first_branch);
        if (status != THNEED_OK && command->operation == OP_LAUNCH)
            return FAIL_WITHIN(status, "launch %zu (%s)", model_launch_number(model, index),
                               command->launch.kernel);
        TRY_WITHIN(status, "command %zu", index);
        REQUIRE(command->phase <= model->phase_count, "command %zu: there is no phase %zu", index,
                command->phase - 1);
        if (command->operation != OP_READ)
            continue;
        /* Counts the phases in which the output is read, which must come in order. */
        REQUIRE(reads[command->port] == (command->phase ? command->phase - 1 : 0),
                "command %zu reads its output out of turn", index);
        reads[command->port] = command->phase ? command->phase : model->phase_count;
    }
    REQUIRE(model->stage_count == stage + 1, "it has %zu stages, but its commands have %zu",
            model->stage_count, stage + 1);
    EACH (port, model->outputs)
        REQUIRE(reads[INDEX_IN(model->outputs, port)] == model->phase_count, "%s is not read in every frame",
                port->info.name);
    return THNEED_OK;
}

static thneed_status check_port(const thneed_model *model, const struct port *port, bool is_input)
{
    const thneed_port *info = &port->info;
    size_t size = thneed_type_size(info->type);
    REQUIRE(info->size > 0 && info->size < MAX_TOTAL_MEMORY && info->size % size == 0,
            "its size does not suit its type");
    for (size_t axis = 0; axis < info->rank; axis++)
        size = multiply_sizes(size, info->shape[axis]);
    REQUIRE(info->rank == 0 || size == info->size, "its shape does not suit its size");
    REQUIRE(info->stage < model->stage_count, "there is no stage %zu", info->stage);
    size_t initial_size = is_input && (info->optional || info->fed_back) ? info->size : 0;
    REQUIRE(port->initial.size == initial_size, "its initial value has %zu bytes, expected %zu",
            port->initial.size, initial_size);
    if (info->fed_back) {
        REQUIRE_INDEX(port->feedback_output, model->outputs, "output");
        REQUIRE(is_input && add_sizes(port->feedback_offset, info->size) <=
                                model->outputs.items[port->feedback_output].info.size,
                "it lies outside the output that feeds it");
    }
    return THNEED_OK;
}

static thneed_status check_ports(const thneed_model *model, const port_list *ports, struct arena *scratch)
{
    struct table names = {0};
    EACH (port, *ports) {
        uint64_t name = hash_bytes(0, bytes_of_text(port->info.name));
        REQUIRE(table_get(&names, name) == NONE, "two ports are named %s", port->info.name);
        if (!table_set(&names, scratch, name, 0))
            return FAIL_MEMORY();
        TRY_WITHIN(check_port(model, port, ports == &model->inputs), "%s", port->info.name);
    }
    return THNEED_OK;
}

static thneed_status check_values(const port_list *ports, const bytes_list *values)
{
    REQUIRE(values->count == ports->count, "it has %zu values, expected %zu", values->count, ports->count);
    EACH (port, *ports)
        REQUIRE(values->items[INDEX_IN(*ports, port)].size == port->info.size, "%s has the wrong size",
                port->info.name);
    return THNEED_OK;
}

static thneed_status check_program(const thneed_model *model, const struct program *program)
{
    REQUIRE(program->units.count || program->binaries.count, "it has neither source nor binary");
    REQUIRE(program->linked || program->units.count <= 1, "it has several units, but is not linked");
    EACH (unit, program->units)
        REQUIRE(unit->code.size > 0, "it has an empty unit");
    EACH (binary, program->binaries) {
        REQUIRE_INDEX(binary->target, model->targets, "target");
        REQUIRE(binary->code.size > 0, "it has an empty binary");
    }
    return THNEED_OK;
}

static thneed_status check_memory(const thneed_model *model, struct arena *scratch)
{
    size_t total = 0;
    EACH (allocation, model->allocations) {
        TRY_WITHIN(check_allocation(allocation), "allocation %zu", INDEX_IN(model->allocations, allocation));
        total = add_sizes(total, allocation->size);
    }
    REQUIRE(total < SIZE_MAX && total <= MAX_TOTAL_MEMORY,
            "it needs %zu bytes of memory, and the limit is 1 TiB", total);
    EACH (view, model->views)
        TRY_WITHIN(check_view(model, view), "view %zu", INDEX_IN(model->views, view));
    bool *rotates = NEW(scratch, bool, model->allocations.count);
    if (!rotates)
        return FAIL_MEMORY();
    EACH (rotation, model->rotations)
        TRY_WITHIN(check_rotation(model, rotation, rotates), "rotation %zu",
                   INDEX_IN(model->rotations, rotation));
    return THNEED_OK;
}

static thneed_status check_model(const thneed_model *model, struct arena *scratch)
{
    EACH (program, model->programs)
        TRY_WITHIN(check_program(model, program), "program %zu", INDEX_IN(model->programs, program));
    TRY(check_memory(model, scratch));
    TRY(check_ports(model, &model->outputs, scratch));
    TRY(check_ports(model, &model->inputs, scratch));
    TRY(check_commands(model, scratch));
    EACH (frame, model->frames) {
        size_t index = INDEX_IN(model->frames, frame);
        TRY_WITHIN(check_values(&model->inputs, &frame->inputs), "recorded frame %zu", index);
        TRY_WITHIN(check_values(&model->outputs, &frame->outputs), "recorded frame %zu", index);
        REQUIRE(frame->hashes.size == 0 || frame->hashes.size == model->commands.count * sizeof(uint64_t),
                "recorded frame %zu: expected a hash for each command", index);
    }
    return THNEED_OK;
}

thneed_status model_validate(const thneed_model *model)
{
    struct arena scratch = {0};
    thneed_status status = check_model(model, &scratch);
    arena_free(&scratch);
    return status;
}
