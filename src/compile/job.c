/* Compiles a model, with a process for each core. */
#include "compile/job.h"
#include "base/cores.h"
#include "base/messages.h"
#include "base/process.h"
#include "compile/emit/emit.h"
#include "compile/front/front.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { MAX_WORKERS = 64 };

static struct {
    struct plan plan;
    struct library library;
    const struct machine *machine;
    enum fusing fusing;
    const char *folder;
    /* In memory that all the processes share */
    struct board {
        atomic_size_t next_program, variants_done;
        atomic_bool has_failed;
        size_t present[MAX_WORKERS]; /* each worker's variant */
    } * board;
} job;

static size_t worker, program_index;

static void refuse(size_t variant, const char *reason)
{
    const struct command *command = job.plan.variants.items[variant].command;
    if (!atomic_exchange(&job.board->has_failed, true))
        report("launch %zu (%s) cannot be compiled: %s",
               model_launch_number(job.plan.model, INDEX_IN(job.plan.model->commands, command)),
               command->launch.kernel, reason);
}

static void tell_of_tile(const struct item *item, const struct tiled *tiled)
{
    const struct part *lanes = tiled->tile.lanes, *copies = tiled->tile.copies;
    const char *extents = "";
    for (size_t i = 0; i < MAX_AXES; i++)
        if (item->axes[i].extent != 1)
            extents = arena_format(&memory, "%s %zu:%zu", extents, i, item->axes[i].extent);
    report("%s has the axes%s; lanes %zu:%zu %zu:%zu, copies %zu:%zu %zu:%zu; %.0f cycles a tile",
           item->variant->command->launch.kernel, extents, lanes[0].axis, lanes[0].count, lanes[1].axis,
           lanes[1].count, copies[0].axis, copies[0].count, copies[1].axis, copies[1].count, tiled->cycles);
}

static thneed_status compile_variant(LLVMModuleRef program, size_t index)
{
    struct item item;
    TRY(item_create(program, job.plan.model, &job.plan.variants.items[index], &item));
    struct tiled tiled = tile_item(&item, &job.machine->processor);
    if (getenv("THNEED_DEBUG"))
        tell_of_tile(&item, &tiled);
    add_routine(&item, &tiled, routine_name(index));
    TRY(write_object(item.module, job.machine, job.folder, routine_name(index)));
    LLVMDisposeModule(item.module);
    progress_show_step("compiling", ++job.board->variants_done, job.plan.variants.count);
    return THNEED_OK;
}

static int compile_program(const void *unused)
{
    (void)unused;
    LLVMModuleRef module = NULL;
    ENUMERATE (index, variant, job.plan.variants) {
        if (variant->command->launch.program != program_index || job.board->has_failed)
            continue;
        job.board->present[worker] = index;
        if ((!module && read_program(job.library, &job.plan.model->programs.items[program_index], job.fusing,
                                     &module) != THNEED_OK) ||
            compile_variant(module, index) != THNEED_OK)
            refuse(index, thneed_last_error());
    }
    return EXIT_SUCCESS;
}

/* Each program has a process, which gets a fresh copy of the library, and which LLVM may end. */
static int work(const void *unused)
{
    while ((program_index = job.board->next_program++) < job.plan.model->programs.count &&
           !job.board->has_failed) {
        struct process_end end =
            process_run(compile_program, unused, (struct process_options){.may_crash = true});
        if (end.kind != PROCESS_EXITED || end.code != EXIT_SUCCESS)
            refuse(job.board->present[worker], "the compiler crashes, or has too little memory");
    }
    return EXIT_SUCCESS;
}

static void run_workers(void)
{

    struct process workers[MAX_WORKERS];
    size_t count = min_size(count_cores(), MAX_WORKERS);
    for (worker = 0; worker < count; worker++)
        workers[worker] = process_start(work, NULL, (struct process_options){0});
    for (size_t i = 0; i < count; i++)
        process_wait(workers[i]);
}

static thneed_status compile(const char *path, const char *output)
{
    static thneed_model *model;
    TRY(thneed_model_load(path, &model));
    job.plan.model = model;
    plan_variants(&memory, &job.plan);
    plan_places(&memory, &job.plan);
    job.board = mmap(NULL, sizeof *job.board, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (job.board == MAP_FAILED)
        return FAIL_MEMORY();
    progress_show_step("compiling", 0, job.plan.variants.count);
    TRY(library_open(&job.library));
    run_workers();
    progress_clear();
    return job.board->has_failed ? THNEED_OK : link_routines(&job.plan, job.machine, job.folder, output);
}

bool write_machine_code(const char *path, enum instruction_set set, enum fusing fusing, const char *folder,
                        const char *output)
{
    job.machine = &machines[set];
    job.fusing = fusing;
    job.folder = folder;
    LLVMInitializeAllTargetInfos();
    LLVMInitializeAllTargets();
    LLVMInitializeAllTargetMCs();
    LLVMInitializeAllAsmPrinters();
    thneed_status status = compile(path, output);
    if (status != THNEED_OK)
        report("%s", thneed_last_error());
    return status == THNEED_OK && !job.board->has_failed;
}
