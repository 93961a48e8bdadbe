#include "distill/trace/trace.h"

#include <CL/cl.h>
#include <string.h>

/* A link's record is small, yet repeats all the units of its parts. */
enum { MAX_LINKED_UNITS = 4096, MAX_ALL_LINKED_UNITS = 1 << 21 };
enum { MAX_NAME_SIZE = 4096, MAX_STAND_IN_SIZE = 256 << 20 };

struct recorded_program {
    struct program program;
    bool needs_files;
    size_t index; /* in the trace, once a launch has used it */
};

struct parser {
    struct trace *trace;
    struct arena *arena;
    size_t position;
    bytes_list blobs;
    LIST(const char *) texts; /* beside each blob, once needed */
    LIST(struct recorded_program) programs;
    struct table program_by_identity, begun_frames;
    queued_list commands;
    size_t linked_units, operations, watched_operations, watched_period;
    bool bytes_differed; /* those that come next */
    const char *fault;   /* the first */
};

static bool require(struct parser *parser, bool condition, const char *fault)
{
    parser->fault = parser->fault || condition ? parser->fault : fault;
    return condition;
}

/* The set-up runs as a model that is never validated as a whole, so each part is as it is read. */
#define VALIDATE(call)                                                                                       \
    do {                                                                                                     \
        if (!parser->fault && (call) != THNEED_OK)                                                           \
            parser->fault = arena_format(parser->arena, "%s", thneed_last_error());                          \
    } while (0)

/* Ids count from 1. */
static bool is_id(struct parser *parser, uint64_t id, size_t count)
{
    return require(parser, id > 0 && id <= count, "it names something that has no record");
}

static struct bytes blob(struct parser *parser, uint64_t id)
{
    return is_id(parser, id, parser->blobs.count) ? parser->blobs.items[id - 1] : (struct bytes){0};
}

static const char *text(struct parser *parser, uint64_t id)
{
    if (!is_id(parser, id, parser->blobs.count))
        return "";
    const char **text = &parser->texts.items[id - 1];
    return *text ? *text : (*text = arena_copy(parser->arena, blob(parser, id).data, blob(parser, id).size));
}

static void add_device(struct parser *parser, const struct record_device *record)
{
    *APPEND(parser->arena, parser->trace->objects.targets) = (struct target){
        text(parser, record->platform_name), text(parser, record->device_name),
        text(parser, record->driver_version), text(parser, record->device_version), SUBMIT_PLAIN};
}

static void add_memory(struct parser *parser, const struct record_memory *record)
{
    thneed_model *objects = &parser->trace->objects;
    struct view view = {objects->allocations.count,
                        record->offset,
                        record->size,
                        {record->image_type,
                         record->channel_order,
                         record->channel_type,
                         {record->extent[0], record->extent[1], record->extent[2]},
                         record->row_pitch}};
    if (!view.image.type)
        view.image = (struct image_layout){0};
    if (!record->parent) {
        enum access access = record->flags & CL_MEM_READ_ONLY    ? ACCESS_READ
                             : record->flags & CL_MEM_WRITE_ONLY ? ACCESS_WRITE
                                                                 : ACCESS_READ_WRITE;
        *APPEND(parser->arena, objects->allocations) =
            (struct allocation){view.size, access, view.image, {0}};
        VALIDATE(allocation_validate_layout(&LAST(objects->allocations)));
        *APPEND(parser->arena, parser->trace->created) = parser->position;
    } else if (is_id(parser, record->parent, objects->views.count)) {
        view.allocation = objects->views.items[record->parent - 1].allocation;
        view.offset = add_sizes(view.offset, objects->views.items[record->parent - 1].offset);
    } else {
        return;
    }
    VALIDATE(view_validate(objects, &view));
    *APPEND(parser->arena, objects->views) = view;
}

/* Libraries dissolve into their units. */
static void add_linked_units(struct parser *parser, struct recorded_program *linked, struct bytes ids)
{
    for (size_t i = 0; i < ids.size / sizeof(uint64_t); i++) {
        uint64_t id = ((const uint64_t *)ids.data)[i];
        if (id == 0 || !is_id(parser, id, parser->programs.count))
            continue; /* a part that failed to compile, in a link that then failed too */
        const struct recorded_program *part = &parser->programs.items[id - 1];
        linked->needs_files |= part->needs_files;
        parser->linked_units += part->program.units.count;
        require(parser,
                linked->program.units.count + part->program.units.count <= MAX_LINKED_UNITS &&
                    parser->linked_units <= MAX_ALL_LINKED_UNITS,
                "it links more units than the limit");
        for (size_t j = 0; j < part->program.units.count && !parser->fault; j++) {
            struct unit *unit = APPEND(parser->arena, linked->program.units);
            *unit = part->program.units.items[j];
            unit->options = part->program.linked ? unit->options : part->program.options;
        }
    }
}

