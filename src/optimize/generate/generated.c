#include "graph/edit.h"
#include "kernel/options.h"
#include "kernel/text.h"
#include "optimize/generate/generate.h"

/* Groups that any driver runs, and enough of them to keep every compute unit busy to the end. */
enum { CPU_GROUP_SIZE = 256, GROUPS_PER_UNIT = 8 };

size_t add_program(const struct request *request, const char *source, const char *options,
                   const struct program *linked_like)
{
    struct arena *arena = request->optimizer->arena;
    thneed_model *model = &request->analyzed->model;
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

static struct effect effect_of_sequence(const struct request *request, const struct launch *launch)
{
    struct effect sum = *requested_effect(request, 0);
    bool is_independent = sum.is_independent;
    for (size_t place = 1; place < request->sequence.count; place++) {
        sum = effect_in_sequence(request->arena, &sum, requested_effect(request, place));
        is_independent &= requested_effect(request, place)->is_independent;
    }
    /* Memory that the sequence did not name is new, constant, and read. */
    struct command command = {OP_LAUNCH, .launch = *launch};
    struct effect effect = effect_from_arguments(request->arena, &request->analyzed->model, &command);
    EACH (footprint, effect.footprints) {
        if (effect_footprint(&sum, footprint->view))
            *footprint = *effect_footprint(&sum, footprint->view);
        footprint->readers = footprint->writers = 0; /* the work-items are numbered anew */
    }
    effect.is_traced = true;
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
    struct proposal proposal = {generated.launch, effect_of_sequence(request, &generated.launch)};
    struct launch *launch = &proposal.launch;
    launch->program = add_program(request, generated.source, options, NULL);
    note_generated(optimizer->eligibility, &request->analyzed->model.programs.items[launch->program]);
    const size_t *extent = proposal.effect.active;
    size_t share =
        extent[0] * extent[1] * extent[2] / (GROUPS_PER_UNIT * optimizer->testbed->device.compute_units);
    size_t items = optimizer->testbed->device.is_cpu ? min_size(max_size(share, 1), CPU_GROUP_SIZE)
                                                     : PORTABLE_GROUP_SIZE;
    launch_choose_groups(launch, min_size(items, optimizer->testbed->device.max_group_size), items);
    for (size_t axis = 0; axis < launch->dimensions && !proposal.effect.is_independent; axis++)
        launch->local[axis] = max_size(requested_launch(request, 0)->local[axis], 1);
    return proposal;
}

const char *regenerated_options(struct arena *arena, const thneed_model *model, size_t command,
                                bool may_relax)
{
    const char *options = "";
    const struct program *program = &model->programs.items[model->commands.items[command].launch.program];
    word_list words = split_options(arena, program_source_options(program));
    EACH (word, words) {
        bool is_about_source = strstr(*word, "-single-precision") || strstr(*word, "-opt-disable");
        if (starts_with(*word, "-cl-") && !is_about_source && (may_relax || !relaxes_arithmetic(*word)))
            options = arena_format(arena, "%s %s", options, *word);
    }
    return options;
}

struct proposal propose_regenerated(const struct request *request, struct generated generated)
{
    return propose_generated(request, generated,
                             regenerated_options(request->arena, &request->analyzed->model,
                                                 request->sequence.first, request->is_retry));
}

struct proposal propose_wrapper(const struct request *request, bool relaxes)
{
    const thneed_model *model = &request->analyzed->model;
    const struct launch **launches = NEW(request->arena, const struct launch *, request->sequence.count);
    struct wrapping wrapping = {read_kernel(request->optimizer->kernels, model, requested_launch(request, 0)),
                                &model->programs.items[requested_launch(request, 0)->program], launches,
                                request->sequence.count, .may_restrict = true};
    for (size_t place = 0; place < request->sequence.count; place++) {
        launches[place] = requested_launch(request, place);
        wrapping.may_restrict &= requested_effect(request, place)->is_independent;
    }
    const char *options = program_source_options(wrapping.program);
    /* Under relaxed options, a compiler that knows less is likelier to do as it did for the app. */
    wrapping.bakes_integers = !request->is_retry;
    wrapping.bakes_floats = relaxes;
    needed_extent(request, wrapping.extent);
    if (relaxes)
        options = arena_format(request->arena, "%s -cl-unsafe-math-optimizations", options);
    return propose_generated(request, write_wrapper(request->arena, model, &wrapping), options);
}
