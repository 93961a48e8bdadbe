#include "base/table.h"
#include "tools/inspect/inspect.h"

static size_t find_kernel(struct arena *arena, struct outline *outline, struct table *places,
                          const char *name)
{
    uint64_t key = hash_bytes(0, bytes_of_text(name));
    if (table_get(places, key) == NONE) {
        table_set(places, arena, key, outline->kernels.count);
        APPEND(arena, outline->kernels)->name = name;
    }
    return table_get(places, key);
}

struct outline outline_model(struct arena *arena, const thneed_model *model)
{
    struct outline outline = {.program_launches = NEW(arena, size_t, model->programs.count),
                              .launch_numbers = model_number_launches(arena, model),
                              .rotation_of = NEW(arena, size_t, model->allocations.count),
                              .binary_counts = NEW(arena, size_t, model->targets.count),
                              .binary_sizes = NEW(arena, size_t, model->targets.count),
                              .kernel_of = NEW(arena, size_t, model->commands.count)};
    struct table places = {0};
    ENUMERATE (index, command, model->commands) {
        bool counts = command->phase == 0 || command->phase == model->phase_count;
        outline.counts[command->operation] += counts;
        outline.kernel_of[index] = NONE;
        if (command->operation != OP_LAUNCH)
            continue;
        outline.kernel_of[index] = find_kernel(arena, &outline, &places, command->launch.kernel);
        outline.kernels.items[outline.kernel_of[index]].launches += counts;
        outline.program_launches[command->launch.program] += counts;
    }
    for (size_t i = 0; i < model->allocations.count; i++)
        outline.rotation_of[i] = NONE;
    EACH (rotation, model->rotations)
        EACH (member, *rotation)
            outline.rotation_of[*member] = INDEX_IN(model->rotations, rotation);
    EACH (program, model->programs)
        EACH (binary, program->binaries) {
            outline.binary_counts[binary->target]++;
            outline.binary_sizes[binary->target] += binary->code.size;
        }
    return outline;
}

bool program_offers_binary(const thneed_model *model, const struct program *program, size_t target)
{
    EACH (binary, program->binaries)
        if (binary->target == target || target_is_unknown(&model->targets.items[binary->target]))
            return true;
    return false;
}
