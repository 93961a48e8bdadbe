#include "distill/support/notes.h"

#include <string.h>

enum { MAX_OF_A_KIND = 3 };

const char *const difference_names[] = {
    "few-frames",     "first-frames",    "warm-up",           "first-input",   "other-work",
    "some-reads",     "some-uploads",    "read-back",         "repeated-step", "uneven-offsets",
    "nondeterminism", "unwritten-bytes", "program-variables", "unwatched"};

const char *name_differences(struct arena *arena, difference_set set)
{
    const char *names = "";
    for (size_t kind = 0; kind < DIFFERENCE_KIND_COUNT; kind++)
        if (set & 1U << kind)
            names = arena_format(arena, "%s%s%s", names, *names ? "," : "", difference_names[kind]);
    return names;
}

thneed_status parse_differences(const char *names, difference_set *set)
{
    for (size_t length; *(names += strspn(names, ", ")); names += length) {
        length = strcspn(names, ", ");
        size_t kind = 0;
        while (kind < DIFFERENCE_KIND_COUNT &&
               (strncmp(names, difference_names[kind], length) != 0 || difference_names[kind][length]))
            kind++;
        if (kind == DIFFERENCE_KIND_COUNT)
            return FAIL(THNEED_ERROR_USAGE,
                        "\"%.*s\" names no difference, expected a name from a capture's "
                        "message, such as %s",
                        (int)length, names, difference_names[DIFFERENCE_FIRST_INPUT]);
        *set |= 1U << kind;
    }
    return THNEED_OK;
}

void add_difference(struct notes *notes, enum difference_kind kind, const char *format, ...)
{
    char line[2048];
    FORMAT_INTO(line, format);
    notes->found |= 1U << kind;
    if (notes->differences[kind].count < MAX_OF_A_KIND)
        *APPEND(notes->arena, notes->differences[kind]) =
            arena_format(notes->arena, "%s [%s]", line, difference_names[kind]);
}

word_list list_differences(const struct notes *notes, difference_set kinds)
{
    word_list lines = {0};
    for (size_t kind = 0; kind < DIFFERENCE_KIND_COUNT; kind++)
        EACH (line, notes->differences[kind])
            if (kinds & 1U << kind)
                *APPEND(notes->arena, lines) = *line;
    return lines;
}
