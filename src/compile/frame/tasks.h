/* A whole frame as tasks on tensors. Where only statements see a tensor, its layout is ours to choose. */
#pragma once

#include "compile/lift/lift.h"
#include "compile/nest/nest.h"

/* The first tensors are the model's allocations, as the app laid them out. */
struct tensor {
    size_t size;            /* in elements */
    const uint32_t *values; /* if the compiler has computed it, or of an allocation, once they were needed */
    LIST(struct span)
    written;          /* of an allocation: the elements that something may write, even if they are weights */
    bool is_constant; /* it is in the frame's constants */
    size_t place;     /* in bytes, there or in the pool; NONE for an allocation with memory of its own */
    /* For choosing a layout */
    size_t rank, strides[MAX_INDEXES + 1],
        extents[MAX_INDEXES + 1]; /* in the app's memory; the first stride is 1 */
    size_t producer;              /* the first task that stores it */
};

struct argument_place {
    size_t tensor;
    int64_t element;
};

/* A statement, or else one of the model's commands as it is. */
struct task {
    size_t command;
    struct statement *statement;
    size_t lanes[MAX_INDEXES], lane_count; /* indexes, from the lowest digit */
    struct nest *nest;                     /* in the end, with its arguments */
    LIST(struct argument_place) arguments;
};

/* What became of a command. */
struct outcome {
    size_t done_in;   /* the command whose tasks do its work */
    const char *note; /* what it was found to be, or why not */
    double operations;
};

struct frame {
    const struct plan *plan;
    const struct processor *processor;
    bool may_round_otherwise;
    bool is_for_opencl; /* where allocations are buffers of their own, without margins */
    LIST(struct tensor) tensors;
    LIST(struct task) tasks;
    struct outcome *outcomes; /* for each command */
    size_t constants_size, pool_size;
};

static inline bool is_private(const struct frame *frame, size_t tensor)
{
    return tensor >= frame->plan->model->allocations.count && !frame->tensors.items[tensor].values;
}

size_t add_tensor(struct frame *frame, size_t size);
struct task *insert_task(struct frame *frame, size_t place, size_t command,
                         const struct statement *statement);
/* The tensor's elements if those that the load takes are the same in every frame, or else NULL. */
const uint32_t *known_elements(struct frame *frame, const struct statement *statement,
                               const struct memory_access *load);
/* For each tensor, the tasks from the first that names it to the last. */
struct span *find_lives(const struct frame *frame);

/* Once the tensors have their places. */
struct routine_argument locate_argument(const struct frame *frame, struct argument_place argument);
struct bytes gather_constants(const struct frame *frame);

/* Of a fold that adds up products of two loads. */
struct contraction {
    struct fold *fold;
    const struct term *term;
    struct memory_access *factors[2];
};
bool as_contraction(struct statement *statement, struct contraction *contraction);
