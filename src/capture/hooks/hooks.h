/* The interceptors. Each file puts its own into the dispatch table. */
#pragma once

#include "capture/hooks/dispatch.h"

#include <CL/cl_icd.h>

/* Takes the table below as the driver, and gives the one that records calls on their way to it. */
const cl_icd_dispatch *hooks_install(const cl_icd_dispatch *below, size_t entry_count);

/* Kernels' arguments, and samplers. */
void hook_arguments(cl_icd_dispatch *table);

/* The looking up of functions. */
void hook_extensions(cl_icd_dispatch *table);

/* Kernel launches. */
void hook_launches(cl_icd_dispatch *table);

/* A map is recorded as a read when it completes, and its unmap as a write. The distiller tells from the bytes
 * which of the two the app meant. */
void hook_maps(cl_icd_dispatch *table);

/* The making, retaining and releasing of buffers, sub-buffers and images. */
void hook_memory(cl_icd_dispatch *table);

/* Markers, barriers, migrations and user events. */
void hook_ordering(cl_icd_dispatch *table);

/* Shared virtual memory. */
void hook_pointers(cl_icd_dispatch *table);
/* The making of contexts and queues. */
void hook_queues(cl_icd_dispatch *table);
/* The making, building and linking of programs. */
void hook_programs(cl_icd_dispatch *table);

/* Calls whose effect a model cannot hold. They work for the app as ever, and end the recording if they
 * succeed. */
void hook_refusals(cl_icd_dispatch *table);

/* Reads, writes, copies and fills. */
void hook_transfers(cl_icd_dispatch *table);

/* Every way in which an app learns that a command is done. */
void hook_waits(cl_icd_dispatch *table);
