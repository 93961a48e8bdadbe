/* What the shim keeps about one kind of handle, under the recorder's lock. Drivers reuse addresses, so a new
 * object takes over the entry. */
#pragma once

#include "base/table.h"

struct registry {
    struct table indexes;
    LIST(void *) entries;
};

void *registry_find(const struct registry *registry, const void *handle);
/* The handle's entry, zeroed if it is new. NULL if memory ran out. */
void *registry_get(struct registry *registry, const void *handle, size_t size);
