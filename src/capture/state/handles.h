/* What the shim knows of the app's objects. */
#pragma once

#include "capture/state/held.h"
#include "graph/model.h"

#include <CL/cl.h>

/* What the shim keeps about one kind of handle, under the recorder's lock. Drivers reuse addresses, so a new
 * object takes over the entry. They need not, so entries that are of no more use are swept out now and then.
 */
struct registry {
    bool (*discard)(void *entry); /* makes a useless entry as good as new, and says so; may be NULL */
    struct arena arena;
    struct table indexes;
    LIST(struct registered {
        const void *handle;
        void *entry;
    })
    entries;
    LIST(void *) spares;
    size_t next_sweep;
};

void *registry_find(const struct registry *registry, const void *handle);
/* The handle's entry, zeroed or as discard left it if it is new. NULL if memory ran out. */
void *registry_get(struct registry *registry, const void *handle, size_t size);

/* The app's buffers, sub-buffers and images. All of this needs the recorder's lock. */

struct memory_object {
    uint64_t serial;
    struct record_memory record;
    struct declaration declaration;
    size_t references; /* the app's, and one for each living object that was made over this one */
    size_t holders;    /* of this struct, which is freed after the last */
    struct memory_object *parent, *root;
    struct span span; /* in the root */
    struct image_layout image;
    uint64_t format; /* a hash of that */
    /* Only in a root */
    struct host_view *views;
    enum {
        CHANGES_MAY_MATTER,
        CHANGES_DO_NOT_MATTER,
        CHANGES_MATTER
    } changes_matter; /* the host's, to the claim */
};

struct object_box {
    struct memory_object *object;
    struct box box;
};

/* Those that the app holds. */
extern uint64_t living_objects;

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
/* The one that last had the handle, even if the app has released it. */
struct memory_object *object_last_at(cl_mem handle);
/* Both take NULL. */
struct memory_object *object_hold(struct memory_object *object);
void object_let_go(struct memory_object *object);
/* For a record that names it. It gets a record of its own first, if that was dropped. */
uint64_t object_id(struct memory_object *object);

/* Kernels' arguments. A launch's record holds them all, so kernel objects need no record of their own. */
struct kernel_argument {
    struct record_argument record; /* without an object's id or a scalar's blob */
    struct memory_object *object;
    uint64_t shape; /* a hash of all but the object or the value */
    /* A scalar's word is its value if that fits, and else the hash of the bytes. */
    uint64_t word;
    size_t size;
    uint8_t *bytes;
};

struct kernel {
    struct kernel_argument *arguments;
    size_t room;
    size_t retains; /* beyond the app's first reference */
    bool is_released;
    /* From its first launch on */
    struct kernel_identity {
        uint64_t program, name; /* an id and a blob */
        cl_uint argument_count;
    } identity;
};

static inline struct bytes argument_value(const struct kernel_argument *scalar)
{
    return (struct bytes){scalar->bytes ? scalar->bytes : (const uint8_t *)&scalar->word, scalar->size};
}

/* The object may be NULL, and the value is a scalar's. Needs the recorder's lock. */
void argument_set(struct kernel_argument *argument, struct record_argument record,
                  struct memory_object *object, struct bytes value);

/* These need the recorder's lock. */

/* With at least that many arguments, or NULL if memory ran out. A new kernel may take over an old one's
 * arguments. That is harmless: it cannot launch before all of them are set. */
struct kernel *kernel_get(cl_kernel handle, size_t argument_count);
void kernel_retain(cl_kernel handle);
/* Before the driver's release, after which another thread may get the same handle. */
void kernel_release(cl_kernel handle);
void kernel_undo_release(cl_kernel handle);

/* Without the lock, for speed: OpenCL lets only one thread at a time set a kernel's arguments. False if this
 * needs the lock after all. */
bool kernel_set_small_scalar(cl_kernel handle, size_t index, struct bytes value);

/* From 1, in the order of their first commands. */
uint64_t thread_number(void);
/* Fills in the calling thread, the queue and its device. Asks the driver, and takes the lock itself. */
void describe_queue(cl_command_queue queue, struct record_command *record);

/* Makes a source stand alone, by putting each header in the place of its #include. That happens as the app
 * builds, since it may delete the headers right after. */

/* As given to clCompileProgram. */
struct given_header {
    const char *name, *text;
};

struct whole_source {
    const char *text;
    const char *options; /* without -I, unless files are still needed */
    bool needs_files;    /* through a macro in an #include, __has_include or -include */
};

/* An #include whose file is not found stays as it is: if the build succeeds, it was not needed.
 * Gives an errno value, or 0. */
int inline_includes(struct arena *arena, const char *source, const char *options,
                    const struct given_header *headers, size_t header_count, struct whole_source *whole);

/* Programs are recorded as they are built, when their options and headers are known. */
struct known_program {
    enum unit_kind kind;
    uint64_t code; /* a blob, but for source, which the driver keeps for us */
    uint64_t id;   /* the record of its latest build, or 0 */
    enum program_step step;
    uint64_t devices, options; /* of that build: a hash, or 0 for all, and a blob */
    bool reloaded;             /* from a binary that the app took out of the recorded program id */
};

/* The code is empty for source and for built-in kernels. Gives the handle, which may be NULL. */
cl_program program_created(cl_program handle, enum unit_kind kind, struct bytes code);

/* With the recorder's lock held: */

void program_add_linked(cl_program handle, uint64_t id);
struct known_program *program_find(cl_program handle);
uint64_t program_id(cl_program handle);
/* Only a program that is source has the source's text. */
void record_build(struct known_program *program, enum program_step step, uint64_t devices,
                  struct whole_source source);
/* Gives the id of the program that the link will make. */
uint64_t record_link(const char *options, size_t count, const cl_program *parts);
/* A framework that builds, takes the binary out and loads it again has still shown us the source. */
void program_note_binary(cl_program handle, struct bytes binary);
