#include "optimize/optimizer.h"
#define NOTHING(name)                                                                                        \
    size_t name(struct optimizer *optimizer, struct version *version)                                        \
    {                                                                                                        \
        (void)optimizer;                                                                                     \
        (void)version;                                                                                       \
        return 0;                                                                                            \
    }
NOTHING(drop_dead_commands)
NOTHING(fold_constants)
NOTHING(plan_memory)
NOTHING(choose_way_to_submit)
void mark_constants(struct arena *arena, struct version *version)
{
    (void)arena;
    (void)version;
}
size_t peak_live_bytes(struct arena *arena, const struct version *version)
{
    (void)arena;
    (void)version;
    return 0;
}
