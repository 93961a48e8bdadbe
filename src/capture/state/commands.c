#include "capture/state/held.h"
#include "capture/state/in_flight.h"
#include "capture/state/marks.h"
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

/* Equal moves give equal differences. */
static uint64_t as_one_number(uint64_t x, uint64_t y, uint64_t z)
{
    return x + (y << 24) + (z << 48);
}

static void add_object(struct step *step, const struct memory_object *object, uint64_t place)
{
    step->shape = mix(step->shape, object->format);
    step->words[2 * step->object_count] = object->root->serial;
    step->words[2 * step->object_count++ + 1] = place + mix(mix(0, object->span.start), object->span.end);
}

static void add_value(struct step *step, uint64_t value)
{
    step->words[2 * step->object_count + step->value_count++] = value;
}

static void add_region(struct step *step, const struct object_box *region)
{
    const struct box *box = &region->box;
    step->shape = mix(mix(step->shape, box->row_pitch), box->slice_pitch);
    add_object(step, region->object, as_one_number(box->origin[0], box->origin[1], box->origin[2]));
}

static void add_launch(struct step *step, const struct app_command *command)
{
    const struct record_launch *launch = &command->record.launch;
    const struct kernel_argument *end = command->arguments + command->argument_count;
    step->shape = mix(mix(step->shape, launch->program << 32 ^ launch->name),
                      as_one_number(launch->local[0], launch->local[1], launch->local[2]));
    step->words[0] = 0;
    step->words[1] = as_one_number(launch->offset[0], launch->offset[1], launch->offset[2]);
    step->object_count = 1;
    for (const struct kernel_argument *argument = command->arguments; argument < end; argument++)
        if (argument_object(argument))
            add_object(step, argument->object, 0);
    uint64_t *values = &step->words[2 * step->object_count], *value = values, kinds = 0;
    *value++ = as_one_number(launch->global[0], launch->global[1], launch->global[2]);
    for (const struct kernel_argument *argument = command->arguments; argument < end; argument++) {
        kinds = 33 * kinds + argument->kind +
                8 * (argument->kind == RECORDED_BYTES ? argument->size : argument->word);
        if (argument->kind == RECORDED_BYTES)
            *value++ = argument->word;
    }
    step->value_count = (uint16_t)(value - values);
    step->shape = mix(step->shape, kinds);
}

/* NULL for what only orders other commands, and if memory ran out. */
static struct step *make_step(const struct app_command *command)
{
    const struct record_command *record = &command->record;
    struct step *step =
        record->type <= COMMAND_FILL ? watch_begin_step(5 + DATA_WORDS + 2 * command->argument_count) : NULL;
    if (!step)
        return NULL;
    step->shape = mix(record->type + 1,
                      record->type == COMMAND_WRITE || record->type == COMMAND_READ ? 0 : record->device);
    step->thread = record->thread ? record->thread : thread_number();
    if (record->type == COMMAND_LAUNCH) {
        add_launch(step, command);
        return step;
    }
    step->shape = mix(mix(step->shape, record->crossing), record->pattern);
    if (record->type == COMMAND_READ || record->type == COMMAND_COPY)
        add_region(step, &command->source);
    if (record->type != COMMAND_READ)
        add_region(step, &command->target);
    const size_t *extent = (record->type == COMMAND_READ ? &command->source : &command->target)->box.extent;
    add_value(step, as_one_number(extent[0], extent[1], extent[2]));
    if (record->type == COMMAND_WRITE || record->type == COMMAND_READ) {
        step->kind = record->type == COMMAND_WRITE ? STEP_WRITE : STEP_READ;
        step->is_shared = record->crossing == CROSSING_SHARED;
        for (size_t i = 0; i < DATA_WORDS; i++)
            add_value(step, 0);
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

static struct brief_argument abridge(const struct kernel_argument *argument)
{
    struct brief_argument brief = {argument->kind, argument->size, argument->word};
    if (argument_object(argument))
        brief.word = argument->object->declaration.id;
    else if (argument->size > sizeof brief.word)
        brief.word = hold_scalar(argument_value(argument));
    return brief;
}

static uint64_t append(const struct app_command *command)
{
    /* The objects' own records come first. */
    struct record_command fields = command->record;
    if (command->source.object || command->target.object) {
        fields.source = record_region(&command->source);
        fields.target = record_region(&command->target);
    }
    for (size_t i = 0; i < command->argument_count; i++)
        if (argument_object(&command->arguments[i]))
            object_id(command->arguments[i].object);
    struct record_command *record = begin_command(fields.wait_count, command->argument_count);
    if (!record)
        return 0;
    *record = fields;
    add_frame_mark(record);
    uint64_t *waits = (uint64_t *)(record + 1);
    for (size_t i = 0; i < fields.wait_count; i++)
        waits[i] = command_id(find_event(command->wait_list[i]).command);
    for (size_t i = 0; i < command->argument_count; i++)
        ((struct brief_argument *)(waits + fields.wait_count))[i] = abridge(&command->arguments[i]);
    return end_command();
}

uint64_t record_enqueued(const struct app_command *command, const cl_event *event)
{
    struct step *step = make_step(command);
    if (step)
        watch_step(step);
    uint64_t serial = append(command);
    if (step)
        watch_name_step(serial);
    /* To wait for a command changes the order only if a user event holds that back. */
    if (event && unset_user_events)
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
