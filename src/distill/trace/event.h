/* One command as the app ran it: an operation on the device (a launch, copy or fill), or a transfer (a write
 * or read). */
#pragma once

#include "graph/model.h"
#include "serialize/journal/journal.h"

/* What the user, or a second run, says that an upload is. */
enum stated_use { STATED_NOTHING, STATED_INPUT, STATED_WEIGHT };

typedef LIST(struct event *) event_list;

/* Each transfer is attached to an operation: a write to the next that touches its bytes, a read to the last
 * that did. So it makes no difference how far ahead an app uploads, or how late it reads. */
struct event {
    struct command command; /* its views are the trace's */
    size_t thread, device;
    size_t issued; /* its offset in the journal */
    size_t time;   /* likewise, for when the host had a transfer's bytes */

    /* Operations */
    event_list before, after;
    size_t
        watched_before; /* earlier operations that are not in the journal, since they only repeated frames */
    size_t watched_period; /* of the latest of those, or 0 if they had none */
    size_t marked_frame;   /* that the app said it was in, from 1 */
    const char *frame_name;
    bool begins_frame;
    uint64_t signature; /* equal for operations that are alike but for their objects, offsets and scalars */

    /* Transfers. Equal bytes have equal addresses. */
    enum crossing crossing;
    struct bytes data, previous;
    bool first_touch;     /* nothing had used these bytes of the device before */
    bool is_written_back; /* a read whose region the next command writes: a map, as frameworks make one on a
                             discrete GPU */
    bool is_stand_in;     /* the shim did not keep its bytes, and these are an earlier frame's */
    bool broke_claim;     /* the shim found its bytes to be other than they had always been */
    bool
        may_be_counted; /* where sizes vary: a read right after one of a few numbers, which frames may lack */
    enum stated_use stated;

    const struct event *counterpart; /* the same event in a second run */
};

static inline bool is_transfer(const struct event *event)
{
    return event->command.operation == OP_WRITE || event->command.operation == OP_READ;
}

static inline const struct region *transfer_region(const struct event *transfer)
{
    return transfer->command.operation == OP_READ ? &transfer->command.source : &transfer->command.target;
}

/* Mapped or shared memory that holds what it held when the shim last looked. */
static inline bool is_unchanged(const struct event *transfer)
{
    return transfer->crossing >= CROSSING_MAP && transfer->data.data == transfer->previous.data;
}

/* A stand-in says nothing of real bytes, unless those ended the watching. Either may be NULL. */
static inline bool can_be_compared(const struct event *one, const struct event *other)
{
    return !one || !other || one->is_stand_in == other->is_stand_in || one->broke_claim || other->broke_claim;
}

/* No more than this is a few numbers, such as a maximum or a count, which an app reads in order to decide. */
enum { FEW_NUMBERS_SIZE = 256 };

/* reads is the least explicit crossing that counts. */
bool counts_as_read(const struct event *transfer, enum crossing reads);
bool reads_back(const struct event *operation, enum crossing reads);
/* Whether the host got new bytes after it, by any route. */
bool gives_results(const struct event *operation);
/* Whether the host gave it bytes that it did not have. */
bool takes_upload(const struct event *operation);
/* Whether an upload of a one-frame app is taken for an input. */
bool is_guessed_input(const struct event *upload);

/* Whether an upload could be to some frame what that input is to another. A picture may come at another size.
 */
bool may_be_input(const struct event *upload, const struct event *input);

/* Both hash what the host fed an operation: 0 for nothing. */
uint64_t hash_uploads(const struct event *operation);
uint64_t hash_scalars(const struct event *operation);

/* Empty if that argument is no scalar. */
struct bytes scalar_of(const struct event *launch, size_t argument);
bool scalar_differs_in_second_run(const struct event *launch, size_t argument);
bool scalars_differ_in_second_run(const struct event *operation);

/* As long as a message can be. */
struct description {
    char text[1024];
};

/* "launch of conv3x3", "copy" */
struct description describe_operation(const struct event *operation);

struct placed_event {
    size_t place, index; /* the index breaks ties */
    struct event *event;
};

/* Sorts them by place, and lists the events. Those that are NULL, or whose place is NONE, are left out. */
event_list sort_events(struct arena *arena, struct placed_event *placed, size_t count);

/* An operation's operands are a launch's arguments, or the target and source of a copy or fill. */
static inline size_t operand_count(const struct command *command)
{
    return command->operation == OP_LAUNCH ? command->launch.arguments.count
                                           : 1 + (command->operation == OP_COPY);
}

/* NONE for an argument that is no view. */
static inline size_t operand_view(const struct command *command, size_t operand)
{
    if (command->operation != OP_LAUNCH)
        return operand ? command->source.view : command->target.view;
    const struct argument *argument = &command->launch.arguments.items[operand];
    return argument->kind == ARGUMENT_VIEW ? argument->view : NONE;
}

/* A launch must have arguments of its own. */
static inline void set_operand_view(struct command *command, size_t operand, size_t view)
{
    if (command->operation == OP_LAUNCH)
        command->launch.arguments.items[operand].view = view;
    else
        (operand ? &command->source : &command->target)->view = view;
}

/* The bytes of its allocation that a region may touch. */
static inline struct span region_span(const thneed_model *model, const struct region *region)
{
    const struct view *view = &model->views.items[region->view];
    struct span span = box_span(&region->box);
    return view->image.type ? view_span(view)
                            : (struct span){view->offset + span.start, view->offset + span.end};
}

/* Whether the command names some of these bytes of an allocation. */
static inline bool names_bytes(const thneed_model *model, const struct command *command, size_t allocation,
                               struct span span)
{
    EACH_VIEW (index, command) {
        const struct view *view = &model->views.items[index];
        if (view->allocation == allocation && spans_overlap(view_span(view), span))
            return true;
    }
    return false;
}

/* Of a box, wherever it lies. */
static inline uint64_t hash_shape(uint64_t hash, struct box box)
{
    box.origin[0] = box.origin[1] = box.origin[2] = 0;
    return HASH_OBJECT(hash, box);
}
