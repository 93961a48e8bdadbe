/* The app's buffers, sub-buffers and images. All of this needs the recorder's lock. */
#pragma once

#include "graph/geometry.h"
#include "serialize/journal/journal.h"

#include <CL/cl.h>

/* What an object shares with those that were made over it. */
struct storage {
    struct host_view *views;
};

struct memory_object {
    uint64_t id;
    size_t references; /* the app's, and one for each living object that was made over this one */
    struct memory_object *parent;
    struct storage *storage;
    struct span span; /* in the storage */
    struct image_layout image;
};

struct new_object {
    cl_mem handle, parent;
    cl_mem_flags flags;
    size_t offset, size;
    struct image_layout image;
};

/* Records it. NULL if that ended the recording. */
struct memory_object *object_add(const struct new_object *made);
/* NULL unless the app holds the handle, or an object that keeps it alive. */
struct memory_object *object_find(cl_mem handle);
void object_retain(cl_mem handle);
/* True if that was the last reference. The caller then releases the parent. */
bool object_release(struct memory_object *object);
struct record_region object_region(const struct memory_object *object, struct box box);
