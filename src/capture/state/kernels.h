/* Kernels and their arguments. A launch's record holds them all, so kernel objects need no record of their
 * own. Some frameworks make a kernel and set all its arguments for each launch, so that has to be quick. */
#pragma once

#include "capture/state/handles.h"

struct kernel_argument {
    uint8_t kind;     /* enum record_argument_kind */
    bool is_unlooked; /* the word is a memory object's handle, which has yet to be looked up */
    uint32_t size;    /* of a scalar */
    /* A scalar's value if that fits, and else its hash; local memory's size; a sampler, as pack_sampler has
     * it */
    uint64_t word;
    /* Each may be left from an earlier value, unless the fields above call for it. */
    struct memory_object *object;
    uint8_t *bytes;
};

/* What the kernel objects of one function have in common. */
struct kernel_function {
    uint64_t program, name; /* an id and a blob */
    size_t argument_count;
    _Atomic uint64_t takes_memory; /* a flag for each of the first arguments that is known to */
};

struct kernel {
    _Atomic(cl_kernel) handle;
    size_t references;
    struct kernel_function *function; /* NULL until some kernel of it has been launched */
    struct kernel_argument *arguments;
    size_t room;
};

static inline struct bytes argument_value(const struct kernel_argument *scalar)
{
    return (struct bytes){scalar->size > sizeof scalar->word ? scalar->bytes : (const uint8_t *)&scalar->word,
                          scalar->size};
}

/* NULL unless it is one. */
static inline struct memory_object *argument_object(const struct kernel_argument *argument)
{
    return argument->kind == RECORDED_MEMORY ? argument->object : NULL;
}

/* Without the lock: OpenCL lets only one thread at a time set a kernel's arguments. False if this needs the
 * lock after all. */
bool kernel_set_quickly(cl_kernel handle, size_t index, struct bytes value);

/* Takes the lock itself. It may come after another thread has got the same handle. */
void kernel_release(cl_kernel handle);

/* These need the recorder's lock. */

/* The program is an id. Both give NULL if memory ran out, and the first also if there is none. */
struct kernel_function *function_find(uint64_t program, const char *name);
struct kernel_function *function_add(uint64_t program, const char *name, size_t argument_count);

/* For a handle that the driver has just given out. It may take over an old kernel's arguments. That is
 * harmless: it cannot launch before all of them are set. The function may be NULL. */
void kernel_add(cl_kernel handle, struct kernel_function *function);
/* With at least that many arguments, or NULL if memory ran out. */
struct kernel *kernel_get(cl_kernel handle, size_t argument_count);

/* Holds the value's object, and copies a scalar's bytes. */
void argument_set(struct kernel_argument *argument, struct kernel_argument value);
/* Lets go of what it holds. */
void argument_clear(struct kernel_argument *argument);
/* It borrows the bytes. */
struct kernel_argument scalar_argument(struct bytes value);
/* Before a launch. Refuses the recording if a handle names no object. */
void look_up_objects(struct kernel_argument *arguments, size_t count);
