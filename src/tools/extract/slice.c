#include "graph/variation.h"
#include "replay/core/memory.h"
#include "replay/core/ports.h"
#include "tools/extract/extract.h"
#include "trial/stepping.h"

/* What the slice does to one view. Bytes count from the view's start. */
struct use {
    span_set needed, written;
    thneed_type needed_type, written_type;
    size_t reader, writer; /* launches' numbers, for the ports' names */
    size_t last_write;     /* the writer's command */
};

struct cutter {
    struct arena *arena;
    const struct analysis *analysis;
    const thneed_model *whole;
    index_list commands; /* those of this frame that the slice has */
    size_t taken_count;  /* of those, so far */
    struct use *uses;    /* for each view */
    bool *is_constant;   /* for each allocation */
    thneed_model slice;  /* still with all the views, allocations and programs */
    struct recorded_frame frame;
};

static thneed_status choose_commands(struct cutter *cutter, struct span launches, size_t frame)
{
    const thneed_model *model = cutter->whole;
    size_t last_launch = 0;
    ENUMERATE (index, command, model->commands) {
        size_t number = cutter->analysis->launch_numbers[index];
        bool is_launch = command->operation == OP_LAUNCH;
        if (!command_runs_in_turn(model, command, frame) || command->operation == OP_READ ||
            number < launches.start || number >= launches.end || (!is_launch && !cutter->commands.count))
            continue;
        *APPEND(cutter->arena, cutter->commands) = index;
        last_launch = is_launch ? cutter->commands.count : last_launch;
    }
    cutter->commands.count = last_launch;
    return last_launch ? THNEED_OK : FAIL(THNEED_ERROR_USAGE, "none of those launches runs in this frame");
}

static thneed_type type_of_view(const struct cutter *cutter, size_t command, size_t view)
{
    const struct launch *launch = &cutter->whole->commands.items[command].launch;
    for (size_t i = 0; cutter->analysis->types[command] && i < launch->arguments.count; i++)
        if (launch->arguments.items[i].kind == ARGUMENT_VIEW && launch->arguments.items[i].view == view)
            return cutter->analysis->types[command][i];
    return THNEED_TYPE_UNKNOWN;
}

/* Bytes that a launch may leave as they are, it needs as much as those that it reads. */
static void note_needs(struct cutter *cutter, size_t command, const span_set *overwritten)
{
    struct arena *arena = cutter->arena;
    EACH (footprint, cutter->analysis->effects[command].footprints) {
        const struct view *view = &cutter->whole->views.items[footprint->view];
        span_set needed = spans_union(arena, footprint->reads,
                                      spans_without(arena, footprint->writes, footprint->overwrites));
        needed =
            spans_without(arena, spans_shifted(arena, needed, view->offset), overwritten[view->allocation]);
        struct use *use = &cutter->uses[footprint->view];
        if (!use->needed.count) {
            use->needed_type = type_of_view(cutter, command, footprint->view);
            use->reader = cutter->analysis->launch_numbers[command];
        }
        use->needed = spans_union(arena, use->needed, spans_shifted(arena, needed, 0 - view->offset));
    }
}

static void find_uses(struct cutter *cutter)
{
    struct arena *arena = cutter->arena;
    span_set *overwritten = NEW(arena, span_set, cutter->whole->allocations.count);
    ENUMERATE (index, allocation, cutter->whole->allocations)
        cutter->is_constant[index] = allocation_is_weights(allocation);
    EACH (command, cutter->commands) {
        note_needs(cutter, *command, overwritten);
        EACH (footprint, cutter->analysis->effects[*command].footprints) {
            const struct view *view = &cutter->whole->views.items[footprint->view];
            struct use *use = &cutter->uses[footprint->view];
            cutter->is_constant[view->allocation] &= !footprint->writes.count;
            overwritten[view->allocation] =
                spans_union(arena, overwritten[view->allocation],
                            spans_shifted(arena, footprint->overwrites, view->offset));
            if (!footprint->writes.count || !cutter->analysis->types[*command])
                continue;
            use->written = spans_union(arena, use->written, footprint->writes);
            use->written_type = type_of_view(cutter, *command, footprint->view);
            use->last_write = *command;
            use->writer = cutter->analysis->launch_numbers[*command];
        }
    }
    /* An output is one piece, so what lies between its written bytes has to be given too. */
    for (struct use *use = cutter->uses; use < cutter->uses + cutter->whole->views.count; use++) {
        const struct view *view = &cutter->whole->views.items[use - cutter->uses];
        struct span piece = view->image.type ? (struct span){0, view->size} : spans_hull(use->written);
        if (!use->written.count || spans_size(use->written) == span_size(piece))
            continue;
        use->needed_type = use->needed.count ? use->needed_type : use->written_type;
        use->reader = use->needed.count ? use->reader : use->writer;
        use->needed =
            spans_union(arena, use->needed, spans_without(arena, spans_of(arena, piece), use->written));
    }
}

static size_t add_port(struct cutter *cutter, bool is_input, const char *name, thneed_type type,
                       struct bytes value)
{
    port_list *ports = is_input ? &cutter->slice.inputs : &cutter->slice.outputs;
    const char *free_name = name;
    for (size_t twin = 2; port_find(ports, free_name) != NONE; twin++)
        free_name = arena_format(cutter->arena, "%s_%zu", name, twin);
    APPEND(cutter->arena, *ports)->info = (thneed_port){
        free_name, value.size, .type = value.size % thneed_type_size(type) ? THNEED_TYPE_UNKNOWN : type};
    *APPEND(cutter->arena, *(is_input ? &cutter->frame.inputs : &cutter->frame.outputs)) = value;
    return ports->count - 1;
}