static void add_program(struct parser *parser, const struct record_program *record, struct bytes tail)
{
    struct recorded_program added = {{.options = text(parser, record->options)}, record->needs_files, NONE};
    added.program.linked = record->step == PROGRAM_LINKED;
    require(parser, record->kind < UNIT_KIND_COUNT && record->step <= PROGRAM_LINKED, "its kind is unknown");
    if (added.program.linked)
        add_linked_units(parser, &added, tail);
    else
        *APPEND(parser->arena, added.program.units) =
            (struct unit){record->kind, blob(parser, record->code), NULL};
    *APPEND(parser->arena, parser->programs) = added;
}

/* Equal bytes have equal addresses, so no source need be read again for each program that holds it. */
static uint64_t hash_program(const struct program *program)
{
    uint64_t hash = HASH_OBJECT(program->linked, program->options);
    EACH (unit, program->units)
        hash = HASH_OBJECT(HASH_OBJECT(hash_number(hash, unit->kind), unit->code.data), unit->options);
    return hash;
}

static size_t use_program(struct parser *parser, uint64_t id, size_t device)
{
    if (!is_id(parser, id, parser->programs.count))
        return 0;
    struct recorded_program *recorded = &parser->programs.items[id - 1];
    if (recorded->index != NONE)
        return recorded->index;
    struct program program = recorded->program;
    require(parser, program.units.count > 0, "its program is empty");
    EACH (unit, program.units)
        require(parser, unit->code.size > 0, "its program is empty");
    uint64_t identity = hash_program(&program);
    if (!program.linked && program.units.items[0].kind == UNIT_OBJECT) {
        *APPEND(parser->arena, program.binaries) = (struct binary){device, program.units.items[0].code};
        program.units.count = 0;
    }
    recorded->index = table_get(&parser->program_by_identity, identity);
    if (recorded->index == NONE) {
        recorded->index = parser->trace->objects.programs.count;
        table_set(&parser->program_by_identity, parser->arena, identity, recorded->index);
        *APPEND(parser->arena, parser->trace->objects.programs) = program;
        *APPEND(parser->arena, parser->trace->needs_files) = recorded->needs_files;
    }
    return recorded->index;
}

static size_t use_view(struct parser *parser, uint64_t id)
{
    return is_id(parser, id, parser->trace->objects.views.count) ? id - 1 : 0;
}

static struct argument read_argument(struct parser *parser, const struct record_argument *record)
{
    const uint64_t *values = record->values;
    switch (record->kind) {
    case RECORDED_MEMORY:
        return (struct argument){ARGUMENT_VIEW, .view = use_view(parser, values[0])};
    case RECORDED_BYTES:
        return (struct argument){ARGUMENT_SCALAR, .scalar = blob(parser, values[0])};
    case RECORDED_LOCAL:
        return (struct argument){ARGUMENT_LOCAL, .local_size = values[0]};
    case RECORDED_SAMPLER:
        return (struct argument){ARGUMENT_SAMPLER, .sampler = {values[0], values[1], values[2]}};
    default:
        require(parser, record->kind == RECORDED_NULL, "an argument's kind is unknown");
        return (struct argument){.kind = ARGUMENT_NULL};
    }
}

static void read_launch(struct parser *parser, const struct record_command *record, struct bytes tail,
                        struct event *event)
{
    struct launch *launch = &event->command.launch;
    launch->program = use_program(parser, record->launch.program, event->device);
    launch->kernel = text(parser, record->launch.name);
    require(parser, strnlen(launch->kernel, MAX_NAME_SIZE + 1) <= MAX_NAME_SIZE,
            "its kernel's name is longer than the limit");
    launch->dimensions = record->launch.dimensions;
    for (size_t axis = 0; axis < min_size(launch->dimensions, 3); axis++) {
        launch->offset[axis] = record->launch.offset[axis];
        launch->global[axis] = record->launch.global[axis];
        launch->local[axis] = record->launch.local[axis];
    }
    launch->arguments.count = tail.size / sizeof(struct record_argument);
    launch->arguments.items = NEW(parser->arena, struct argument, launch->arguments.count);
    for (size_t i = 0; i < launch->arguments.count; i++)
        launch->arguments.items[i] = read_argument(parser, (const struct record_argument *)tail.data + i);
}

