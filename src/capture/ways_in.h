/* How the shim gets between an app and its driver. */
#pragma once

#include <CL/cl_icd.h>
#include <stdbool.h>

/* The way in as a layer of the ICD loader, which sees every app, however that finds OpenCL.
 * Whether a loader has taken the shim as one of its layers. */
bool layer_is_active(void);

/* The real OpenCL library, which the shim's exports stand in front of.
 * Fills the table with the library's functions. Says why on stderr, if there is none that the shim can record
 * with. */
bool library_load(cl_icd_dispatch *table);

struct library {
    void *handle;
    void *(*find)(const char *name); /* takes the place of dlsym, unless it is NULL */
};

void *library_find(struct library library, const char *name);
/* Whether a library that the app has opened is the real one. It may become that now. */
bool library_is_ours(struct library opened, bool may_take);

/* The shim's export of that name, or NULL. */
void *export_find(const char *name);

/* The C library's, whose place the shim's own takes. */
typedef void *symbol_finder(void *handle, const char *name);
symbol_finder *real_dlsym(void);
