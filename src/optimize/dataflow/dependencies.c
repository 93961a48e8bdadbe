#include "optimize/dataflow/dependencies.h"

#include <string.h>

enum {
    MAX_RUN = 512,         /* bounds the pairs to compare */
    MAX_DEPENDENCIES = 16, /* beyond this, waiting for the whole run is cheaper */
    WORD_BITS = 64,
};

/* The launches of its run that end before one starts, counted from the run's first. */
struct ancestors {
    uint64_t words[MAX_RUN / WORD_BITS];
};

struct run {
    size_t first, length;
    bool has_parallel_launches;
    struct ancestors ancestors[MAX_RUN];
};

static bool is_ancestor(const struct ancestors *ancestors, size_t place)
{
    return ancestors->words[place / WORD_BITS] >> place % WORD_BITS & 1;
}

/* Gives the dependencies that no other implies, the latest first, and stops at one too many. */
static size_t find_dependencies(struct arena *scratch, const struct version *version, struct run *run,
                                size_t *dependencies)
{
    const struct effect *effects = version->effects.items + run->first;
    struct ancestors *own = memset(&run->ancestors[run->length], 0, sizeof *own);
    size_t count = 0;
    for (size_t place = run->length; place-- > 0 && count <= MAX_DEPENDENCIES;) {
        if (is_ancestor(own, place) ||
            !effects_conflict(scratch, &version->model, &effects[place], &effects[run->length]))
            continue;
        dependencies[count++] = run->first + place;
        for (size_t word = 0; word < COUNT_OF(own->words); word++)
            own->words[word] |= run->ancestors[place].words[word];
        own->words[place / WORD_BITS] |= (uint64_t)1 << place % WORD_BITS;
    }
    return count;
}

/* Adds the command after the run's last, if that can be a branch. */
static bool extend_run(struct arena *arena, struct version *version, struct run *run)
{
    size_t index = run->first + run->length;
    if (index == version->model.commands.count || run->length == MAX_RUN)
        return false;
    struct command *command = &version->model.commands.items[index];
    if (command->operation != OP_LAUNCH || command->phase || version->effects.items[index].is_pinned ||
        command->stage != version->model.commands.items[run->first].stage)
        return false;
    struct arena scratch = {.exhausted = arena->exhausted};
    size_t dependencies[MAX_DEPENDENCIES + 1];
    size_t count = find_dependencies(&scratch, version, run, dependencies);
    arena_free(&scratch);
    if (count > MAX_DEPENDENCIES)
        return false;
    run->has_parallel_launches |=
        run->length > 0 && !is_ancestor(&run->ancestors[run->length], run->length - 1);
    command->launch.is_branch = true;
    while (count > 0)
        *APPEND(arena, command->launch.after) = dependencies[--count];
    run->length++;
    return true;
}

static void unmark_run(thneed_model *model, const struct run *run)
{
    for (size_t i = run->first; i < run->first + run->length; i++) {
        model->commands.items[i].launch.is_branch = false;
        model->commands.items[i].launch.after = (index_list){0};
    }
}

size_t mark_branches(struct arena *arena, struct version *version)
{
    thneed_model *model = &version->model;
    struct run *run = NEW(arena, struct run, 1);
    size_t branches = 0;
    while (run->first < model->commands.count) {
        while (extend_run(arena, version, run))
            continue;
        if (run->has_parallel_launches)
            branches += run->length;
        else
            unmark_run(model, run);
        /* The command that ended the run keeps it apart from the next. */
        run->first += run->length + 1;
        run->length = 0;
        run->has_parallel_launches = false;
    }
    return branches;
}
