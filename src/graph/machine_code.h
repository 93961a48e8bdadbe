/* A model's launches as machine code: a shared object that the compiler writes and the CPU back end loads. */
#pragma once

#include "base/bytes.h"

enum instruction_set { SET_AVX2, SET_AVX512, SET_NEON, INSTRUCTION_SET_COUNT };
extern const char *const instruction_set_names[INSTRUCTION_SET_COUNT];

/* Whether a product and a sum are rounded once or twice is the driver's choice. */
enum fusing {
    FUSE_AS_WRITTEN, /* within an expression, and as the options for relaxed arithmetic allow, which the
                        others ignore */
    FUSE_NEVER,
    FUSE_ALWAYS,
    FUSING_COUNT
};

/* What the toolbox asks of the compiler, which answers with these files in a folder. */
struct code_request {
    enum instruction_set set;
    enum fusing fusing;
    bool may_round_otherwise, has_plain_table;
    enum product {
        PRODUCT_MACHINE_CODE,
        PRODUCT_TILED_MODEL, /* with new kernels for OpenCL, or no file if there is nothing to gain */
        PRODUCT_PORT_SHAPES,
        PRODUCT_ALL_SHAPES,
        PRODUCT_COUNT
    } product;
};
#define SHAPES_FILE "shapes" /* of struct found_shape */
#define TILED_FILE "tiled"
#define CODE_FILE "code.so"
#define CONSTANTS_FILE "constants"
/* A byte for each allocation, and then each command: whether the fast table needs its memory, or its
 * arguments. */
#define USES_FILE "uses"

struct machine_code {
    enum instruction_set set;
    uint64_t fingerprint; /* of the model that it was made for */
    struct bytes code;
    struct bytes constants; /* weights as the code takes them */
};

/* What a routine is told of its launch. It looks only at what was not known when it was compiled. */
struct routine_call {
    const void **arguments; /* a view's memory, or a scalar's bytes */
    size_t offset[3], global[3];
};

/* Code may read this far before and after a view or its scratch, and ignores what it finds there. */
enum { READ_MARGIN = 4096 };

struct routine {
    /* The parts are independent, and each thread has scratch of its own. */
    void (*run)(const struct routine_call *call, size_t part, size_t part_count, void *scratch);
    size_t most_parts; /* that are worth a thread's while */
    size_t scratch_size;
};

/* An argument of a routine: so many bytes into an allocation, or into one of these. */
#define IN_POOL (NONE - 1)
#define IN_CONSTANTS (NONE - 2)
struct routine_argument {
    size_t memory, offset;
};

struct routine_step {
    const struct routine *routine;
    struct span arguments; /* none for the launch's own */
};

struct compiled_command {
    struct span steps;
    size_t done_in;    /* the command whose steps finish its work */
    const char *note;  /* what it was found to compute, or why it runs as it was written; may be NULL */
    size_t operations; /* on floating-point numbers, as the kernel has them; 0 if they are not known */
};

/* One way to run the model's frames. */
struct routine_table {
    const struct compiled_command *commands; /* NULL if the object does not have this way */
    const struct routine_step *steps;
    const struct routine_argument *arguments;
    const size_t *places; /* for each allocation: its offset in the pool, or NONE */
    size_t pool_size;     /* of the memory that scratch takes turns in */
    size_t most_arguments, step_count;
};

/* The object's one export is a table for each. */
#define ROUTINE_TABLES "thneed_routines_1"
enum table_kind {
    TABLE_FAST,
    TABLE_PLAIN, /* each launch leaves its buffers as the app's did, for whoever looks at them */
    TABLE_KIND_COUNT
};
