/* The compiler's contraction path, written back as OpenCL C. Its tiles are for a CPU's registers. */
#include "analysis/workshop.h"
#include "optimize/passes/passes.h"
#include "replay/cpu/backend.h"

#include <unistd.h>

/* A model with less memory has too little arithmetic to be worth the compiler's time. */
enum { LEAST_BYTES = 256 << 10 };

/* Leaves the model NULL if there is nothing to gain. It is never freed, since the result has its bytes. */
static thneed_status ask_for_tiles(const struct optimizer *optimizer, const thneed_model *model,
                                   thneed_model **tiled)
{
    struct code_request request = {cpu_has(SET_AVX512) ? SET_AVX512
                                   : cpu_has(SET_AVX2) ? SET_AVX2
                                                       : SET_NEON,
                                   .may_round_otherwise = optimizer->tolerance > 0,
                                   .product = PRODUCT_TILED_MODEL};
    struct workshop workshop = {0};
    thneed_status status = workshop_open(optimizer->arena, model, &workshop);
    status = status == THNEED_OK ? workshop_ask(&workshop, request) : status;
    if (status == THNEED_OK && access(workshop_path(&workshop, TILED_FILE), F_OK) == 0)
        status = thneed_model_load(workshop_path(&workshop, TILED_FILE), tiled);
    workshop_close(&workshop);
    return status;
}

size_t tile_launches(const struct optimizer *optimizer, struct analyzed_model *analyzed)
{
    size_t size = 0, changes = 0;
    EACH (allocation, analyzed->model.allocations)
        size += allocation->size;
    if (!optimizer->testbed->device.is_cpu || size < LEAST_BYTES ||
        front_end_problem(optimizer->arena, &optimizer->kernels->front_end))
        return 0;
    struct table known = {0};
    EACH (program, analyzed->model.programs)
        table_set(&known, optimizer->arena, program_identity(program), 0);
    thneed_model *tiled = NULL;
    struct testbed testbed;
    struct analyzed_model next;
    if (ask_for_tiles(optimizer, &analyzed->model, &tiled) != THNEED_OK ||
        (tiled && (testbed_take_binaries(optimizer->arena, optimizer->testbed, tiled) != THNEED_OK ||
                   first_run(optimizer->arena, optimizer->testbed->device.choice, tiled, &testbed, &next) !=
                       THNEED_OK))) {
        explain(optimizer->reporter, "%s", thneed_last_error());
        return 0;
    }
    if (!tiled)
        return 0;
    *analyzed = next;
    ENUMERATE (index, command, analyzed->model.commands)
        changes += analyzed->effects.items[index].is_final =
            command->operation == OP_LAUNCH &&
            table_get(&known, program_identity(&analyzed->model.programs.items[command->launch.program])) ==
                NONE;
    return changes;
}
