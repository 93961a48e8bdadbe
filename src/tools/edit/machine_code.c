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
    struct expectation expected;
    struct pending_file output;
};

static int become_compiler(const void *words)
{
    execv(*(char *const *)words, words);
    report("cannot run %s: %s", *(char *const *)words, strerror(errno));
    return EXIT_FAILURE;
}

static thneed_status generate(struct job *job, enum instruction_set set, enum fusing fusing,
                              struct machine_code *code)
{
    struct arena *arena = job->arena;
    const char *output = arena_format(arena, "%s/code.so", job->folder);
    const char *words[] = {job->compiler,
                           "model",
                           job->model_path,
                           arena_format(arena, "%d", set),
                           arena_format(arena, "%d", fusing),
                           job->folder,
                           output,
                           NULL};
    struct process_end end = process_run(become_compiler, words, (struct process_options){0});
    if (end.kind != PROCESS_EXITED || end.code != EXIT_SUCCESS)
        return FAIL(THNEED_ERROR_UNSUPPORTED, "no machine code was written");
    struct mapped_file file;
    TRY_WITHIN(file_map(output, &file), "reading %s", output);
    *code = (struct machine_code){set,
                                  model_fingerprint(job->model),
                                  {arena_copy(arena, file.bytes.data, file.bytes.size), file.bytes.size}};
    file_unmap(&file);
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

/* Of the ways to fuse, the first that is close enough. */
static thneed_status find_fusing(struct job *job, enum instruction_set set, enum fusing *fusing,
                                 struct machine_code *code, struct deviation *least)
{
    for (*fusing = FUSE_AS_WRITTEN; *fusing < FUSING_COUNT; ++*fusing) {
        struct deviation deviation;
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

static void strip(thneed_model *model, const struct compile_options *options)
{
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
    TRY(find_compiler(job->arena, &job->compiler));
    TRY(pending_file_open_regular(job->options->output, &job->output));
    /* The copy in memory, whatever has become of the file. */
    job->model_path = job->model->file.descriptor < 0
                          ? job->options->input
                          : arena_format(job->arena, "/proc/%d/fd/%d", getpid(), job->model->file.descriptor);
    progress_show_step("running the model on OpenCL", 0, 0);
    TRY(expect_outputs(job->arena, job->model, job->options->device, &job->expected));
    TRY(add_code(job, &summary));
    strip(job->model, job->options);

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

thneed_status compile_for_cpu(thneed_model *model, const struct compile_options *options)
{
    const char *temporary = getenv("TMPDIR");
    struct job job = {&model->arena, model, options,
                      .folder = arena_format(&model->arena, "%s/thneed-XXXXXX",
                                             temporary && *temporary ? temporary : "/tmp")};
    if (!mkdtemp(job.folder))
        return FAIL(THNEED_ERROR_IO, "cannot make %s: %s", job.folder, strerror(errno));
    thneed_status status = compile(&job);
    pending_file_close(&job.output);
    nftw(job.folder, remove_entry, 2, FTW_DEPTH | FTW_PHYS);
    return status;
}
