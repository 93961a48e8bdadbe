#include "capture/state/handles.h"
#include "capture/state/recording.h"

#include <stdlib.h>

enum { FEWEST_SLOTS = 512 };

static size_t home_of(const struct registry *registry, const void *handle)
{
    return mix(0, (uintptr_t)handle) >> 32 & (registry->capacity - 1);
}

/* The handle's slot, or the free one that it would take. */
static struct registered *find_slot(const struct registry *registry, const void *handle)
{
    size_t index = home_of(registry, handle);
    while (registry->slots[index].entry && registry->slots[index].handle != handle)
        index = (index + 1) & (registry->capacity - 1);
    return &registry->slots[index];
}

void *registry_find(const struct registry *registry, const void *handle)
{
    return registry->count ? find_slot(registry, handle)->entry : NULL;
}

static void keep_spare(struct registry *registry, void *entry)
{
    if (RECORDER_APPEND(registry->spares))
        LAST(registry->spares) = entry;
    registry->count--;
}

void registry_remove(struct registry *registry, const void *handle)
{
    struct registered *slots = registry->slots;
    size_t hole = (size_t)(find_slot(registry, handle) - slots), mask = registry->capacity - 1;
    keep_spare(registry, slots[hole].entry);
    /* A search ends at a free slot, so those that had to pass this one move up. */
    for (size_t next = (hole + 1) & mask; slots[next].entry; next = (next + 1) & mask)
        if (((next - home_of(registry, slots[next].handle)) & mask) >= ((next - hole) & mask)) {
            slots[hole] = slots[next];
            hole = next;
        }
    slots[hole].entry = NULL;
}

static bool make_room(struct registry *registry)
{
    for (size_t i = 0; registry->discard && i < registry->capacity; i++)
        while (registry->slots[i].entry && registry->discard(registry->slots[i].entry))
            registry_remove(registry, registry->slots[i].handle);
    if (4 * registry->count < registry->capacity)
        return true;
    struct registry grown = *registry;
    grown.capacity = max_size(FEWEST_SLOTS, 2 * registry->capacity);
    grown.slots = recorder_check(calloc(grown.capacity, sizeof *grown.slots));
    if (!grown.slots)
        return false;
    for (size_t i = 0; i < registry->capacity; i++)
        if (registry->slots[i].entry)
            *find_slot(&grown, registry->slots[i].handle) = registry->slots[i];
    free(registry->slots);
    *registry = grown;
    return true;
}

void *registry_get(struct registry *registry, const void *handle, size_t size)
{
    void *entry = registry_find(registry, handle);
    if (entry || (2 * registry->count >= registry->capacity && !make_room(registry)))
        return entry;
    entry = registry->spares.count ? registry->spares.items[--registry->spares.count]
                                   : RECORDER_NEW(uint8_t, size);
    *find_slot(registry, handle) = (struct registered){handle, entry};
    registry->count += entry != NULL;
    return entry;
}
