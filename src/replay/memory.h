/* A model's allocations and views on a device. */
#pragma once

#include "replay/context.h"

struct storage {
    cl_mem object;
    void *mapping; /* the host memory behind it, if it is ours */
    size_t mapping_size;
    const index_list *rotation; /* NULL if the allocation keeps its memory */
    size_t rotation_place;
};

/* One object for each turn of the allocation's rotation. */
typedef LIST(cl_mem) view_objects;

struct memory {
    struct arena arena;
    const thneed_model *model;
    struct storage *storages; /* for each allocation, as they are in the first frame */
    view_objects *views;
    size_t frame; /* frames completed */
};

/* With the bytes that it has before the first frame. On failure, memory_destroy is still due. */
THNEED_CHECKED thneed_status memory_create(struct memory *memory, struct context *context,
                                           const thneed_model *model);
/* No command that uses it may still be running. */
void memory_destroy(struct memory *memory);

/* Both give the object for the present frame. */
cl_mem memory_allocation(const struct memory *memory, size_t allocation);

static inline cl_mem memory_view(const struct memory *memory, size_t view)
{
    const view_objects *objects = &memory->views[view];
    return objects->items[memory->frame % objects->count];
}

static inline bool memory_view_rotates(const struct memory *memory, size_t view)
{
    return memory->views[view].count > 1;
}
