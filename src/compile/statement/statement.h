/* What a launch computes, with nothing left of how it did: at each point of a box of indexes, one expression
 * over 32-bit elements whose places are sums of the indexes. It has no pointers, so it copies and hashes as
 * it is. */
#pragma once

#include "compile/llvm.h"

enum {
    MAX_INDEXES = 16,
    MAX_ACCESSES = 80,
    MAX_TERMS = 640,
    MAX_GUARDS = 16,
    MAX_FOLDS = 4,
    MAX_PERIOD = 64
};
enum { ELEMENT_SIZE = 4, MOST_OPERANDS = 3 };
#define MINUS_ZERO 0x80000000U

typedef uint32_t index_set;
#define INDEX_FLAG(index) ((index_set)1 << (index))
#define EACH_INDEX(index, set)                                                                               \
    for (size_t index = 0; index < MAX_INDEXES; index++)                                                     \
        if ((set)&INDEX_FLAG(index))

struct form {
    int64_t base, steps[MAX_INDEXES];
};

/* Holds where 0 <= value < limit. The value has one index of the outputs, and at most one of a fold. */
struct bound {
    struct form value;
    int64_t limit;
};

struct memory_access {
    size_t memory;
    struct form place;
    uint32_t guards;   /* a flag for each bound without which it is left out */
    uint32_t fallback; /* what a load gives then */
    size_t stored;     /* a term, or NONE for a load */
};

/* One of LLVM's operations on numbers. A type is its width, plus REAL for floating point. */
enum { REAL = 128, FLOAT = REAL + 32 };
struct arithmetic {
    uint16_t opcode, detail; /* a predicate, or an intrinsic's id */
    uint8_t type, operand_types[MOST_OPERANDS];
};

struct term {
    enum term_kind { TERM_CONSTANT, TERM_LOAD, TERM_ARITHMETIC, TERM_CARRY, TERM_FOLD } kind;
    struct arithmetic arithmetic;
    uint32_t operand_count, operands[MOST_OPERANDS]; /* earlier terms; a fold's are its start and its step */
    uint64_t number; /* a constant's bits, a load's access, or the fold of a carry or a fold */
};

/* Takes one step for each point of its indexes, of which the lowest runs first. In the step, the carry is the
 * value so far. */
struct fold {
    index_set indexes;
    uint32_t guards; /* without which a step is left out */
    /* Unless it is 0, each so many steps come in this order instead. They are those of the lowest indexes. */
    size_t period;
    uint8_t order[MAX_PERIOD];
};

struct statement {
    size_t index_count, access_count, term_count, bound_count, fold_count;
    size_t extents[MAX_INDEXES];
    struct memory_access accesses[MAX_ACCESSES];
    struct term terms[MAX_TERMS];
    struct bound bounds[MAX_GUARDS];
    struct fold folds[MAX_FOLDS];
};

#define EACH_ACCESS(access, statement)                                                                       \
    for (__typeof__(&*(statement)->accesses) access = (statement)->accesses;                                 \
         access < (statement)->accesses + (statement)->access_count; access++)

static inline bool is_store(const struct memory_access *access)
{
    return access->stored != NONE;
}

/* Building. Each gives the new part's number, or NONE if there is no room. Like terms are one. */

size_t add_index(struct statement *statement, size_t extent);
size_t add_term(struct statement *statement, struct term term);
size_t add_constant_term(struct statement *statement, uint64_t bits);
size_t add_arithmetic(struct statement *statement, struct arithmetic arithmetic, size_t a, size_t b,
                      size_t c);
size_t add_access(struct statement *statement, struct memory_access access);
/* Gives its term. */
size_t add_load(struct statement *statement, struct memory_access access);
size_t add_store(struct statement *statement, size_t memory, struct form place, size_t term);
/* Finds or adds one, and gives its flag; 0 if there is no room. */
uint32_t add_bound(struct statement *statement, struct bound bound);
/* Drops what no store depends on, and indexes with one value. */
void tidy_statement(struct statement *statement);

struct arithmetic multiply_add(void);
struct arithmetic real_arithmetic(LLVMOpcode opcode);
static inline bool is_arithmetic(const struct term *term, struct arithmetic arithmetic)
{
    return term->kind == TERM_ARITHMETIC && memcmp(&term->arithmetic, &arithmetic, sizeof arithmetic) == 0;
}

/* Indexes. */

index_set form_indexes(const struct form *form);
index_set output_indexes(const struct statement *statement);
index_set guarded_indexes(const struct statement *statement, uint32_t guards);
index_set access_indexes(const struct statement *statement, const struct memory_access *access);
size_t count_points(const struct statement *statement, index_set indexes);
/* The indexes that each term depends on. A carry depends on those of its fold. */
void find_dependencies(const struct statement *statement, index_set sets[MAX_TERMS]);
/* The one store of most statements, or the first. */
const struct memory_access *first_store(const struct statement *statement);
/* NULL if it has none. */
const struct term *last_fold(const struct statement *statement);
/* Sets the digits of those indexes for the point with that number. */
void find_point(const struct statement *statement, index_set indexes, size_t number,
                int64_t point[MAX_INDEXES]);
int64_t form_at(const struct form *form, const int64_t point[MAX_INDEXES]);
bool guards_hold(const struct statement *statement, uint32_t guards, const int64_t point[MAX_INDEXES]);

/* How far the form moves for each unit of the bound's value; 0 if not evenly. */
int64_t window_step(const struct bound *bound, const struct form *form);

struct interval {
    int64_t least, most;
};
/* Of a form, wherever the access takes place. */
struct interval form_range(const struct statement *statement, const struct memory_access *access,
                           const struct form *form);

/* A box with all the elements that an access reaches. A window's two indexes are one dimension of it. */
struct reach {
    int64_t base;
    size_t count;
    struct {
        size_t extent;
        int64_t step;
        struct form digit;
    } dimensions[MAX_INDEXES]; /* by rising steps */
};
/* Those indexes stay at 0. */
struct reach find_reach(const struct statement *statement, const struct memory_access *access,
                        index_set without);

/* The index keeps the low digit, and a new one after it has the high. False if that cannot be. */
bool split_index(struct statement *statement, size_t index, size_t base);
/* Whether the index `high` continues `low` in the form. */
bool continues(const struct statement *statement, const struct form *form, size_t low, size_t high);
/* Joins them in `low`, and leaves `high` with one value. False if that cannot be. */
bool join_indexes(struct statement *statement, size_t low, size_t high);
void join_all_indexes(struct statement *statement);
/* The indexes of the set, by rising steps in the form. Gives how many. */
size_t sort_indexes(const struct form *form, index_set indexes, size_t sorted[MAX_INDEXES]);
