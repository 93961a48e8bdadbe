/* Makes one launch of consecutive launches of a kernel, of which none touches what another writes. */
#include "kernel/emit_cl/wrapper.h"
#include "optimize/search/wrap.h"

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

static size_t count_run(struct optimizer *optimizer, const struct version *version, size_t first)
{
    const struct kernel *kernel = wrappable_kernel(optimizer, version, first);
    const struct command *commands = version->model.commands.items;
    struct arena scratch = {.exhausted = optimizer->arena->exhausted};
    struct effect sum = version->effects.items[first];
    size_t next = first + 1;
    for (; kernel && next < min_size(version->effects.count, first + MAX_MERGED_LAUNCHES); next++) {
        const struct effect *effect = &version->effects.items[next];
        if (!wrappable_kernel(optimizer, version, next) ||
            !are_alike(kernel, &commands[first], &commands[next]) ||
            states_other_type(&commands[first], &commands[next]) ||
            effects_conflict(&scratch, &version->model, &sum, effect))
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

size_t merge_launches(struct optimizer *optimizer, struct version *version)
{
    struct search search = {.variant_count = 1, .propose = propose};
    for (size_t first = 0, count; first < version->effects.count; first += count) {
        count = count_run(optimizer, version, first);
        if (count > 1)
            *APPEND(optimizer->arena, search.runs) = (struct run){first, count};
    }
    return search_sites(optimizer, version, &search);
}
