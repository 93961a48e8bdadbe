#include "capture/state/pointers.h"

#include "capture/hooks/extension.h"
#include "capture/hooks/halves.h"
#include "capture/hooks/hooks.h"
#include "capture/state/recording.h"

#include <string.h>

static const cl_mem_flags access_flags = CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;

static void *allocated(void *base, size_t size, cl_mem_flags flags, bool is_shared)
{
    if (base && recorder_enter()) {
        allocation_add(base, size, flags & access_flags, is_shared);
        recorder_leave();
    }
    return base;
}

static void forget(cl_uint count, void *const *bases)
{
    collect_completed(NULL);
    if (!bases || !recorder_enter())
        return;
    for (cl_uint i = 0; i < count; i++)
        allocation_remove(bases[i]);
    recorder_leave();
}

static struct touched touched_at(const void *address, size_t size)
{
    if (!recorder_enter())
        return (struct touched){0};
    struct place place = place_of(address);
    recorder_leave();
    return (struct touched){place.allocation, place.offset, size};
}

static cl_int pointer_set(cl_int code, cl_kernel handle, cl_uint index, const void *address)
{
    if (code != CL_SUCCESS || !recorder_enter())
        return code;
    struct memory_object *object = object_from(address);
    struct kernel *kernel = kernel_get(handle, (size_t)index + 1);
    if (address && !object)
        recorder_refuse(AVOID_POINTERS, "a kernel argument that points outside every SVM and USM allocation");
    else if (kernel)
        argument_set(&kernel->arguments[index],
                     (struct kernel_argument){object ? RECORDED_MEMORY : RECORDED_NULL, .object = object});
    recorder_leave();
    return code;
}

/* All else that a kernel can be told is about its speed. */
static bool lets_kernel_follow_pointers(cl_kernel_exec_info name, size_t size, const void *value)
{
    enum {
        SVM_POINTERS_ARM = 0x40B8,
        SYSTEM_SVM_ARM,
        INDIRECT_HOST_INTEL = 0x4200,
        INDIRECT_DEVICE_INTEL,
        INDIRECT_SHARED_INTEL,
        USM_POINTERS_INTEL,
        DEVICE_POINTERS_EXT = 0x5002
    };
    cl_bool is_on = CL_FALSE;
    if (value && size == sizeof is_on)
        memcpy(&is_on, value, size);
    switch (name) {
    case CL_KERNEL_EXEC_INFO_SVM_PTRS:
    case SVM_POINTERS_ARM:
    case USM_POINTERS_INTEL:
    case DEVICE_POINTERS_EXT:
        return size > 0;
    case CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM:
    case SYSTEM_SVM_ARM:
    case INDIRECT_HOST_INTEL:
    case INDIRECT_DEVICE_INTEL:
    case INDIRECT_SHARED_INTEL:
        return is_on;
    default:
        return false;
    }
}

static cl_int set_execution_info(cl_kernel kernel, cl_kernel_exec_info name, size_t size, const void *value)
{
    cl_int code = driver.clSetKernelExecInfo(kernel, name, size, value);
    if (code == CL_SUCCESS && lets_kernel_follow_pointers(name, size, value))
        recorder_refuse(AVOID_POINTERS,
                        "a kernel that follows pointers in SVM or USM, through clSetKernelExecInfo (%#x)",
                        name);
    return code;
}

static void *svm_allocate(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment)
{
    return allocated(driver.clSVMAlloc(context, flags, size, alignment), size, flags,
                     flags & CL_MEM_SVM_FINE_GRAIN_BUFFER);
}

static void svm_free(cl_context context, void *base)
{
    forget(1, &base);
    driver.clSVMFree(context, base);
}

/* A callback frees them itself, if at all. */
static cl_int svm_enqueue_free(cl_command_queue queue, cl_uint count, void **bases,
                               svm_free_callback *callback, void *data, WAITING)
{
    struct call call = CALL(COMMAND_MARKER, false);
    forget(callback ? 0 : count, bases);
    return call_end_ordering(&call,
                             driver.clEnqueueSVMFree(queue, count, bases, callback, data, FORWARD_WAITING));
}

static cl_int svm_set_argument(cl_kernel kernel, cl_uint index, const void *address)
{
    return pointer_set(driver.clSetKernelArgSVMPointer(kernel, index, address), kernel, index, address);
}

