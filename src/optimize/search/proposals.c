/* What proposals have in common. */
#include "kernel/ir/options.h"
#include "optimize/search/search.h"

/* Groups that any driver runs, and enough of them to keep every compute unit busy to the end. */
enum { CPU_GROUP_SIZE = 256, GROUPS_PER_UNIT = 8 };

run_list independent_launches(struct arena *arena, const struct version *version)
{
    run_list runs = {0};
    for (size_t i = 0; i < version->effects.count; i++)
        if (version->effects.items[i].is_independent)
            *APPEND(arena, runs) = (struct run){i, 1};
    return runs;
}

bool have_same_items(const struct command *a, const struct command *b)
{
    bool are_same = a->operation == OP_LAUNCH && b->operation == OP_LAUNCH && a->stage == b->stage &&
                    a->phase == b->phase;
    for (size_t axis = 0; axis < 3 && are_same; axis++)
        are_same = max_size(a->launch.global[axis], 1) == max_size(b->launch.global[axis], 1);
    return are_same;
}

bool states_other_type(const struct command *first, const struct command *next)
{
    EACH (argument, next->launch.arguments)
        for (const struct command *earlier = first; argument->type && earlier < next; earlier++)
            EACH (other, earlier->launch.arguments)
                if (other->type && other->type != argument->type && other->view == argument->view)
                    return true;
    return false;
}

void needed_extent(const struct request *request, size_t extent[3])
{
    for (size_t axis = 0; axis < 3; axis++) {
        extent[axis] = 1;
        for (size_t place = 0; place < request->run.count; place++) {
            const struct effect *effect = requested_effect(request, place);
            extent[axis] = max_size(extent[axis], effect->is_independent
                                                      ? effect->active[axis]
                                                      : requested_launch(request, place)->global[axis]);
        }
    }
}

size_t add_program(const struct request *request, const char *source, const char *options,
                   const struct program *linked_like)
{
    struct arena *arena = request->optimizer->arena;
    thneed_model *model = &request->version->model;
    struct unit unit = {UNIT_SOURCE, bytes_of_text(source), linked_like ? options : NULL};
    const char *last_options = linked_like ? linked_like->options : options;
    EACH (program, model->programs)
        if (program->linked == (linked_like != NULL) && program->units.count == 1 &&
            bytes_equal(program->units.items[0].code, unit.code) &&
            bytes_equal(bytes_of_text(program->units.items[0].options), bytes_of_text(unit.options)) &&
            bytes_equal(bytes_of_text(program->options), bytes_of_text(last_options)))
            return INDEX_IN(model->programs, program);
    struct program *program = APPEND(arena, model->programs);
    unit.code.data = arena_copy(arena, unit.code.data, unit.code.size);
    *APPEND(arena, program->units) = unit;
    program->linked = linked_like != NULL;
    program->options = arena_format(arena, "%s", last_options ? last_options : "");
    return model->programs.count - 1;
}

static struct effect effect_of_run(const struct request *request, const struct launch *launch)
{
    struct effect sum = *requested_effect(request, 0);
    bool is_independent = sum.is_independent;
    for (size_t place = 1; place < request->run.count; place++) {
        sum = effect_in_sequence(request->arena, &sum, requested_effect(request, place));
        is_independent &= requested_effect(request, place)->is_independent;
    }
    /* Memory that the run did not name is new, constant, and read. */
    struct command command = {OP_LAUNCH, .launch = *launch};
    struct effect effect = effect_from_arguments(request->arena, &request->version->model, &command);
    EACH (footprint, effect.footprints) {
        if (effect_footprint(&sum, footprint->view))
            *footprint = *effect_footprint(&sum, footprint->view);
        footprint->readers = footprint->writers = 0; /* the work-items are numbered anew */
    }
    effect.is_traced = effect.is_specialized = true;
    effect.is_pinned = sum.is_pinned;
    effect.is_independent = is_independent;
    for (size_t axis = 0; axis < 3; axis++)
        effect.active[axis] = max_size(launch->global[axis], 1);
    return effect;
}

struct proposal propose_generated(const struct request *request, struct generated generated,
                                  const char *options)
{
    const struct optimizer *optimizer = request->optimizer;
    struct proposal proposal = {generated.launch, effect_of_run(request, &generated.launch)};
    struct launch *launch = &proposal.launch;
    launch->program = add_program(request, generated.source, options, NULL);
    const size_t *extent = proposal.effect.active;
    size_t share = extent[0] * extent[1] * extent[2] / (GROUPS_PER_UNIT * optimizer->compute_units);
    size_t items = optimizer->is_cpu ? min_size(max_size(share, 1), CPU_GROUP_SIZE) : PORTABLE_GROUP_SIZE;
    launch_choose_groups(launch, min_size(items, optimizer->max_group_size), items);
    for (size_t axis = 0; axis < launch->dimensions && !proposal.effect.is_independent; axis++)
        launch->local[axis] = max_size(requested_launch(request, 0)->local[axis], 1);
    return proposal;
}

const char *regenerated_options(const struct request *request)
{
    const char *options = "";
    word_list words = split_options(
        request->arena, program_source_options(
                            &request->version->model.programs.items[requested_launch(request, 0)->program]));
    EACH (word, words) {
        bool is_about_source = strstr(*word, "-single-precision") || strstr(*word, "-opt-disable");
        if (starts_with(*word, "-cl-") && !is_about_source &&
            (request->is_retry || !relaxes_arithmetic(*word)))
            options = arena_format(request->arena, "%s %s", options, *word);
    }
    return options;
}