static struct region read_region(struct parser *parser, const struct record_region *record)
{
    struct region region = {use_view(parser, record->memory),
                            {{record->origin[0], record->origin[1], record->origin[2]},
                             {record->extent[0], record->extent[1], record->extent[2]},
                             record->row_pitch,
                             record->slice_pitch}};
    VALIDATE(region_validate(&parser->trace->objects, &region));
    return region;
}

static struct event *read_event(struct parser *parser, const struct record_command *record,
                                struct bytes arguments)
{
    static const enum operation operations[] = {[COMMAND_LAUNCH] = OP_LAUNCH,
                                                [COMMAND_WRITE] = OP_WRITE,
                                                [COMMAND_READ] = OP_READ,
                                                [COMMAND_COPY] = OP_COPY,
                                                [COMMAND_FILL] = OP_FILL};
    if (record->type >= COUNT_OF(operations))
        return NULL;
    struct event *event = NEW(parser->arena, struct event, 1);
    enum operation operation = event->command.operation = operations[record->type];
    event->thread = record->thread;
    if (record->marked_frame && !is_transfer(event)) {
        event->marked_frame = record->marked_frame;
        event->frame_name = text(parser, record->frame_name);
        event->begins_frame = table_get(&parser->begun_frames, record->marked_frame) == NONE;
        table_set(&parser->begun_frames, parser->arena, record->marked_frame, 0);
    }
    parser->operations += !is_transfer(event);
    event->watched_before = parser->watched_operations;
    event->watched_period = parser->watched_period;
    event->issued = event->time = parser->position;
    if (!is_transfer(event) && is_id(parser, record->device, parser->trace->objects.targets.count))
        event->device = record->device - 1;
    if (operation == OP_LAUNCH) {
        read_launch(parser, record, arguments, event);
        return event;
    }
    require(parser, record->crossing <= CROSSING_SHARED, "its crossing is unknown");
    event->crossing = record->crossing;
    if (operation == OP_READ || operation == OP_COPY)
        event->command.source = read_region(parser, &record->source);
    if (operation != OP_READ)
        event->command.target = read_region(parser, &record->target);
    if (operation == OP_FILL)
        event->command.pattern = blob(parser, record->pattern);
    return event;
}

static void add_command(struct parser *parser, const struct record_command *record, struct bytes tail)
{
    size_t waits_size = multiply_sizes(record->wait_count, sizeof(uint64_t));
    require(parser, record->type <= COMMAND_USER_EVENT, "its type is unknown");
    if (!require(parser, waits_size <= tail.size, "it is too short"))
        return;
    struct event *event =
        read_event(parser, record, (struct bytes){tail.data + waits_size, tail.size - waits_size});
    if (event && !is_transfer(event))
        VALIDATE(command_validate(&parser->trace->objects, &event->command));
    *APPEND(parser->arena, parser->commands) =
        (struct queued){event, record, (const uint64_t *)tail.data, parser->position, NONE};
}

static void add_data(struct parser *parser, const struct record_data *record, bool is_stand_in)
{
    if (!is_id(parser, record->command, parser->commands.count))
        return;
    struct event *event = parser->commands.items[record->command - 1].event;
    if (!require(parser, event && is_transfer(event), "its command is no transfer"))
        return;
    event->data = blob(parser, record->blob);
    event->previous = record->previous ? blob(parser, record->previous) : (struct bytes){0};
    size_t size = model_region_size(&parser->trace->objects, transfer_region(event));
    if (is_stand_in && event->data.size != size && event->command.operation == OP_READ &&
        size <= MAX_STAND_IN_SIZE) {
        event->data = (struct bytes){NEW(parser->arena, uint8_t, size), size};
        event->previous = (struct bytes){0};
    }
    event->time = parser->position;
    event->is_stand_in = is_stand_in;
    event->broke_claim = parser->bytes_differed;
    parser->bytes_differed = false;
    require(parser,
            event->data.size == size && (!event->previous.data || event->previous.size == event->data.size),
            "its bytes do not fill its transfer");
}

static void add_port_mark(struct parser *parser, const struct record_port_mark *record, struct bytes tail)
{
    size_t rank = min_size(tail.size / sizeof(uint64_t), MAX_RANK),
           *shape = NEW(parser->arena, size_t, rank + 1);
    for (size_t axis = 0; axis < rank; axis++)
        shape[axis] = ((const uint64_t *)tail.data)[axis];
    thneed_port port = {text(parser, record->name), record->size,
                        record->type <= THNEED_TYPE_FLOAT64 ? record->type : THNEED_TYPE_UNKNOWN, rank,
                        .shape = shape};
    *APPEND(parser->arena, parser->trace->port_marks) =
        (struct port_mark){port, record->is_output, record->hash, parser->position};
}

