#include "capture/state/handles.h"
#include "capture/state/recording.h"

void *registry_find(const struct registry *registry, const void *handle)
{
    size_t index = table_get(&registry->indexes, (uintptr_t)handle);
    return index == NONE ? NULL : registry->entries.items[index];
}

void *registry_get(struct registry *registry, const void *handle, size_t size)
{
    void *entry = registry_find(registry, handle);
    if (entry)
        return entry;
    void **slot = RECORDER_APPEND(registry->entries);
    if (!slot ||
        !table_set(&registry->indexes, &journal.arena, (uintptr_t)handle, registry->entries.count - 1))
        return recorder_check(NULL);
    return *slot = RECORDER_NEW(uint8_t, size);
}
