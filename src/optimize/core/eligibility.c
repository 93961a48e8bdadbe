#include "kernel/ir/analyses.h"
#include "kernel/options.h"
#include "optimize/core/optimizer.h"

void note_generated(struct eligibility *eligibility, const struct program *program)
{
    table_set(&eligibility->generated, eligibility->kernels->arena, program_identity(program), 0);
}

static const struct program *program_of(const thneed_model *model, size_t command)
{
    return &model->programs.items[model->commands.items[command].launch.program];
}

bool is_generated(struct eligibility *eligibility, const struct analyzed_model *analyzed, size_t command)
{
    return analyzed->model.commands.items[command].operation == OP_LAUNCH &&
           table_get(&eligibility->generated, program_identity(program_of(&analyzed->model, command))) !=
               NONE;
}

/* What may round differently with constants in the kernel, or NULL. A generated one has them already. */
static const char *rounding_risk(struct eligibility *eligibility, const struct analyzed_model *analyzed,
                                 size_t command, const struct kernel *kernel)
{
    if (eligibility->may_round_differently || is_generated(eligibility, analyzed, command))
        return NULL;
    struct arena scratch = {.exhausted = eligibility->kernels->arena->exhausted};
    const char *risk = find_rounding_risk(&scratch, kernel, &analyzed->model.commands.items[command].launch,
                                          program_source_options(program_of(&analyzed->model, command)),
                                          eligibility->divides_exactly);
    arena_free(&scratch);
    return risk;
}

/* The answer is kept, since fusing asks about every pair of launches. */
static bool has_rounding_risk(struct eligibility *eligibility, const struct analyzed_model *analyzed,
                              size_t command, const struct kernel *kernel)
{
    const thneed_model *model = &analyzed->model;
    struct table *known = &eligibility->rounding_risks;
    uint64_t key = hash_number(program_identity(program_of(model, command)),
                               launch_shape_hash(model, &model->commands.items[command].launch));
    if (table_get(known, key) == NONE)
        table_set(known, eligibility->kernels->arena, key,
                  rounding_risk(eligibility, analyzed, command, kernel) != NULL);
    return table_get(known, key);
}

const struct kernel *rewritable_kernel(struct eligibility *eligibility, const struct analyzed_model *analyzed,
                                       size_t command)
{
    if (!analyzed->effects.items[command].is_independent)
        return NULL;
    const struct launch *launch = &analyzed->model.commands.items[command].launch;
    /* A driver may apply other options when it builds in one step than when it compiles and links. */
    if (analyzed->model.programs.items[launch->program].linked)
        return NULL;
    const struct kernel *kernel = read_kernel(eligibility->kernels, &analyzed->model, launch);
    if (!kernel || !kernel->can_be_regenerated || (kernel->uses_groups && !has_whole_groups(launch)))
        return NULL;
    return has_rounding_risk(eligibility, analyzed, command, kernel) ? NULL : kernel;
}

const struct kernel *wrappable_kernel(struct eligibility *eligibility, const struct analyzed_model *analyzed,
                                      size_t command)
{
    const struct effect *effect = &analyzed->effects.items[command];
    const struct launch *launch = &analyzed->model.commands.items[command].launch;
    if (!effect->is_traced || effect->is_pinned || analyzed->model.programs.items[launch->program].linked)
        return NULL;
    const struct kernel *kernel = read_kernel(eligibility->kernels, &analyzed->model, launch);
    /* OpenCL leaves it to the driver what a called kernel's local variables mean. And a kernel whose
     * work-items meet without a barrier owes its results to an order that another compilation need
     * not keep. */
    if (!kernel || kernel->has_local_variables || (!effect->is_independent && !kernel->has_barriers))
        return NULL;
    if (!has_whole_groups(launch) && (!effect->is_independent || kernel->uses_groups))
        return NULL;
    return has_rounding_risk(eligibility, analyzed, command, kernel) ? NULL : kernel;
}

static void explain_launch(struct eligibility *eligibility, const struct analyzed_model *analyzed,
                           size_t command, const struct kernel *kernel)
{
    const char *risk = rounding_risk(eligibility, analyzed, command, kernel);
    if (risk)
        explain(eligibility->kernels->reporter,
                "%s stays as it is, since it has %s, which another compilation may round differently",
                kernel->name, risk);
    else if (!kernel->can_be_regenerated)
        explain(eligibility->kernels->reporter, "%s cannot be fused or widened, since it %s", kernel->name,
                kernel->cooperates
                    ? "uses barriers, local memory or atomics"
                    : "has what cannot be written again, such as printf, a table or a struct argument");
    if (!kernel->cooperates && !analyzed->effects.items[command].is_independent)
        explain(eligibility->kernels->reporter,
                "%s stays as it is, since its work-items may meet in memory, or leave their buffers",
                kernel->name);
}

void explain_obstacles(struct eligibility *eligibility, const struct analyzed_model *analyzed)
{
    struct table explained = {0};
    for (size_t command = 0; command < analyzed->effects.count; command++) {
        if (!analyzed->effects.items[command].is_traced)
            continue;
        const struct kernel *kernel = read_kernel(eligibility->kernels, &analyzed->model,
                                                  &analyzed->model.commands.items[command].launch);
        if (table_get(&explained, (uintptr_t)kernel) == NONE)
            explain_launch(eligibility, analyzed, command, kernel);
        table_set(&explained, eligibility->kernels->arena, (uintptr_t)kernel, 0);
    }
}
