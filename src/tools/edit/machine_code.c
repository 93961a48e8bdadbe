/* thneed compile --target cpu. */
#include "analysis/workshop.h"
#include "base/messages.h"
#include "replay/cpu/backend.h"
#include "serialize/model/format.h"
#include "tools/edit/edit.h"
#include "tools/edit/machine_code_check.h"

#include <math.h>

struct job {
    struct arena *arena;
    thneed_model *model;
    const struct compile_options *options;
    struct workshop workshop;
    bool may_round_otherwise;
    bool *is_used; /* as in USES_FILE, by any of the code */
    struct expectation expected;
    struct pending_file output;
};

/* Then nothing but the machine code can run the model, and nothing can look at its launches' tensors. */
static bool leaves_machine_code_alone(const struct compile_options *options)
{
    return options->strips_sources && options->strips_other_binaries;
}

static thneed_status generate(struct job *job, enum instruction_set set, enum fusing fusing,
                              struct machine_code *code)
{
    TRY(workshop_ask(&job->workshop,
                     (struct code_request){set, fusing, job->may_round_otherwise,
                                           .has_plain_table = !leaves_machine_code_alone(job->options)}));
    struct bytes uses;
    *code = (struct machine_code){set, .fingerprint = model_fingerprint(job->model)};
    TRY(workshop_take(&job->workshop, CODE_FILE, &code->code));
    TRY(workshop_take(&job->workshop, CONSTANTS_FILE, &code->constants));
    TRY(workshop_take(&job->workshop, USES_FILE, &uses));
    for (size_t i = 0; i < uses.size; i++)
        job->is_used[i] |= uses.data[i];
    return THNEED_OK;
}

static thneed_status generate_and_run(struct job *job, enum instruction_set set, enum fusing fusing,
                                      struct machine_code *code, struct deviation *deviation)
{
    TRY(generate(job, set, fusing, code));
    thneed_model trial = *job->model;
    trial.machine_code = (__typeof__(trial.machine_code)){code, 1, 1};
    progress_show_step("checking the machine code", 0, 0);
    return measure_deviation(job->arena, &trial, &job->expected, deviation);
}

static thneed_status refuse(const struct job *job, struct deviation deviation)
{
    const char *freedoms = name_freedoms(job->arena, job->model);
    if (isinf(deviation.tolerance))
        return FAIL(THNEED_ERROR_UNSUPPORTED,
                    "machine code gives other bytes in %s than the app's driver, and no tolerance covers "
                    "that. Kernels may race, read what they never wrote, or depend on the device; or a whole "
                    "number may follow from %s",
                    deviation.first, freedoms);
    return FAIL(THNEED_ERROR_UNSUPPORTED,
                "machine code gives other bytes in %s than the app's driver. OpenCL leaves these to the "
                "driver: %s. --tolerance %g covers the frames that were tried",
                deviation.first, freedoms, deviation.tolerance);
}

/* Of the ways to round, the first that is close enough: freely if there is a tolerance, then each way to
 * fuse. */
static thneed_status find_fusing(struct job *job, enum instruction_set set, enum fusing *fusing,
                                 struct machine_code *code, struct deviation *least)
{
    for (size_t way = job->options->tolerance > 0 ? 0 : 1; way <= FUSING_COUNT; way++) {
        struct deviation deviation;
        job->may_round_otherwise = way == 0;
        *fusing = way ? (enum fusing)(way - 1) : FUSE_AS_WRITTEN;
        TRY(generate_and_run(job, set, *fusing, code, &deviation));
        *least = *fusing == FUSE_AS_WRITTEN || deviation.tolerance < least->tolerance ? deviation : *least;
        if (deviation.tolerance <= job->options->tolerance)
            return THNEED_OK;
    }
    return refuse(job, *least);
}

static void keep(struct job *job, struct machine_code code)
{
    thneed_model *model = job->model;
    EACH (old, model->machine_code)
        if (old->set == code.set) {
            *old = code;
            return;
        }
    *APPEND(job->arena, model->machine_code) = code;
}

/* Every set has the same operations in the same order, so one that this CPU lacks goes by the one that it
 * has. */