static void add_record(struct parser *parser, const struct record *record)
{
    static const size_t sizes[] = {[RECORD_START] = sizeof(struct record_text),
                                   [RECORD_DEVICE] = sizeof(struct record_device),
                                   [RECORD_HINT] = sizeof(struct record_hint),
                                   [RECORD_PORT_MARK] = sizeof(struct record_port_mark),
                                   [RECORD_MEMORY] = sizeof(struct record_memory),
                                   [RECORD_PROGRAM] = sizeof(struct record_program),
                                   [RECORD_COMMAND] = sizeof(struct record_command),
                                   [RECORD_DATA] = sizeof(struct record_data),
                                   [RECORD_USER_EVENT_SET] = sizeof(struct record_command_id),
                                   [RECORD_REFUSAL] = sizeof(struct record_text),
                                   [RECORD_END] = sizeof(struct record_end),
                                   [RECORD_DIFFERENCE] = sizeof(struct record_difference),
                                   [RECORD_GAP] = sizeof(struct record_gap),
                                   [RECORD_STAND_IN] = sizeof(struct record_data)};
    if (!require(parser, record->payload.size >= sizes[record->type], "it is too short"))
        return;
    const void *fields = record->payload.data;
    struct bytes tail = {record->payload.data + sizes[record->type],
                         record->payload.size - sizes[record->type]};
    uint64_t only_field = sizes[record->type] ? *(const uint64_t *)fields : 0;
    switch (record->type) {
    case RECORD_BLOB:
        *APPEND(parser->arena, parser->blobs) = record->payload;
        APPEND(parser->arena, parser->texts);
        break;
    case RECORD_START:
        parser->trace->objects.app = text(parser, only_field);
        break;
    case RECORD_DEVICE:
        add_device(parser, fields);
        break;
    case RECORD_HINT:
        if (require(parser, only_field < HINT_COUNT, "its hint is of no known kind"))
            parser->trace->objects.hints.values[only_field] =
                (uint32_t)((const struct record_hint *)fields)->value;
        break;
    case RECORD_PORT_MARK:
        add_port_mark(parser, fields, tail);
        break;
    case RECORD_MEMORY:
        add_memory(parser, fields);
        break;
    case RECORD_PROGRAM:
        add_program(parser, fields, tail);
        break;
    case RECORD_COMMAND:
        add_command(parser, fields, tail);
        break;
    case RECORD_DATA:
    case RECORD_STAND_IN:
        add_data(parser, fields, record->type == RECORD_STAND_IN);
        break;
    case RECORD_DIFFERENCE:
        parser->trace->difference = text(parser, only_field);
        parser->bytes_differed = ((const struct record_difference *)fields)->is_in_bytes;
        parser->trace->operations_before_difference = parser->operations + parser->watched_operations;
        break;
    case RECORD_GAP:
        parser->watched_operations = add_sizes(parser->watched_operations, only_field);
        parser->watched_period =
            only_field ? ((const struct record_gap *)fields)->period : parser->watched_period;
        break;
    case RECORD_USER_EVENT_SET:
        if (only_field && is_id(parser, only_field, parser->commands.count))
            parser->commands.items[only_field - 1].set_at = parser->position;
        break;
    case RECORD_REFUSAL:
        parser->trace->refusal = text(parser, only_field);
        break;
    default:
        require(parser, only_field <= ENDING_REFUSAL, "its ending is unknown");
        parser->trace->ending = only_field;
        break;
    }
}

thneed_status trace_read(struct arena *arena, struct bytes journal, struct trace *trace)
{
    *trace = (struct trace){.arena = arena};
    struct parser parser = {.trace = trace, .arena = arena};
    TRY(journal_open(journal, &parser.position));
    for (struct record record; !trace->refusal && journal_next(journal, &parser.position, &record);) {
        add_record(&parser, &record);
        if (parser.fault)
            return FAIL(THNEED_ERROR_FORMAT, "the journal's record before byte %zu makes no sense: %s",
                        parser.position, parser.fault);
    }
    if (!trace->refusal)
        TRY(journal_check_tail(journal, parser.position));
    event_list events = order_commands(arena, &parser.commands);
    attach_transfers(trace, &events);
    return THNEED_OK;
}
