/* thneed compile --target cpu. */
#include "base/messages.h"

#include "base/process.h"
#include "kernel/import/import.h"
#include "replay/cpu/backend.h"
#include "serialize/model/format.h"
#include "tools/edit/edit.h"
#include "tools/edit/machine_code_check.h"

#include <errno.h>
#include <ftw.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct job {
    struct arena *arena;
    thneed_model *model;
    const struct compile_options *options;
    const char *compiler, *model_path;
    char *folder;
    bool may_round_otherwise;
    bool *is_used; /* for each allocation, by any of the code */
    struct expectation expected;
    struct pending_file output;
};

static int become_compiler(const void *words)
{
    execv(*(char *const *)words, words);
    report("cannot run %s: %s", *(char *const *)words, strerror(errno));
    return EXIT_FAILURE;
}

static thneed_status take_file(const struct job *job, const char *name, struct bytes *contents)
{
    struct mapped_file file;
    const char *path = arena_format(job->arena, "%s/%s", job->folder, name);
    TRY_WITHIN(file_map(path, &file), "reading %s", path);
    *contents = (struct bytes){arena_copy(job->arena, file.bytes.data, file.bytes.size), file.bytes.size};
    file_unmap(&file);
    return THNEED_OK;
}

/* Then nothing but the machine code can run the model, and nothing can look at its launches' tensors. */
static bool leaves_machine_code_alone(const struct compile_options *options)
{
    return options->strips_sources && options->strips_other_binaries;
}

static thneed_status generate(struct job *job, enum instruction_set set, enum fusing fusing,
                              struct machine_code *code)
{
    struct arena *arena = job->arena;
    const char *words[] = {job->compiler,
                           "model",
                           job->model_path,
                           job->folder,
                           arena_format(arena, "%d", set),
                           arena_format(arena, "%d", fusing),
                           job->may_round_otherwise ? "1" : "0",
                           leaves_machine_code_alone(job->options) ? "0" : "1",
                           NULL};
    struct process_end end = process_run(become_compiler, words, (struct process_options){0});
    if (end.kind != PROCESS_EXITED || end.code != EXIT_SUCCESS)
        return FAIL(THNEED_ERROR_UNSUPPORTED, "no machine code was written");
    struct bytes uses;
    *code = (struct machine_code){set, .fingerprint = model_fingerprint(job->model)};
    TRY(take_file(job, CODE_FILE, &code->code));
    TRY(take_file(job, CONSTANTS_FILE, &code->constants));
    TRY(take_file(job, USES_FILE, &uses));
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
    EACH (program, model->programs) {
        program->units.count = options->strips_sources ? 0 : program->units.count;
        program->binaries.count = options->strips_other_binaries ? 0 : program->binaries.count;
    }
    model->targets.count = options->strips_other_binaries ? 0 : model->targets.count;
    model->frames.count = options->strips_frames ? 0 : model->frames.count;
}

/* As it was loaded, whatever has become of its file. */
static thneed_status hand_over_model(struct job *job)
{
    struct pending_file file;
    thneed_model bare = *job->model;
    bare.frames.count = 0;
    job->model_path = arena_format(job->arena, "%s/model", job->folder);
    TRY(pending_file_open(job->model_path, &file));
    thneed_status status = model_write(&bare, &file);
    status = status == THNEED_OK ? pending_file_commit(&file) : status;
    pending_file_close(&file);
    return status;
}

static thneed_status compile(struct job *job)
{
    const char *summary;
    TRY(find_compiler(job->arena, &job->compiler));
    TRY(pending_file_open_regular(job->options->output, &job->output));
    TRY(hand_over_model(job));
    progress_show_step("running the model on OpenCL", 0, 0);
    TRY(expect_outputs(job->arena, job->model, job->options->device, &job->expected));
    job->is_used = NEW(job->arena, bool, job->model->allocations.count);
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

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

struct janitor {
    const char *folder;
    int ends[2]; /* of a pipe, which closes when this process and its children have ended, however they do */
};

static int remove_folder_at_end(const void *data)
{
    const struct janitor *janitor = data;
    setsid();
    close(janitor->ends[1]);
    return read(janitor->ends[0], &(char){0}, 1) != 0 ||
           nftw(janitor->folder, remove_entry, 2, FTW_DEPTH | FTW_PHYS) != 0;
}

thneed_status compile_for_cpu(thneed_model *model, const struct compile_options *options)
{
    const char *temporary = getenv("TMPDIR");
    struct job job = {&model->arena, model, options,
                      .folder = arena_format(&model->arena, "%s/thneed-XXXXXX",
                                             temporary && *temporary ? temporary : "/tmp")};
    struct janitor janitor = {.folder = job.folder};
    if (pipe(janitor.ends) != 0 || !mkdtemp(job.folder))
        return FAIL(THNEED_ERROR_IO, "cannot make %s: %s", job.folder, strerror(errno));
    struct process cleaning =
        process_start(remove_folder_at_end, &janitor, (struct process_options){.may_outlive = true});
    thneed_status status = compile(&job);
    pending_file_close(&job.output);
    close(janitor.ends[0]);
    close(janitor.ends[1]);
    process_wait(cleaning);
    return status;
}
