/* From the frame's transfers to the model's inputs and outputs. */
#pragma once

#include "distill/memory/memory.h"

/* Bytes that pass between the host and the device in each frame, and so may become the model's ports. */
struct candidate {
    size_t command; /* among the layout's */
    const struct frame_command *recorded;
    bool is_late;
    size_t argument; /* NONE, unless it is a launch's scalar, or FIELD for a size or an offset */
    struct varying field;
    struct bytes *values; /* for each frame. An output's has no data where the app did not read it. */
    size_t offset, size;  /* within what the app transferred */
    bool varies;

    /* Unless it is a scalar */
    command_list transfers; /* the command's variants, cut down to these bytes */
    struct view view;       /* this and the next three as in the first phase */
    struct box box;
    struct span span; /* in the view's allocation */
    bool is_linear;
    bool has_length; /* its size is that of the memory, and its values are padded with zeros */
    /* NONE, unless this is no read of the app's, but our preview of that output: the same memory before its
     * operation runs. It tells whether the operation wrote a mapped or shared buffer, or only read it. */
    size_t preview_of;
};
typedef LIST(struct candidate) candidate_list;
#define FIELD (NONE - 1)

struct candidates {
    const struct layout *layout;
    candidate_list inputs, outputs; /* in the app's order, and then the previews */
};

/* Fails if there is no output. */
THNEED_CHECKED thneed_status find_candidates(struct arena *arena, const struct layout *layout,
                                             const struct initial_bytes *initial,
                                             struct candidates *candidates);

/* Adds an input for each size and offset of a command that varies. */
void add_fields(struct arena *arena, struct candidates *candidates, const struct placed_command *command);

static inline bool is_scalar(const struct candidate *candidate)
{
    return candidate->argument != NONE;
}

static inline bool is_field(const struct candidate *candidate)
{
    return candidate->argument == FIELD;
}

static inline bool runs_in_frame(const struct frames *frames, const struct candidate *candidate, size_t frame)
{
    return frame_entries(frames, frame) & ENTRY_FLAG(candidate->recorded->entry);
}

static inline bool is_preview(const struct candidate *candidate)
{
    return candidate->preview_of != NONE;
}

static inline const struct event *candidate_sample(const struct candidate *candidate)
{
    return command_sample(candidate->recorded);
}

/* The operation that takes or gives its bytes. */
static inline struct description describe_candidate(const struct candidates *candidates,
                                                    const struct candidate *candidate)
{
    return describe_position(candidates->layout->frames, candidate->recorded->position);
}

/* Whether the command is an operation that names some of the candidate's bytes. */
bool operation_touches(const struct layout *layout, const struct placed_command *command,
                       const struct candidate *candidate);
/* Whether, in every frame, the host had the output's bytes before it gave the device the command. */
bool host_saw_before(const struct candidate *output, const struct frame_command *command);

enum { MIN_DISTINCTIVE_SIZE = 16 };
/* Whether bytes are too many and too varied to equal others by chance, as two zeros do. */
bool is_distinctive(struct bytes bytes);

/* What becomes of each candidate. */
enum port_use {
    PORT_REQUIRED,
    PORT_OPTIONAL,
    PORT_DROPPED,
    PORT_DUPLICATE,   /* it has the port of its source: an equal input, or its like in another entry point */
    PORT_DEVICE_COPY, /* an input that the host only pieces together */
};

/* What a frame does to an input's bytes on the device. */
enum input_effect {
    INPUT_UNTESTED,
    INPUT_PRESERVED,
    INPUT_OVERWRITTEN,
    INPUT_UNUSED, /* overwritten before any use */
};

/* Some bytes of an input, and where the host always took them from. */
struct moved_part {
    enum { FROM_OUTPUT, FROM_INPUT, FROM_LAST_TIME } kind; /* the first two earlier in the frame */
    size_t source, source_offset;                          /* the former is a candidate */
    struct span span;
};
typedef LIST(struct moved_part) moved_part_list;

struct port_decision {
    enum port_use use;
    bool fed_back, prompted;      /* an input that is a part of the previous frame's output source */
    size_t source, source_offset; /* a candidate */
    enum input_effect effect;
    entry_set entries; /* that have the port */
    moved_part_list parts;
    struct formula formula; /* of an optional input; its source is a candidate */
    size_t limit;
};

struct port_plan {
    const struct candidates *candidates;
    struct port_decision *inputs, *outputs; /* for each candidate */
    size_t *stages;                         /* for each of the layout's commands */
};

/* Every candidate is a required port, in one stage. */
struct port_plan require_all(struct arena *arena, const struct candidates *candidates);

static inline const struct port_decision *input_decision(const struct port_plan *plan,
                                                         const struct candidate *input)
{
    return &plan->inputs[INDEX_IN(plan->candidates->inputs, input)];
}

