/* Compiles a model: reads its programs, lifts its launches, plans the frame, and builds the routines. The
 * processes hand their results over in the folder, where they also serve later requests for the same model.
 */
#include "compile/job.h"
#include "base/messages.h"
#include "base/table.h"
#include "compile/emit/emit.h"
#include "compile/frame/frame.h"
#include "compile/front/front.h"
#include "compile/shapes/shapes.h"
#include "compile/source/source.h"
#include "compile/tables.h"
#include "compile/workers.h"
#include "serialize/model/format.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

static struct {
    struct code_request request;
    const struct machine *machine;
    const char *folder;
    struct plan plan;
    struct library library;
    struct frame frames[TABLE_KIND_COUNT];
    index_list commands,
        batches; /* the first launch of each program, and the batches that are like no earlier one */
    LIST(const struct task *) tasks;
    word_list names; /* of those tasks' routines */
    bool *is_wanted; /* for each batch: it is lifted, for itself and those like it */
    atomic_bool *has_failed;
} job;

static void refuse(size_t command, const char *reason)
{
    /* Every other product can do without the launch. */
    if (job.request.product == PRODUCT_MACHINE_CODE && !atomic_exchange(job.has_failed, true))
        report("launch %zu (%s) cannot be compiled: %s", model_launch_number(job.plan.model, command),
               job.plan.model->commands.items[command].launch.kernel, reason);
}

static const char *path_of(const char *kind, size_t number)
{
    return arena_format(&memory, "%s/%s%zu-%d-%d", job.folder, kind, number, job.request.fusing,
                        job.request.may_round_otherwise);
}

static thneed_status write_file(const char *path, const void *data, size_t size)
{
    struct pending_file file;
    TRY(pending_file_open(path, &file));
    TRY(pending_file_write(&file, data, size));
    return pending_file_commit(&file);
}

static void translate_program(size_t number)
{
    size_t command = job.commands.items[number],
           index = job.plan.model->commands.items[command].launch.program;
    LLVMModuleRef module;
    if (*job.has_failed)
        return;
    if (read_program(job.library, &job.plan.model->programs.items[index], job.request.fusing, &module) !=
        THNEED_OK)
        refuse(command, thneed_last_error());
    else if (LLVMWriteBitcodeToFile(module, path_of("program", index)))
        refuse(command, arena_format(&memory, "cannot write %s", path_of("program", index)));
}

static LLVMModuleRef program_of(size_t command)
{
    LLVMMemoryBufferRef file;
    LLVMModuleRef module;
    if (LLVMCreateMemoryBufferWithContentsOfFile(
            path_of("program", job.plan.model->commands.items[command].launch.program), &file,
            &(char *){0}) ||
        LLVMParseBitcode2(file, &module))
        abort();
    return module;
}

static const char crashes[] = "the compiler crashes, or has too little memory";

static void refuse_program(size_t number)
{
    refuse(job.commands.items[number], crashes);
}

static thneed_status translate_programs(void)
{
    struct table seen = {0};
    ENUMERATE (index, batch, job.plan.batches) {
        size_t program = job.plan.model->commands.items[batch->commands.start].launch.program;
        if (!job.is_wanted[index])
            continue;
        if (table_get(&seen, program) == NONE && access(path_of("program", program), F_OK) != 0)
            *APPEND(&memory, job.commands) = batch->commands.start;
        table_set(&seen, &memory, program, 0);
    }
    if (job.commands.count)
        TRY(library_open(job.request.may_round_otherwise, &job.library));
    run_jobs((struct jobs){"reading the programs", job.commands.count, translate_program, refuse_program});
    return THNEED_OK;
}

/* One file has the areas that it only reads. The other has the statements, or else the obstacle, which is
 * shorter than one. Without them, the launch runs as it was written, and may write anything. */
static void lift_batch(size_t number)
{
    size_t index = job.batches.items[number];
    const struct batch *batch = &job.plan.batches.items[index];
    struct item item;
    if (item_create(program_of(batch->commands.start), job.plan.model,
                    &job.plan.variants.items[job.plan.variant_of[batch->commands.start]], &item) != THNEED_OK)
        return;
    thneed_status status =
        write_file(path_of("reads", index), find_areas_only_read(&item, batch), batch->areas.count);
    struct lifted lifted =
        batch->obstacle ? (struct lifted){.obstacle = batch->obstacle} : lift(item, &job.plan, batch);
    if (status == THNEED_OK)
        status = lifted.obstacle
                     ? write_file(path_of("batch", index), lifted.obstacle, strlen(lifted.obstacle) + 1)
                     : write_file(path_of("batch", index), lifted.statements.items,
                                  lifted.statements.count * sizeof(struct statement));
    if (status != THNEED_OK)
        refuse(batch->commands.start, thneed_last_error());
}

