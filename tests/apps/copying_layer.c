/*
 * A loader layer for a device with memory of its own. A buffer's map is a copy that vanishes with the unmap,
 * and a host pointer is only cached. Statuses lag too: a blocking write returns before its command is
 * complete, and an event is complete only after its callback.
 */
#include "opencl.h"

#include "layer_entry.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

#define WAITING cl_uint waits, const cl_event *wait_list, cl_event *event

static const cl_icd_dispatch *next;
static cl_icd_dispatch dispatch;

/* A map, or with no flags a host pointer. */
typedef struct Area {
    struct Area *next;
    cl_mem memory;
    cl_map_flags flags;
    char *bytes;
    size_t offset, size;
    int is_copy;
} Area;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Area *areas;

static void add_area(Area area)
{
    pthread_mutex_lock(&lock);
    area.next = areas;
    *(areas = malloc(sizeof area)) = area;
    pthread_mutex_unlock(&lock);
}

enum Wanted { HOST_POINTER, MAP_TO_END, ANY_TO_END };

static Area *find_area(cl_mem memory, enum Wanted wanted, const void *bytes)
{
    pthread_mutex_lock(&lock);
    Area **link = &areas, *area;
    while ((area = *link) && (area->memory != memory || (wanted == HOST_POINTER && area->flags) ||
                              (wanted == MAP_TO_END && (!area->flags || area->bytes != bytes))))
        link = &area->next;
    if (area && wanted != HOST_POINTER)
        *link = area->next;
    pthread_mutex_unlock(&lock);
    return area;
}

/* The pages stay reserved, so that a late look at them always crashes. */
static void CL_CALLBACK end_area(cl_event event, cl_int status, void *data)
{
    Area *area = data;
    (void)event;
    (void)status;
    if (area->is_copy)
        mprotect(area->bytes, area->size, PROT_NONE);
    free(area);
}

static cl_int release_memory(cl_mem memory)
{
    for (Area *area; (area = find_area(memory, ANY_TO_END, NULL));)
        end_area(NULL, 0, area);
    return next->clReleaseMemObject(memory);
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *status)
{
    cl_mem_flags swapped = flags & CL_MEM_USE_HOST_PTR ? CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR : 0;
    cl_mem memory = next->clCreateBuffer(context, flags ^ swapped, size, host, status);
    if (memory && swapped)
        add_area((Area){.memory = memory, .bytes = host, .size = size});
    return memory;
}

static void *map(cl_command_queue queue, cl_mem memory, cl_bool blocking, cl_map_flags flags, size_t offset,
                 size_t size, WAITING, cl_int *status)
{
    const Area *host = find_area(memory, HOST_POINTER, NULL);
    char *bytes = host ? host->bytes + offset
                       : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *status =
        next->clEnqueueReadBuffer(queue, memory, blocking, offset, size, bytes, waits, wait_list, event);
    if (*status != CL_SUCCESS)
        return NULL;
    add_area((Area){NULL, memory, flags, bytes, offset, size, !host});
    return bytes;
}

static cl_int unmap(cl_command_queue queue, cl_mem memory, void *bytes, WAITING)
{
    if (waits && !wait_list)
        return CL_INVALID_EVENT_WAIT_LIST;
    Area *area = find_area(memory, MAP_TO_END, bytes);
    cl_event done;
    cl_int status = area->flags == CL_MAP_READ
                        ? next->clEnqueueMarkerWithWaitList(queue, waits, wait_list, &done)
                        : next->clEnqueueWriteBuffer(queue, memory, CL_FALSE, area->offset, area->size, bytes,
                                                     waits, wait_list, &done);
    next->clSetEventCallback(done, CL_COMPLETE, end_area, area);
    if (event)
        *event = done;
    else
        next->clReleaseEvent(done);
    return status;
}

static cl_int migrate(cl_command_queue queue, cl_uint count, const cl_mem *objects,
                      cl_mem_migration_flags flags, WAITING)
{
    const Area *host = count == 1 && objects ? find_area(*objects, HOST_POINTER, NULL) : NULL;
    if (!host)
        return next->clEnqueueMigrateMemObjects(queue, count, objects, flags, waits, wait_list, event);
    if (flags & CL_MIGRATE_MEM_OBJECT_HOST)
        return next->clEnqueueReadBuffer(queue, *objects, CL_FALSE, 0, host->size, host->bytes, waits,
                                         wait_list, event);
    return next->clEnqueueWriteBuffer(queue, *objects, CL_FALSE, 0, host->size, host->bytes, waits, wait_list,
                                      event);
}

static _Thread_local cl_event lagging;

static cl_int write_buffer(cl_command_queue queue, cl_mem memory, cl_bool blocking, size_t offset,
                           size_t size, const void *bytes, WAITING)
{
    cl_int status =
        next->clEnqueueWriteBuffer(queue, memory, blocking, offset, size, bytes, waits, wait_list, event);
    lagging = status == CL_SUCCESS && blocking && event ? *event : NULL;
    return status;
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                     const size_t *global, const size_t *local, WAITING)
{
    lagging = NULL;
    return next->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, waits, wait_list,
                                        event);
}

typedef struct {
    void(CL_CALLBACK *function)(cl_event, cl_int, void *);
    void *data;
} Callback;

static void CL_CALLBACK call_back(cl_event event, cl_int status, void *data)
{
    Callback callback = *(Callback *)data;
    free(data);
    lagging = event;
    callback.function(event, status, callback.data);
    lagging = NULL;
}

static cl_int set_callback(cl_event event, cl_int status,
                           void(CL_CALLBACK *function)(cl_event, cl_int, void *), void *data)
{
    Callback *callback = malloc(sizeof *callback);
    *callback = (Callback){function, data};
    return next->clSetEventCallback(event, status, call_back, callback);
}

static cl_int get_event_info(cl_event event, cl_event_info name, size_t size, void *value, size_t *size_out)
{
    cl_int status = next->clGetEventInfo(event, name, size, value, size_out);
    if (status == CL_SUCCESS && event == lagging && name == CL_EVENT_COMMAND_EXECUTION_STATUS)
        *(cl_int *)value = CL_RUNNING;
    return status;
}

EXPORTED cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch *target, cl_uint *entries_out,
                            const cl_icd_dispatch **dispatch_out)
{
    next = target;
    *entries_out = copy_dispatch(&dispatch, target, entries);
    *dispatch_out = &dispatch;
    dispatch.clCreateBuffer = create_buffer;
    dispatch.clReleaseMemObject = release_memory;
    dispatch.clEnqueueMapBuffer = map;
    dispatch.clEnqueueUnmapMemObject = unmap;
    dispatch.clEnqueueMigrateMemObjects = migrate;
    dispatch.clEnqueueWriteBuffer = write_buffer;
    dispatch.clEnqueueNDRangeKernel = launch;
    dispatch.clSetEventCallback = set_callback;
    dispatch.clGetEventInfo = get_event_info;
    return CL_SUCCESS;
}
