/* The extensions of phones' and Intel's drivers, as the embedded layer offers them. */
#ifndef APPS_EMBEDDED_LAYER_H
#define APPS_EMBEDDED_LAYER_H

#include "opencl.h"

enum {
    DEVICE_HANDLE_LIST = 0x2051,
    OPAQUE_HANDLE = 0x2060,
    DMA_BUF_HANDLE = 0x2067,
    PERFORMANCE_HINT = 0x40C2,
    PERFORMANCE_HIGH,
    PERFORMANCE_LOW = 0x40C5,
    BATCH_SIZE_HINT = 0x41E6,
    RECORDABLE_QUEUE = 1 << 30,
};

typedef struct {
    cl_uint launch, index;
    size_t size;
    const void *value;
} NewArgument;

typedef struct {
    cl_uint launch;
    const size_t *size;
} NewSize;

#define EVENTS cl_uint waits, const cl_event *wait_list, cl_event *event

typedef void *HostAllocate(cl_context, const cl_ulong *, size_t size, cl_uint alignment, cl_int *);
typedef void *DeviceAllocate(cl_context, cl_device_id, const cl_ulong *, size_t size, cl_uint alignment,
                             cl_int *);
typedef cl_int FreeMemory(cl_context, void *);
typedef cl_int SetPointer(cl_kernel, cl_uint index, const void *);
typedef cl_int CopyMemory(cl_command_queue, cl_bool blocking, void *to, const void *from, size_t, EVENTS);
typedef cl_int FillMemory(cl_command_queue, void *, const void *pattern, size_t pattern_size, size_t, EVENTS);
typedef cl_mem Import(cl_context, cl_mem_flags, const cl_import_properties_arm *, void *memory, size_t,
                      cl_int *);
typedef cl_int HandOver(cl_command_queue, cl_uint count, const cl_mem *, EVENTS);
typedef cl_int SetHint(cl_context, cl_uint);
typedef void *NewRecording(cl_command_queue, cl_int *);
typedef cl_int OnRecording(void *);
typedef cl_int EnqueueRecording(cl_command_queue, void *, size_t, const NewArgument *, size_t,
                                const void *offsets, size_t, const NewSize *globals, size_t,
                                const NewSize *locals, EVENTS);

#endif
