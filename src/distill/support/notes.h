/* What the steps have to tell the user. It is collected, since it is void if the frames are cut again. */
#pragma once

#include "base/arena.h"

/* The ways in which replay could differ from the app on the same input. Each costs the model, unless the user
 * accepts it by its name. docs/capture.md has them all. */
enum difference_kind {
    DIFFERENCE_FEW_FRAMES,
    DIFFERENCE_FIRST_FRAMES,
    DIFFERENCE_WARM_UP,
    DIFFERENCE_FIRST_INPUT,
    DIFFERENCE_OTHER_WORK,
    DIFFERENCE_SOME_READS,
    DIFFERENCE_SOME_UPLOADS,
    DIFFERENCE_READ_BACK,
    DIFFERENCE_REPEATED_STEP,
    DIFFERENCE_UNEVEN_OFFSETS,
    DIFFERENCE_NONDETERMINISM,
    DIFFERENCE_UNWRITTEN_BYTES,
    DIFFERENCE_PROGRAM_VARIABLES,
    DIFFERENCE_UNWATCHED,
    DIFFERENCE_KIND_COUNT
};
extern const char *const difference_names[DIFFERENCE_KIND_COUNT];

/* A flag for each kind. */
typedef unsigned difference_set;

/* Adds names that commas separate to the set. */
THNEED_CHECKED thneed_status parse_differences(const char *names, difference_set *set);
/* The other way round. */
const char *name_differences(struct arena *arena, difference_set set);

struct notes {
    struct arena *arena;
    word_list remarks;
    word_list differences[DIFFERENCE_KIND_COUNT]; /* the first few of each kind, with its name at the end */
    difference_set found;
};

#define add_remark(notes, ...)                                                                               \
    (void)(*APPEND((notes)->arena, (notes)->remarks) = arena_format((notes)->arena, __VA_ARGS__))

void add_difference(struct notes *notes, enum difference_kind kind, const char *format, ...) PRINTF_LIKE(3);
word_list list_differences(const struct notes *notes, difference_set kinds);