static thneed_status add_code(struct job *job, const char **summary)
{
    enum instruction_set own = INSTRUCTION_SET_COUNT;
    unsigned wanted = job->options->instruction_sets;
    for (enum instruction_set set = 0; set < INSTRUCTION_SET_COUNT; set++)
        own = cpu_has(set) && (own == INSTRUCTION_SET_COUNT || wanted >> set & 1 || !(wanted >> own & 1))
                  ? set
                  : own;
    if (own == INSTRUCTION_SET_COUNT)
        return FAIL(THNEED_ERROR_UNSUPPORTED,
                    "this CPU has neither AVX2 nor NEON, so machine code could not be checked");
    wanted = wanted ? wanted : 1U << own;
    enum fusing fusing;
    struct machine_code checked, code;
    struct deviation deviation, other;
    TRY(find_fusing(job, own, &fusing, &checked, &deviation));
    *summary = "";
    for (enum instruction_set set = 0; set < INSTRUCTION_SET_COUNT; set++) {
        if (!(wanted >> set & 1))
            continue;
        other = deviation;
        if (set != own)
            TRY(cpu_has(set) ? generate_and_run(job, set, fusing, &code, &other)
                             : generate(job, set, fusing, &code));
        if (other.tolerance > job->options->tolerance)
            return refuse(job, other);
        keep(job, set == own ? checked : code);
        *summary = arena_format(job->arena, "%s%s%s%s", *summary, **summary ? ", " : "",
                                instruction_set_names[set], cpu_has(set) ? "" : " (not run here)");
    }
    const char *closeness = deviation.tolerance > 0
                                ? arena_format(job->arena, "within %g", deviation.tolerance)
                                : "byte for byte";
    if (deviation.tolerance > 0)
        *APPEND(job->arena, job->model->warnings) = arena_format(
            job->arena, "its machine code does not give the app's bytes: the frames that were tried are %s",
            closeness);
    *summary = arena_format(job->arena, "%s; %zu frames checked, %s", *summary, job->expected.frame_count,
                            closeness);
    return THNEED_OK;
}

static void strip(const struct job *job)
{
    thneed_model *model = job->model;
    const struct compile_options *options = job->options;
    ENUMERATE (index, allocation, model->allocations)
        EACH (range, allocation->ranges)
            if (leaves_machine_code_alone(options) && !job->is_used[index] && range->role == ROLE_WEIGHTS)
                range->data = (struct bytes){0};
    ENUMERATE (index, command, model->commands)
        if (leaves_machine_code_alone(options) && command->operation == OP_LAUNCH &&
            !job->is_used[model->allocations.count + index])
            command->launch.arguments.count = 0;
    EACH (code, model->machine_code)
        code->fingerprint = leaves_machine_code_alone(options) ? model_fingerprint(model) : code->fingerprint;
    EACH (program, model->programs) {
        program->units.count = options->strips_sources ? 0 : program->units.count;
        program->binaries.count = options->strips_other_binaries ? 0 : program->binaries.count;
    }
    model->targets.count = options->strips_other_binaries ? 0 : model->targets.count;
    model->frames.count = options->strips_frames ? 0 : model->frames.count;
}

static thneed_status compile(struct job *job)
{
    const char *summary;

    TRY(pending_file_open_regular(job->options->output, &job->output));
    TRY(workshop_open(job->arena, job->model, &job->workshop));
    progress_show_step("running the model on OpenCL", 0, 0);
    TRY(expect_outputs(job->arena, job->model, job->options->device, &job->expected));
    job->is_used = NEW(job->arena, bool, job->model->allocations.count + job->model->commands.count);
    /* What stays of earlier code may need any weight. */
    job->model->machine_code.count =
        leaves_machine_code_alone(job->options) ? 0 : job->model->machine_code.count;
    TRY(add_code(job, &summary));
    strip(job);

    TRY(model_write(job->model, &job->output));
    TRY(pending_file_commit(&job->output));
    report("wrote %s: machine code for %s", job->options->output, summary);
    return THNEED_OK;
}

thneed_status compile_for_cpu(thneed_model *model, const struct compile_options *options)
{
    struct job job = {&model->arena, model, .options = options};
    thneed_status status = compile(&job);
    pending_file_close(&job.output);
    workshop_close(&job.workshop);
    return status;
}
