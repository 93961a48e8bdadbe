#include "capture/state/handles.h"
#include "capture/state/recording.h"

enum { FEWEST_BETWEEN_SWEEPS = 256 };

void *registry_find(const struct registry *registry, const void *handle)
{
    size_t index = table_get(&registry->indexes, (uintptr_t)handle);
    return index == NONE ? NULL : registry->entries.items[index].entry;
}

static bool add(struct registry *registry, struct registered added)
{
    struct registered *slot = APPEND(&registry->arena, registry->entries);
    if (slot)
        *slot = added;
    return slot && table_set(&registry->indexes, &registry->arena, (uintptr_t)added.handle,
                             registry->entries.count - 1);
}

static bool sweep(struct registry *registry)
{
    struct registry old = *registry;
    *registry = (struct registry){.discard = old.discard, .spares = old.spares};
    bool is_whole = true;
    EACH (known, old.entries)
        if (!old.discard(known->entry))
            is_whole &= add(registry, *known);
        else if (RECORDER_APPEND(registry->spares))
            LAST(registry->spares) = known->entry;
    arena_free(&old.arena);
    registry->next_sweep = 2 * registry->entries.count + FEWEST_BETWEEN_SWEEPS;
    return is_whole;
}

void *registry_get(struct registry *registry, const void *handle, size_t size)
{
    void *entry = registry_find(registry, handle);
    if (entry)
        return entry;
    if (registry->discard && registry->entries.count >= registry->next_sweep && !sweep(registry))
        return recorder_check(NULL);
    entry = registry->spares.count ? registry->spares.items[--registry->spares.count]
                                   : NEW(&journal.arena, uint8_t, size);
    if (entry && add(registry, (struct registered){handle, entry}))
        return entry;
    return recorder_check(NULL);
}