/* With the bytes that the session has there now. */
static thneed_status add_transfer(struct cutter *cutter, thneed_session *session, size_t index, bool is_input)
{
    const struct use *use = &cutter->uses[index];
    const struct view *view = &cutter->whole->views.items[index];
    struct span hull = spans_hull(is_input ? use->needed : use->written);
    if (hull.start == hull.end || cutter->is_constant[view->allocation])
        return THNEED_OK;
    struct region region = view_region(cutter->whole, index, hull);
    size_t size = model_region_size(cutter->whole, &region);
    uint8_t *bytes = NEW(cutter->arena, uint8_t, size);
    TRY(session_read_region(session, region, bytes));
    const char *name = arena_format(cutter->arena, is_input ? "for_launch%zu" : "from_launch%zu",
                                    is_input ? use->reader : use->writer);
    size_t port = add_port(cutter, is_input, name, is_input ? use->needed_type : use->written_type,
                           (struct bytes){bytes, size});
    *APPEND(cutter->arena, cutter->slice.commands) =
        (struct command){is_input ? OP_WRITE : OP_READ, .source = region, .target = region, .port = port};
    return THNEED_OK;
}

static thneed_status take_memory(struct cutter *cutter, thneed_session *session)
{
    bool *is_needed = NEW(cutter->arena, bool, cutter->whole->allocations.count);
    for (size_t view = 0; view < cutter->whole->views.count; view++) {
        is_needed[cutter->whole->views.items[view].allocation] |= cutter->uses[view].needed.count > 0;
        TRY(add_transfer(cutter, session, view, true));
    }
    ENUMERATE (index, old, cutter->whole->allocations) {
        struct allocation *allocation = APPEND(cutter->arena, cutter->slice.allocations);
        *allocation = (struct allocation){old->size, old->access, .image = old->image};
        struct range *range = APPEND(cutter->arena, allocation->ranges);
        *range =
            (struct range){0, old->size, .role = cutter->is_constant[index] ? ROLE_WEIGHTS : ROLE_SCRATCH};
        if (!cutter->is_constant[index] || !is_needed[index])
            continue;
        uint8_t *bytes = NEW(cutter->arena, uint8_t, old->size);
        TRY(session_read(session, index, (struct span){0, old->size}, bytes));
        range->data = (struct bytes){bytes, old->size};
    }
    return THNEED_OK;
}

static struct bytes input_value(const struct cutter *cutter, const thneed_session *session, size_t input)
{
    size_t size = cutter->whole->inputs.items[input].info.size;
    return (struct bytes){arena_copy(cutter->arena, session_input(session, input), size), size};
}

static void take_command(struct cutter *cutter, const thneed_session *session, const struct command *original)
{
    struct command command = *original;
    command.stage = command.phase = command.entry = command.varying.count = 0;
    EACH (varying, original->varying) {
        struct bytes value = input_value(cutter, session, varying->input);
        command_set_field(&command, *varying, number_in(value.data, value.size));
    }
    if (command.operation == OP_WRITE) {
        const thneed_port *port = &cutter->whole->inputs.items[command.port].info;
        command.port =
            add_port(cutter, true, port->name, port->type, input_value(cutter, session, command.port));
        command.is_direct = false;
    } else if (command.operation == OP_LAUNCH) {
        DETACH(cutter->arena, command.launch.arguments);
        EACH (argument, command.launch.arguments)
            if (argument->kind == ARGUMENT_INPUT)
                *argument = (struct argument){ARGUMENT_SCALAR,
                                              .scalar = input_value(cutter, session, argument->input)};
    }
    *APPEND(cutter->arena, cutter->slice.commands) = command;
}

/* An output is read right after its launch, since another view may reuse its bytes. */
static thneed_status run_command(thneed_session *session, size_t command, void *data)
{
    struct cutter *cutter = data;
    if (command == cutter->commands.items[0])
        TRY(take_memory(cutter, session));
    TRY(session_enqueue_command(session, command));
    if (cutter->taken_count == cutter->commands.count ||
        command != cutter->commands.items[cutter->taken_count])
        return THNEED_OK;
    cutter->taken_count++;
    take_command(cutter, session, &cutter->whole->commands.items[command]);
    EACH (footprint, cutter->analysis->effects[command].footprints)
        if (cutter->uses[footprint->view].last_write == command)
            TRY(add_transfer(cutter, session, footprint->view, false));
    return THNEED_OK;
}

thneed_status cut_slice(struct arena *arena, const struct analysis *analysis, thneed_session *session,
                        struct span launches, thneed_model *slice)
{
    const thneed_model *whole = analysis->model;
    struct cutter cutter = {arena, analysis, whole, .uses = NEW(arena, struct use, whole->views.count),
                            .is_constant = NEW(arena, bool, whole->allocations.count)};
    cutter.slice = (thneed_model){.app = whole->app,
                                  .hints = whole->hints,
                                  .is_optimized = whole->is_optimized,
                                  .targets = whole->targets,
                                  .programs = whole->programs,
                                  .views = whole->views,
                                  .stage_count = 1,
                                  .phase_count = 1};
    TRY(choose_commands(&cutter, launches, session->frame));
    find_uses(&cutter);
    TRY(walk_frame(session, run_command, &cutter));
    *APPEND(arena, cutter.slice.frames) = cutter.frame;
    model_tidy(arena, &cutter.slice);
    *slice = cutter.slice;
    return THNEED_OK;
}