typedef cl_int copy_function(cl_command_queue, cl_bool, void *, const void *, size_t, WAITING);
typedef cl_int fill_function(cl_command_queue, void *, const void *, size_t, size_t, WAITING);

/* A write, a read or a copy, by which of its ends the device has. */
static cl_int copy(copy_function *function, cl_command_queue queue, cl_bool blocking, void *target,
                   const void *source, size_t size, WAITING)
{
    struct touched from = touched_at(source, size), to = touched_at(target, size);
    struct call call = CALL(!from.handle ? COMMAND_WRITE : to.handle ? COMMAND_COPY : COMMAND_READ, blocking);
    begin_transfer(&call, from, to);
    cl_int code = function(queue, blocking, target, source, size, FORWARD_WAITING);
    if (code == CL_SUCCESS && !from.handle && !to.handle)
        recorder_refuse(AVOID_POINTERS,
                        "a queued copy between two addresses outside every SVM and USM allocation");
    if (!transfer_succeeded(&call, code))
        return code;
    struct box source_box = linear_box(from.offset, size), target_box = linear_box(to.offset, size);
    if (from.handle && to.handle)
        end_copy(&call, from.handle, source_box, to.handle, target_box);
    else if (from.handle)
        end_transfer(&call, from.handle, source_box, source_box.extent,
                     (struct host_side){.pointer = target});
    else
        end_transfer(&call, to.handle, target_box, target_box.extent, (struct host_side){.pointer = source});
    return code;
}

static cl_int end_fill_at(struct call *call, cl_int code, struct touched filled, struct bytes pattern)
{
    if (call_succeeded(call, code))
        end_fill(call, filled.handle, linear_box(filled.offset, filled.size), pattern.data, pattern.size);
    return code;
}

static cl_int fill(fill_function *function, cl_command_queue queue, void *target, struct bytes pattern,
                   size_t size, WAITING)
{
    struct call call = CALL(COMMAND_FILL, false);
    struct touched filled = touched_at(target, size);
    begin_transfer(&call, filled, (struct touched){0});
    return end_fill_at(&call, function(queue, target, pattern.data, pattern.size, size, FORWARD_WAITING),
                       filled, pattern);
}

static cl_int svm_copy(cl_command_queue queue, cl_bool blocking, void *target, const void *source,
                       size_t size, WAITING)
{
    return copy(driver.clEnqueueSVMMemcpy, queue, blocking, target, source, size, wait_count, wait_list,
                event);
}

static cl_int svm_fill(cl_command_queue queue, void *target, const void *pattern, size_t pattern_size,
                       size_t size, WAITING)
{
    return fill(driver.clEnqueueSVMMemFill, queue, target, (struct bytes){pattern, pattern_size}, size,
                wait_count, wait_list, event);
}

static cl_int svm_map(cl_command_queue queue, cl_bool blocking, cl_map_flags flags, void *address,
                      size_t size, WAITING)
{
    struct call call = CALL(COMMAND_READ, blocking);
    struct touched mapped = touched_at(address, size);
    begin_map(&call, mapped.handle);
    cl_int code = driver.clEnqueueSVMMap(queue, blocking, flags, address, size, FORWARD_WAITING);
    if (call_succeeded(&call, code))
        end_map(&call, mapped, address, flags);
    return code;
}

static cl_int svm_unmap(cl_command_queue queue, void *address, WAITING)
{
    struct call call = CALL(COMMAND_MARKER, false);
    cl_mem handle = touched_at(address, 0).handle;
    struct closed_map closed = begin_unmap(&call, handle, address);
    return end_unmap(&call, handle, closed, driver.clEnqueueSVMUnmap(queue, address, FORWARD_WAITING));
}

static cl_int svm_migrate(cl_command_queue queue, cl_uint count, const void **addresses, const size_t *sizes,
                          cl_mem_migration_flags flags, WAITING)
{
    struct call call = CALL(COMMAND_MARKER, false);
    return call_end_ordering(
        &call, driver.clEnqueueSVMMigrateMem(queue, count, addresses, sizes, flags, FORWARD_WAITING));
}

void hook_pointers(cl_icd_dispatch *table)
{
    HOOK(clSVMAlloc, svm_allocate);
    HOOK(clSVMFree, svm_free);
    HOOK(clEnqueueSVMFree, svm_enqueue_free);
    HOOK(clSetKernelArgSVMPointer, svm_set_argument);
    HOOK(clSetKernelExecInfo, set_execution_info);
    HOOK(clEnqueueSVMMemcpy, svm_copy);
    HOOK(clEnqueueSVMMemFill, svm_fill);
    HOOK(clEnqueueSVMMap, svm_map);
    HOOK(clEnqueueSVMUnmap, svm_unmap);
    HOOK(clEnqueueSVMMigrateMem, svm_migrate);
}

