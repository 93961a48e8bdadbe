/* Memory that kernels and commands reach by address: SVM, and Intel's USM. Each allocation is a buffer to the
 * recording, and an address inside one a sub-buffer. All of this needs the recorder's lock. */
#pragma once

#include "capture/state/handles.h"

/* Shared memory is the host's to touch at any time, and other memory only while it is mapped. */
void allocation_add(const void *base, size_t size, cl_mem_flags flags, bool is_shared);
/* Before its memory goes. Takes any address. */
void allocation_remove(const void *base);

struct place {
    cl_mem allocation; /* a handle that only the shim knows; NULL if the address lies in none */
    size_t offset;
};

struct place place_of(const void *address);
/* From the address to the end of its allocation. NULL if it lies in none. */
struct memory_object *object_from(const void *address);
