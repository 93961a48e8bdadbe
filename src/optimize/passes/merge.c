#include "optimize/generate/generate.h"
#include "optimize/passes/passes.h"
#include "optimize/search/search.h"

/* Each distinct buffer is a parameter, and each scalar that differs may be a table in constant memory. */
enum { MAX_MERGED_PARAMETERS = 60, MAX_MERGED_LAUNCHES = 1024 };

static bool are_alike(const struct kernel *kernel, const struct command *first, const struct command *next)
{
    const struct launch *a = &first->launch, *b = &next->launch;
    bool are = have_same_items(first, next) && a->program == b->program &&
               strcmp(a->kernel, b->kernel) == 0 && a->dimensions == b->dimensions &&
               memcmp(a->local, b->local, sizeof a->local) == 0 &&
               memcmp(a->offset, b->offset, sizeof a->offset) == 0;
    for (size_t i = 0; are && i < kernel->parameters.count; i++)
        are =
            can_choose_between(&kernel->parameters.items[i], &a->arguments.items[i], &b->arguments.items[i]);
    return are;
}

static size_t count_sequence(const struct optimizer *optimizer, const struct analyzed_model *analyzed,
                             size_t first)
{
    const struct kernel *kernel = wrappable_kernel(optimizer->eligibility, analyzed, first);
    const struct command *commands = analyzed->model.commands.items;
    struct arena scratch = {.exhausted = optimizer->arena->exhausted};
    struct effect sum = analyzed->effects.items[first];
    size_t next = first + 1;
    for (; kernel && next < min_size(analyzed->effects.count, first + MAX_MERGED_LAUNCHES); next++) {
        const struct effect *effect = &analyzed->effects.items[next];
        if (!wrappable_kernel(optimizer->eligibility, analyzed, next) ||
            !are_alike(kernel, &commands[first], &commands[next]) ||
            states_other_type(&commands[first], &commands[next]) ||
            effects_conflict(&scratch, &analyzed->model, &sum, effect))
            break;
        sum = effect_in_sequence(&scratch, &sum, effect);
        if (sum.footprints.count + kernel->parameters.count > MAX_MERGED_PARAMETERS)
            break;
    }
    arena_free(&scratch);
    return next - first;
}

static bool propose(const struct request *request, struct proposal *proposal)
{
    *proposal = propose_wrapper(request, false);
    return true;
}

size_t merge_launches(const struct optimizer *optimizer, struct analyzed_model *analyzed)
{
    struct search search = {.variant_count = 1, .propose = propose};
    for (size_t first = 0, count; first < analyzed->effects.count; first += count) {
        count = count_sequence(optimizer, analyzed, first);
        if (count > 1)
            *APPEND(optimizer->arena, search.sequences) = (struct sequence){first, count};
    }
    return search_hotspots(optimizer, analyzed, &search);
}
