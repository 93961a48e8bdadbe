#include "capture/state/held.h"
#include "capture/state/in_flight.h"
#include "capture/state/recording.h"

#include <stdlib.h>
#include <string.h>

struct known_event {
    uint64_t command;
    bool is_unset; /* a user event */
};

static bool discard_event(void *entry)
{
    struct known_event *event = entry;
    if (event->is_unset || command_id(event->command))
        return false;
    event->command = 0;
    return true;
}

static struct registry events = {.discard = discard_event};
static size_t unset_user_events;

/* Steps */

static void add_object(struct step *step, const struct memory_object *object, uint64_t place)
{
    step->shape = mix(step->shape, object->format);
    step->words[2 * step->object_count] = object->root->serial;
    step->words[2 * step->object_count++ + 1] = mix(mix(place, object->span.start), object->span.end);
}

static void add_region(struct step *step, const struct object_box *region)
{
    uint64_t place = 0;
    for (size_t axis = 0; axis < 3; axis++) {
        place = mix(place, region->box.origin[axis]);
        step->shape = mix(step->shape, region->box.extent[axis]);
    }
    step->shape = mix(mix(step->shape, region->box.row_pitch), region->box.slice_pitch);
    add_object(step, region->object, place);
}

static void add_launch(struct step *step, const struct app_command *command)
{
    const struct record_command *record = &command->record;
    uint64_t place = 0, shape = mix(mix(step->shape, record->launch.program), record->launch.name);
    for (size_t axis = 0; axis < 3; axis++) {
        place = mix(place, record->launch.offset[axis]);
        shape = mix(mix(shape, record->launch.global[axis]), record->launch.local[axis]);
    }
    step->shape = shape;
    step->words[0] = 0;
    step->words[1] = place;
    step->object_count = 1;
    for (size_t i = 0; i < command->argument_count; i++)
        if (command->arguments[i].object)
            add_object(step, command->arguments[i].object, 0);
    for (size_t i = 0; i < command->argument_count; i++) {
        const struct kernel_argument *argument = &command->arguments[i];
        step->shape = mix(step->shape, argument->shape);
        if (argument->record.kind == RECORDED_BYTES)
            step->words[2 * step->object_count + step->value_count++] = argument->word;
    }
}

/* NULL for what only orders other commands, and if memory ran out. */
static struct step *make_step(const struct app_command *command)
{
    const struct record_command *record = &command->record;
    struct step *step =
        record->type <= COMMAND_FILL ? watch_begin_step(4 + DATA_WORDS + 2 * command->argument_count) : NULL;
    if (!step)
        return NULL;
    step->shape = mix(record->type + 1,
                      record->type == COMMAND_WRITE || record->type == COMMAND_READ ? 0 : record->device);
    step->thread = thread_number();
    if (record->type == COMMAND_LAUNCH) {
        add_launch(step, command);
        return step;
    }
    step->shape = mix(mix(step->shape, record->crossing), record->pattern);
    if (record->type == COMMAND_READ || record->type == COMMAND_COPY)
        add_region(step, &command->source);
    if (record->type != COMMAND_READ)
        add_region(step, &command->target);
    if (record->type == COMMAND_WRITE || record->type == COMMAND_READ) {
        step->kind = record->type == COMMAND_WRITE ? STEP_WRITE : STEP_READ;
        step->is_shared = record->crossing == CROSSING_SHARED;
        step->value_count = DATA_WORDS;
        memset(&step->words[2], 0, DATA_WORDS * sizeof *step->words);
    }
    return step;
}

struct expectation *expect_transfer(const struct app_command *command)
{
    const struct step *step = make_step(command);
    return step ? watch_peek(step) : NULL;
}

/* Records */

static void remember_event(cl_event event, uint64_t command, bool is_unset)
{
    struct known_event *known = registry_get(&events, event, sizeof *known);
    if (known)
        *known = (struct known_event){command, is_unset};
}

static struct known_event find_event(cl_event event)
{
    const struct known_event *known = registry_find(&events, event);
    return known ? *known : (struct known_event){0};
}

static struct record_region record_region(const struct object_box *region)
{
    const struct box *box = &region->box;
    return (struct record_region){region->object ? object_id(region->object) : 0,
                                  {box->origin[0], box->origin[1], box->origin[2]},
                                  {box->extent[0], box->extent[1], box->extent[2]},
                                  box->row_pitch,
                                  box->slice_pitch};
}

static struct record_argument record_argument(const struct kernel_argument *argument)
{
    if (argument->object)
        return (struct record_argument){RECORDED_MEMORY, {object_id(argument->object)}};
    return argument->record.kind == RECORDED_BYTES ? scalar_argument(argument_value(argument))
                                                   : argument->record;
}

static uint64_t append(const struct app_command *command)
{
    static struct record_command *record;
    static size_t capacity;
    size_t wait_count = command->record.wait_count;
    size_t size = sizeof *record + wait_count * sizeof(uint64_t) +
                  command->argument_count * sizeof(struct record_argument);
    if (size > capacity) {
        free(record);
        record = recorder_check(malloc(size));
        capacity = record ? size : 0;
    }
    if (!record)
        return 0;
    *record = command->record;
    if (command->source.object || command->target.object) {
        record->source = record_region(&command->source);
        record->target = record_region(&command->target);
    }
    uint64_t *waits = (uint64_t *)(record + 1);
    for (size_t i = 0; i < wait_count; i++)
        waits[i] = command_id(find_event(command->wait_list[i]).command);
    for (size_t i = 0; i < command->argument_count; i++)
        ((struct record_argument *)(waits + wait_count))[i] = record_argument(&command->arguments[i]);
    return append_command(record, size);
}

uint64_t record_enqueued(const struct app_command *command, const cl_event *event)
{
    struct step *step = make_step(command);
    if (step)
        watch_step(step);
    uint64_t serial = append(command);
    if (step)
        watch_name_step(serial);
    if (event)
        remember_event(*event, serial, false);
    return serial;
}

uint64_t record_host_access(enum command_type type, struct object_box region, enum crossing crossing)
{
    return record_enqueued(
        &(struct app_command){{.type = type, .crossing = crossing}, .source = region, .target = region},
        NULL);
}

void record_user_event(cl_event event)
{
    remember_event(event, append(&(struct app_command){.record.type = COMMAND_USER_EVENT}), true);
    unset_user_events++;
}

void record_user_event_set(cl_event event)
{
    uint64_t serial = find_event(event).command;
    append_about(serial, RECORD_USER_EVENT_SET, &(struct record_command_id){command_id(serial)},
                 sizeof(struct record_command_id));
    remember_event(event, serial, false);
    unset_user_events--;
}

bool is_unset_user_event(cl_event event)
{
    return find_event(event).is_unset;
}

bool any_user_event_is_unset(void)
{
    return unset_user_events > 0;
}
