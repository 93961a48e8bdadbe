/* A model as plain data. docs/format.md describes each field. Things refer to each other by index. */
#pragma once

#include "base/file.h"
#include "graph/geometry.h"
#include "graph/hints.h"
#include "graph/machine_code.h"

enum submission { SUBMIT_PLAIN, SUBMIT_GATED, SUBMISSION_COUNT };

/* A driver that binaries were made for. */
struct target {
    const char *platform, *device, *driver;
    const char *version; /* CL_DEVICE_VERSION, in which alone older Adrenos name their model. NULL for any. */
    enum submission submission; /* what measured fastest there */
};

enum unit_kind { UNIT_SOURCE, UNIT_IL, UNIT_OBJECT, UNIT_KIND_COUNT };

struct unit {
    enum unit_kind kind;
    struct bytes code;
    const char *options; /* for compiling it, when the program is linked */
};

struct binary {
    size_t target;
    struct bytes code;
};

struct program {
    LIST(struct unit) units; /* none, if only binaries exist */
    bool linked;
    const char *options; /* for building or linking */
    LIST(struct binary) binaries;
};

enum role { ROLE_WEIGHTS, ROLE_STATE, ROLE_SCRATCH, ROLE_COUNT };

struct range {
    size_t offset, size;
    enum role role;
    struct bytes data; /* before the first frame; none means zeros */
};

enum access { ACCESS_READ_WRITE, ACCESS_READ, ACCESS_WRITE, ACCESS_COUNT };

struct allocation {
    size_t size;
    enum access access; /* by kernels */
    struct image_layout image;
    LIST(struct range) ranges; /* in order, covering every byte */
};

/* What commands name: a whole allocation, a sub-buffer, or an image over either. */
struct view {
    size_t allocation, offset, size;
    struct image_layout image;
};

static inline struct span range_span(const struct range *range)
{
    return (struct span){range->offset, range->offset + range->size};
}

static inline struct span view_span(const struct view *view)
{
    return (struct span){view->offset, view->offset + view->size};
}

enum argument_kind {
    ARGUMENT_VIEW,
    ARGUMENT_SCALAR,
    ARGUMENT_INPUT,
    ARGUMENT_LOCAL,
    ARGUMENT_NULL,
    ARGUMENT_SAMPLER,
    ARGUMENT_KIND_COUNT
};

struct argument {
    enum argument_kind kind;
    union {
        size_t view, input, local_size;
        struct bytes scalar;
        size_t sampler[3]; /* normalized coordinates, addressing mode, filter mode */
    };
    thneed_type type; /* of a view's elements, if the user has stated it */
};

struct launch {
    size_t program;
    const char *kernel;
    size_t dimensions;
    size_t offset[3], global[3], local[3]; /* local is zero when the driver chooses */
    LIST(struct argument) arguments;
};

struct region {
    size_t view;
    struct box box;
};

enum operation { OP_LAUNCH, OP_WRITE, OP_READ, OP_COPY, OP_FILL, OPERATION_COUNT };

/* A size or an offset of a command that an input gives. The command itself holds one value that it had. */
enum field { FIELD_GLOBAL, FIELD_OFFSET, FIELD_SOURCE, FIELD_TARGET, FIELD_EXTENT, FIELD_COUNT };

struct varying {
    enum field field;
    size_t axis, input;
};

struct command {
    enum operation operation;
    size_t stage;
    size_t phase; /* 0 for every frame, else 1 + the phase of the frames in which it runs */
    union {
        struct launch launch;
        struct {
            struct region source; /* read, copy */
            struct region target; /* write, copy, fill */
            size_t port;          /* write, read */
            struct bytes pattern; /* fill */
            bool is_direct;       /* write, read: the caller's own object may take the view's place */
        };
    };
    size_t entry;
    LIST(struct varying) varying;
};
typedef LIST(struct command) command_list;

/* A flag for each entry point. A model without any has one, which is all of it. */
typedef uint64_t entry_set;
#define ENTRY_FLAG(entry) ((entry_set)1 << (entry))
#define ALL_ENTRIES UINT64_MAX

/* What each frame runs. The last so many come round for ever. */
struct schedule {
    LIST(entry_set) frames; /* none if the app had no rule */
    size_t repeats;
};

/* How replay computes an input from a whole number x: (x + shift) % modulo / divisor * scale + bias. */
enum formula_kind { FORMULA_NONE, FORMULA_COUNTER, FORMULA_OF_INPUT, FORMULA_OF_OUTPUT, FORMULA_KIND_COUNT };

struct formula {
    enum formula_kind kind;
    size_t source, offset, width; /* a port, and the bytes of it that are x */
    entry_set counts,
        restarts; /* for a counter, x is the frames with the one since the last with the other */
    size_t shift, modulo, divisor; /* a modulo of 0 is left out */
    int64_t scale, bias;
    size_t denominator; /* unless it is 0, the value is floating-point, and divided by this */
    struct bytes later; /* instead of all that: its value unless x is 0, when it has its initial one */
};

struct port {
    thneed_port info;
    struct bytes initial; /* an optional input's default, or a fed-back input's first value */
    size_t feedback_output, feedback_offset;
    bool is_preserved; /* an input whose bytes no kernel was seen to overwrite */
    struct formula formula;
    size_t limit; /* unless it is 0: with this value or more, an input takes a command outside its memory */
};
typedef LIST(struct port) port_list;

