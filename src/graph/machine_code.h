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

struct machine_code {
    enum instruction_set set;
    uint64_t fingerprint; /* of the model that it was made for */
    struct bytes code;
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

/* The object's one export. */
#define ROUTINE_TABLE "thneed_routines_1"
struct routine_table {
    const struct routine *const *routines; /* for each command; NULL unless it is a launch */
    const size_t *places;                  /* for each allocation: its offset in the pool, or NONE */
    size_t pool_size;                      /* of the memory that scratch allocations take turns in */
};
