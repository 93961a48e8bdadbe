/* Programs are recorded as they are built, when their options and headers are known. */
#pragma once

#include "capture/state/includes.h"
#include "graph/model.h"
#include "serialize/journal/journal.h"

#include <CL/cl.h>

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