typedef LIST(struct bytes) bytes_list;

struct recorded_frame {
    bytes_list inputs, outputs; /* one for each port */
    struct bytes hashes;        /* none, or 8 bytes for each command: see trial/launch_hashes.h */
};

/* Whether the app's inputs went into the weights or the initial state. */
enum state_origin { STATE_ORIGIN_UNKNOWN, STATE_FROM_SETUP, STATE_FROM_DATA, STATE_ORIGIN_COUNT };

struct thneed_model {
    struct arena arena;
    struct mapped_file file; /* that the bytes lie in, if the model was loaded from one */
    const char *app;
    bool is_optimized; /* so its weights need no longer be as the app laid them out */
    LIST(const char *) warnings;
    LIST(struct target) targets;
    struct hints hints;
    LIST(struct program) programs;
    LIST(struct machine_code) machine_code;
    LIST(struct allocation) allocations;
    LIST(struct view) views;
    LIST(index_list) rotations; /* after each frame, every listed allocation takes the next one's memory */
    port_list inputs, outputs;
    word_list entries;       /* their names */
    word_list entry_aliases; /* none, or the names that they had first */
    struct schedule schedule;
    size_t stage_count;
    size_t phase_count; /* an entry point's phase is the number of its runs so far, modulo this */
    command_list commands;
    LIST(struct recorded_frame) frames;
    bool has_generated_frames; /* and not the app's */
    enum state_origin state_origin;
};

enum { MAX_ENTRIES = 64, MAX_RANK = 8, MAX_ROTATION = 4096, MAX_PHASES = MAX_ROTATION, FILL_COLOR_SIZE = 16 };

/* How the kernels index some bytes: those that a command writes or a read takes, or else weights. */
struct found_shape {
    size_t command, allocation; /* the former is NONE for weights */
    struct span span;
    size_t rank, sizes[MAX_RANK];
    size_t channel_axis; /* NONE if no product shows it */
};
typedef LIST(struct found_shape) found_shape_list;

THNEED_CHECKED thneed_status model_validate(const thneed_model *model);
/* Parts of that, for a model that grows. Each trusts what its subject refers to. */
THNEED_CHECKED thneed_status allocation_validate_layout(const struct allocation *allocation);
THNEED_CHECKED thneed_status view_validate(const thneed_model *model, const struct view *view);
THNEED_CHECKED thneed_status command_validate(const thneed_model *model, const struct command *command);
THNEED_CHECKED thneed_status region_validate(const thneed_model *model, const struct region *region);

/* NONE if there is none. */
size_t port_find(const port_list *ports, const char *name);
/* Likewise, for a name from the user, which may be an alias. */
size_t port_look_up(const port_list *ports, const char *name);
size_t model_region_size(const thneed_model *model, const struct region *region);
/* Those bytes of a buffer's view, or all of an image. */
struct region view_region(const thneed_model *model, size_t view, struct span bytes);
struct region whole_region(const thneed_model *model, size_t view);
size_t model_role_size(const thneed_model *model, enum role role);
/* Counts the launches before this command, a launch's variants for all phases as one. */
size_t model_launch_number(const thneed_model *model, size_t command);
/* The same, for each command. NULL when memory runs out. */
size_t *model_number_launches(struct arena *arena, const thneed_model *model);
/* Fills a zeroed block of the allocation's size with its bytes before the first frame. */
void allocation_initial_bytes(const struct allocation *allocation, uint8_t *bytes);
size_t allocation_role_size(const struct allocation *allocation, enum role role);
bool allocation_is_weights(const struct allocation *allocation);
/* A 2D image over a buffer, which some devices lack, or a plain 1D image over one, which all do. */
bool may_be_emulated(const thneed_model *model, const struct view *view);
bool model_has_images_over_buffers(const thneed_model *model);
/* Binaries from a file that does not name their driver are offered to any. */
static inline bool target_is_unknown(const struct target *target)
{
    return !*target->platform && !*target->device && !*target->driver;
}

bool target_equal(const struct target *a, const struct target *b);
/* NULL if it has none for that target. */
struct binary *program_find_binary(const struct program *program, size_t target);
/* Of all that machine code takes for granted. Weights and names are no part of it. */
uint64_t model_fingerprint(const thneed_model *model);
/* Stripped of all else. It then has most weights only as its machine code takes them. */
bool model_is_machine_code_alone(const thneed_model *model);
/* Equal for programs that build to the same thing. */
uint64_t program_identity(const struct program *program);

/* The turn is the number of earlier frames with the command's entry point. */
static inline bool command_runs_in_turn(const thneed_model *model, const struct command *command, size_t turn)
{
    return !command->phase || command->phase - 1 == turn % model->phase_count;
}

/* Whether both run in the same frames, with no host step between them. */
static inline bool run_together(const struct command *a, const struct command *b)
{
    return a->stage == b->stage && a->phase == b->phase && a->entry == b->entry;
}

/* The views that a command names, one for each cursor value from 0; NONE after the last. */
size_t command_next_view(const struct command *command, size_t *cursor);
#define EACH_VIEW(view, command)                                                                             \
    for (size_t view##_cursor = 0, view; (view = command_next_view(command, &view##_cursor)) != NONE;)