static inline enum port_use output_use(const struct port_plan *plan, const struct candidate *output)
{
    return plan->outputs[INDEX_IN(plan->candidates->outputs, output)].use;
}

static inline bool has_own_port(const struct port_decision *decision)
{
    return decision->use == PORT_REQUIRED || decision->use == PORT_OPTIONAL;
}

/* Whether the caller must supply it in each frame, and cannot take it from the previous one. */
static inline bool brings_new_data(const struct port_decision *input)
{
    return input->use == PORT_REQUIRED && !input->fed_back;
}

/* The input whose port it has. */
static inline size_t input_leader(const struct port_plan *plan, size_t input)
{
    while (plan->inputs[input].use == PORT_DUPLICATE)
        input = plan->inputs[input].source;
    return input;
}

static inline size_t output_leader(const struct port_plan *plan, size_t output)
{
    return plan->outputs[output].use == PORT_DUPLICATE ? plan->outputs[output].source : output;
}

/* Whether the frame uses a port. */
static inline bool is_present(const struct port_plan *plan, const struct port_decision *decision,
                              size_t frame)
{
    return frame_entries(plan->candidates->layout->frames, frame) & decision->entries;
}

/* Whether each frame that uses the one uses the other. */
bool comes_with(const struct port_plan *plan, const struct port_decision *one,
                const struct port_decision *other);

/* Entry points that never run together, and take or give the same thing, have one port for it. Its leader
 * gets the values of all. */
void share_ports(struct port_plan *plan);
/* None unless all of the input's bytes are accounted for, and an output has some of them. */
moved_part_list find_moved_parts(struct arena *arena, const struct port_plan *plan, size_t input);

/* Element types of inputs and outputs: from an image's format, or from the kernel parameter next to the
 * transfer. */
struct port_types {
    thneed_type *inputs, *outputs; /* for each candidate */
};

struct kernel_cache;
struct port_types find_types(struct arena *arena, struct context *context, struct kernel_cache *kernels,
                             const struct candidates *candidates);

/* Decides which candidates the app's author would call inputs and outputs. docs/capture.md has the rules. */

/* What the kernels' code allows to happen to an input's bytes. */
struct upload_proof {
    bool may_be_used;
    size_t first_store; /* the position of the first launch that has a store into them, or NONE */
};

/* What running the frame has shown, and what is proven. */
struct port_evidence {
    const enum input_effect *effects;     /* for each input */
    const struct upload_proof *uploads;   /* likewise */
    const bool *is_passed_on;             /* for each output, whether its operation only read it */
    const struct allocation *allocations; /* with their roles */
};

struct port_plan decide_ports(struct arena *arena, const struct candidates *candidates,
                              struct port_evidence evidence, struct notes *notes);

/* Makes optional inputs with formulas of the numbers that follow a counter, an input or an output. Fails for
 * a size or an offset that follows none. */
THNEED_CHECKED thneed_status find_formulas(struct arena *arena, struct port_plan *plan,
                                           struct port_types types);

/* An app that runs one step several times a frame, and passes each result on through the host, repeats itself
 * more often than it takes new data.
 * Has such frames joined, or notes a difference if they come unevenly. */
struct recut recut_by_repeated_steps(struct arena *arena, const struct port_plan *plan, struct notes *notes);

/* Host steps: what enters after a read-back in the same frame may have been computed from it, by code that
 * the capture cannot see.
 * The plan with a new stage at each host step. The outputs that such a step may need become required. */
struct port_plan split_into_stages(struct arena *arena, const struct port_plan *plan);

/* What the app reads in mid-frame may decide what it does next, although it did the same in each recorded
 * frame. Notes that as a difference. */
void check_read_backs(struct arena *arena, struct context *context, const struct port_plan *plan,
                      struct notes *notes);

/* Whether some formula takes its number from this output. */
bool gives_a_number(const struct port_plan *plan, size_t output);

struct assembly {
    thneed_model model; /* it still has all the trace's programs and targets */
    struct port_plan plan;
    size_t *input_ports, *output_ports; /* for each candidate, its port or NONE */
};

void add_ports(struct arena *arena, struct assembly *assembly, struct port_types types);
/* Makes a model of the layout's commands and the planned ports. The allocations are the layout's, with
 * ranges. */
struct assembly assemble_model(struct arena *arena, struct port_plan plan, struct port_types types,
                               const struct allocation *allocations);

/* Gives ports and entry points the names that the app marked them with, and says what fits none. */
void apply_marks(struct arena *arena, struct assembly *assembly, struct notes *notes);

/* The output must have a port. */
static inline const thneed_port *output_port(const struct assembly *assembly, size_t output)
{
    return &assembly->model.outputs.items[assembly->output_ports[output]].info;
}
