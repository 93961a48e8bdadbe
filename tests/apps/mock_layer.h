/* The extension functions of the mock layer, spelled out because older OpenCL headers lack some. */
#ifndef APPS_MOCK_LAYER_H
#define APPS_MOCK_LAYER_H

#include "opencl.h"

/* CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR */
enum { DMA_BUF_HANDLE = 0x2067 };
/* A launch of this many work-items is accepted, and then fails on the device. */
enum { DOOMED_ITEMS = 7 };

typedef void *(*HostAllocate)(cl_context, const cl_ulong *properties, size_t size, cl_uint alignment,
                              cl_int *);
typedef cl_int (*HostFree)(cl_context, void *pointer);
typedef cl_int (*SetPointer)(cl_kernel, cl_uint index, const void *pointer);
typedef cl_mem (*Import)(cl_context, cl_mem_flags, const cl_import_properties_arm *, void *memory,
                         size_t size, cl_int *);
/* No capture can know this one. The double shows whether a wrapper preserves floating-point registers. */
typedef cl_int (*Stamp)(cl_command_queue, cl_mem, size_t place, double value);

#endif