/* NULL if there is no such file. */
static void *read_file(const char *path, size_t *size)
{
    struct mapped_file file;
    void *contents =
        file_map(path, &file) == THNEED_OK ? arena_copy(&memory, file.bytes.data, file.bytes.size) : NULL;
    *size = file.bytes.size;
    file_unmap(&file);
    return contents;
}

static struct lifted read_lifted(size_t batch)
{
    size_t size;
    const bool *is_only_read = read_file(path_of("reads", batch), &size);
    void *contents = read_file(path_of("batch", batch), &size);
    size_t count = size / sizeof(struct statement);
    return (struct lifted){{contents, count, count},
                           count      ? NULL
                           : contents ? contents
                                      : "it cannot be run on its own",
                           is_only_read};
}

static void ignore_crash(size_t number)
{
    (void)number;
}

static struct lifted *lift_batches(void)
{
    ENUMERATE (index, batch, job.plan.batches)
        if (job.is_wanted[index] && access(path_of("batch", index), F_OK) != 0)
            *APPEND(&memory, job.batches) = index;
    run_jobs((struct jobs){"finding what the launches compute", job.batches.count, lift_batch, ignore_crash});
    struct lifted *lifted = NEW(&memory, struct lifted, job.plan.batches.count);
    ENUMERATE (index, batch, job.plan.batches)
        lifted[index] = batch->like == index ? read_lifted(index) : lifted[batch->like];
    return lifted;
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

static void tell_of_nest(const struct task *task, const char *name)
{
    const struct nest *nest = task->nest;
    const char *extents = "";
    for (size_t i = 0; i < nest->statement.index_count; i++)
        extents = arena_format(&memory, "%s %s%zu", extents,
                               i == nest->lanes_index                      ? "lanes:"
                               : i == nest->tiling.rows_index              ? "rows:"
                               : output_indexes(&nest->statement) >> i & 1 ? ""
                                                                           : "fold:",
                               nest->statement.extents[i]);
    report("launch %zu has %s with the indexes%s; %zu vectors by %zu rows; %.0f cycles",
           model_launch_number(job.plan.model, task->command), name, extents, nest->tiling.vectors,
           nest->tiling.rows, nest->tiling.cycles);
}

static thneed_status write_routine(const struct task *task, const char *name)
{
    const struct processor *processor = &job.machine->processor;
    if (task->nest) {
        if (getenv("THNEED_DEBUG"))
            tell_of_nest(task, name);
        return write_object(build_nest(task->nest, processor, name),
                            "function(instsimplify,early-cse,simplifycfg,adce)", job.machine, job.folder,
                            name);
    }
    struct item item;
    TRY(item_create(program_of(task->command), job.plan.model,
                    &job.plan.variants.items[job.plan.variant_of[task->command]], &item));
    struct tiled tiled = tile_item(&item, processor);
    if (getenv("THNEED_DEBUG"))
        tell_of_tile(&item, &tiled);
    add_routine(&item, &tiled, name);
    return write_object(item.module, "always-inline,default<O2>", job.machine, job.folder, name);
}

static void build_routine(size_t number)
{
    if (!*job.has_failed && write_routine(job.tasks.items[number], job.names.items[number]) != THNEED_OK)
        refuse(job.tasks.items[number]->command, thneed_last_error());
}

static void refuse_routine(size_t number)
{
    refuse(job.tasks.items[number]->command, crashes);
}

static void build_routines(void)
{
    struct table seen = {0};
    for (const struct frame *frame = job.frames; frame < job.frames + TABLE_KIND_COUNT; frame++)
        EACH (task, frame->tasks) {
            const char *name = routine_name(frame, task);
            if (!name || table_get(&seen, hash_bytes(0, bytes_of_text(name))) != NONE)
                continue;
            table_set(&seen, &memory, hash_bytes(0, bytes_of_text(name)), 0);
            *APPEND(&memory, job.tasks) = task;
            *APPEND(&memory, job.names) = name;
        }
    run_jobs((struct jobs){"compiling", job.tasks.count, build_routine, refuse_routine});
}

static const char *in_folder(const char *name)
{
    return arena_format(&memory, "%s/%s", job.folder, name);
}

static thneed_status write_results(void)
{
    const struct frame *fast = &job.frames[TABLE_FAST];
    const struct span *lives = find_lives(fast);
    size_t allocations = job.plan.model->allocations.count,
           count = allocations + job.plan.model->commands.count;
    uint8_t *uses = NEW(&memory, uint8_t, count + 1);
    for (size_t i = 0; i < allocations; i++)
        uses[i] = lives[i].end > 0;
    EACH (task, fast->tasks)
        uses[allocations + task->command] |= !task->statement;
    TRY(write_file(in_folder(CONSTANTS_FILE), gather_constants(fast).data, fast->constants_size));
    TRY(write_file(in_folder(USES_FILE), uses, count));
    *APPEND(&memory, job.names) = "tables";
    TRY(write_object(make_tables(job.frames), "verify", job.machine, job.folder, LAST(job.names)));
    return link_objects(job.folder, job.names, in_folder(CODE_FILE));
}

/* Only arithmetic on that scale makes up for the other passes that its kernels then miss. */
static thneed_status write_tiled_model(const struct lifted *lifted)
{
    enum { LEAST_OPERATIONS = 1000000 };
    struct frame frame = {&job.plan, &job.machine->processor, job.request.may_round_otherwise,
                          .is_for_opencl = true};
    plan_frame(&frame, lifted);
    double operations = 0;
    EACH (task, frame.tasks)
        operations +=
            task->statement && task->statement->fold_count ? frame.outcomes[task->command].operations : 0;
    if (operations < LEAST_OPERATIONS)
        return THNEED_OK;
    thneed_model model;
    struct pending_file file;
    TRY(make_tiled_model(&frame, &model));
    TRY(pending_file_open(in_folder(TILED_FILE), &file));
    TRY(model_write(&model, &file));
    return pending_file_commit(&file);
}

static thneed_status compile(const char *path)
{
    static thneed_model *model;
    TRY(thneed_model_load(path, &model));
    job.plan.model = model;
    plan_variants(&memory, &job.plan);
    enum product product = job.request.product;
    plan_batches(&memory, product == PRODUCT_TILED_MODEL, &job.plan);
    const bool *is_near_port = product == PRODUCT_PORT_SHAPES ? find_batches_near_ports(&job.plan) : NULL;
    job.is_wanted = NEW(&memory, bool, job.plan.batches.count + 1);
    ENUMERATE (index, batch, job.plan.batches)
        job.is_wanted[batch->like] |= !is_near_port || is_near_port[index];
    TRY(translate_programs());
    if (*job.has_failed)
        return THNEED_OK;
    const struct lifted *lifted = lift_batches();
    if (product == PRODUCT_PORT_SHAPES || product == PRODUCT_ALL_SHAPES) {
        found_shape_list shapes = find_array_shapes(&job.plan, lifted);
        return write_file(in_folder(SHAPES_FILE), shapes.items, shapes.count * sizeof *shapes.items);
    }
    progress_show_step("planning the frame", 0, 0);
    if (product == PRODUCT_TILED_MODEL)
        return write_tiled_model(lifted);
    bool has_statements = false;
    for (size_t kind = 0;
         kind < TABLE_KIND_COUNT && (kind == TABLE_FAST || job.request.has_plain_table || !has_statements);
         kind++) {
        job.frames[kind] = (struct frame){&job.plan, &job.machine->processor,
                                          .may_round_otherwise = job.request.may_round_otherwise};
        plan_frame(&job.frames[kind], kind == TABLE_FAST ? lifted : NULL);
        EACH (task, job.frames[kind].tasks)
            has_statements |= task->statement != NULL;
    }
    build_routines();
    return *job.has_failed ? THNEED_OK : write_results();
}

bool write_machine_code(const char *model, const char *folder, struct code_request request)
{
    job.request = request;
    job.machine = &machines[request.set];
    job.folder = folder;
    job.has_failed = allocate_shared(sizeof *job.has_failed);
    LLVMInitializeAllTargetInfos();
    LLVMInitializeAllTargets();
    LLVMInitializeAllTargetMCs();
    LLVMInitializeAllAsmPrinters();
    LLVMInitializeAllAsmParsers();
    thneed_status status = compile(model);
    if (status != THNEED_OK && request.product != PRODUCT_PORT_SHAPES)
        report("%s", thneed_last_error());
    return status == THNEED_OK && !*job.has_failed;
}
