/* What the shim knows of memory objects. Everything here needs the recorder's lock. */
#pragma once

#include "capture/host_memory.h"
#include "capture/recorder.h"

/* Device memory that the host can reach without a call: a host pointer, or an open map. */
struct window {
    struct window *next;
    struct record_region region;
    struct span span; /* in the root object */
    struct host_memory host;
    cl_map_flags map_flags; /* 0 for a host pointer */
    bool open;              /* a map is open once it has completed */
    size_t users;           /* commands in flight */
    bool owes_look;         /* one of them has completed */
    uint64_t blob;          /* what it held when the shim last looked */
};

struct root_object {
    struct window *windows;
};

struct memory_object {
    uint64_t id;
    size_t references; /* the app's, and one for each living object that was made over this one */
    struct memory_object *parent;
    struct root_object *root;
    struct span span;
    struct image_layout image;
};

/* NULL unless the app holds the handle, or an object that keeps it alive. */
struct memory_object *memory_find(cl_mem handle);
struct record_region memory_region(const struct memory_object *object, struct box box);
/* NULL if memory ran out. */
struct window *memory_add_window(const struct memory_object *object, struct box box, struct host_memory host);
