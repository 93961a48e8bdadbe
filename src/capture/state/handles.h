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
    struct registered {
        const void *handle;
        void *entry; /* NULL in a free slot */
    } * slots;
    size_t count, capacity;
    LIST(void *) spares;
};

void *registry_find(const struct registry *registry, const void *handle);
/* The handle's entry. A new one is zeroed, or as its last user left it. NULL if memory ran out. */
void *registry_get(struct registry *registry, const void *handle, size_t size);
/* The handle must have an entry, whose memory stays valid. */
void registry_remove(struct registry *registry, const void *handle);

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

#define UNKNOWN_OBJECT "a memory object that it had released, or that no recorded call made"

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

/* From 1, in the order of their first commands. */
uint64_t thread_number(void);
/* Fills in the calling thread, the queue and its device. Asks the driver, and takes the lock itself. */
void describe_queue(cl_command_queue queue, struct record_command *record);
/* Before a queue may go, and after one has changed. Needs no lock. */
void forget_queues(void);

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
