/* The two dispatch tables between which the shim sits. */
#pragma once

#include <CL/cl_icd.h>

#define EXPORT __attribute__((visibility("default")))

typedef void context_notify(const char *, const void *, size_t, void *);
typedef void context_callback(cl_context, void *);
typedef void memory_callback(cl_mem, void *);
typedef void program_callback(cl_program, void *);
typedef void event_callback(cl_event, cl_int, void *);
typedef void svm_free_callback(cl_command_queue, cl_uint, void **, void *);
typedef void native_function(void *);

/* What lies below: the next layer, the loader or the vendor's library. */
extern cl_icd_dispatch driver;

/* A function that the driver lacks stays absent. */
#define HOOK(name, function) (table->name = table->name ? (function) : NULL)

void hook_memory(cl_icd_dispatch *table);
void hook_programs(cl_icd_dispatch *table);
void hook_arguments(cl_icd_dispatch *table);
void hook_launches(cl_icd_dispatch *table);
void hook_transfers(cl_icd_dispatch *table);
void hook_maps(cl_icd_dispatch *table);
void hook_synchronization(cl_icd_dispatch *table);
void hook_refusals(cl_icd_dispatch *table);
void hook_extensions(cl_icd_dispatch *table);

/* Where the shim's own exports send a call: to the hooks, or past them if the layer will see it anyway. */
const cl_icd_dispatch *route(void);