/* Intel's unified shared memory */

#define ALLOCATION const cl_ulong *properties, size_t size, cl_uint alignment, cl_int *code

EXTENSION_HOOK(void *, usm_allocate_host, cl_context context, ALLOCATION)
{
    return allocated(real_usm_allocate_host(context, properties, size, alignment, code), size, 0, true);
}

EXTENSION_HOOK(void *, usm_allocate_shared, cl_context context, cl_device_id device, ALLOCATION)
{
    return allocated(real_usm_allocate_shared(context, device, properties, size, alignment, code), size, 0,
                     true);
}

EXTENSION_HOOK(void *, usm_allocate_device, cl_context context, cl_device_id device, ALLOCATION)
{
    return allocated(real_usm_allocate_device(context, device, properties, size, alignment, code), size, 0,
                     false);
}

EXTENSION_HOOK(cl_int, usm_free, cl_context context, void *base)
{
    forget(1, &base);
    return real_usm_free(context, base);
}

EXTENSION_HOOK(cl_int, usm_free_blocking, cl_context context, void *base)
{
    forget(1, &base);
    cl_int code = real_usm_free_blocking(context, base);
    collect_completed(NULL);
    return code;
}

EXTENSION_HOOK(cl_int, usm_set_argument, cl_kernel kernel, cl_uint index, const void *address)
{
    return pointer_set(real_usm_set_argument(kernel, index, address), kernel, index, address);
}

EXTENSION_HOOK(cl_int, usm_copy, cl_command_queue queue, cl_bool blocking, void *target, const void *source,
               size_t size, WAITING)
{
    return copy(real_usm_copy, queue, blocking, target, source, size, wait_count, wait_list, event);
}

EXTENSION_HOOK(cl_int, usm_fill, cl_command_queue queue, void *target, const void *pattern,
               size_t pattern_size, size_t size, WAITING)
{
    return fill(real_usm_fill, queue, target, (struct bytes){pattern, pattern_size}, size, wait_count,
                wait_list, event);
}

EXTENSION_HOOK(cl_int, usm_set, cl_command_queue queue, void *target, cl_int value, size_t size, WAITING)
{
    struct call call = CALL(COMMAND_FILL, false);
    struct touched filled = touched_at(target, size);
    begin_transfer(&call, filled, (struct touched){0});
    return end_fill_at(&call, real_usm_set(queue, target, value, size, FORWARD_WAITING), filled,
                       (struct bytes){&(uint8_t){(uint8_t)value}, 1});
}

EXTENSION_HOOK(cl_int, usm_migrate, cl_command_queue queue, const void *address, size_t size,
               cl_mem_migration_flags flags, WAITING)
{
    struct call call = CALL(COMMAND_MARKER, false);
    return call_end_ordering(&call, real_usm_migrate(queue, address, size, flags, FORWARD_WAITING));
}

EXTENSION_HOOK(cl_int, usm_advise, cl_command_queue queue, const void *address, size_t size, cl_uint advice,
               WAITING)
{
    struct call call = CALL(COMMAND_MARKER, false);
    return call_end_ordering(&call, real_usm_advise(queue, address, size, advice, FORWARD_WAITING));
}

const struct extension pointer_extensions[] = {EXTENSION(clHostMemAllocINTEL, usm_allocate_host),
                                               EXTENSION(clSharedMemAllocINTEL, usm_allocate_shared),
                                               EXTENSION(clDeviceMemAllocINTEL, usm_allocate_device),
                                               EXTENSION(clMemFreeINTEL, usm_free),
                                               EXTENSION(clMemBlockingFreeINTEL, usm_free_blocking),
                                               EXTENSION(clSetKernelArgMemPointerINTEL, usm_set_argument),
                                               EXTENSION(clEnqueueMemcpyINTEL, usm_copy),
                                               EXTENSION(clEnqueueMemFillINTEL, usm_fill),
                                               EXTENSION(clEnqueueMemsetINTEL, usm_set),
                                               EXTENSION(clEnqueueMigrateMemINTEL, usm_migrate),
                                               EXTENSION(clEnqueueMemAdviseINTEL, usm_advise),
                                               {0}};
