#include "capture/hooks/imports.h"

#include "capture/hooks/call.h"
#include "capture/hooks/extension.h"
#include "capture/state/recording.h"

/* Spelled out, since headers of different ages lack some. */
enum {
    DEVICE_LIST_KHR = 0x2051,
    DMA_BUF_KHR = 0x2067,
    ION_QCOM = 0x40A8,
    DMA_BUF_QCOM = 0x411D,
    HOST_POINTER_QCOM = 1 << 29,
    IMPORT_TYPE_ARM = 0x40B2,
    IMPORT_HOST_ARM,
    IMPORT_DMA_BUF_ARM,
    IMPORT_PROTECTED_ARM,
};

static const cl_mem_flags standard_flags =
    CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR |
    CL_MEM_COPY_HOST_PTR | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS |
    CL_MEM_KERNEL_READ_AND_WRITE;

static struct origin dma_buf(cl_mem_flags flags, const void *pointer, int descriptor)
{
    return (struct origin){(flags & standard_flags) | CL_MEM_USE_HOST_PTR, pointer, true, descriptor};
}

static struct origin qualcomm_origin(cl_mem_flags flags, const void *host)
{
    const struct {
        cl_uint type, cache_policy;
        int descriptor;
        void *pointer;
    } *described = host;
    if (described->type == ION_QCOM || described->type == DMA_BUF_QCOM)
        return dma_buf(flags, described->pointer, described->descriptor);
    recorder_refuse(AVOID_IMPORT, "imported memory that is no plain dma-buf (Qualcomm's type %#x)",
                    described->type);
    return (struct origin){0};
}

struct origin origin_of(cl_mem handle, const cl_mem_properties *properties, cl_mem_flags flags,
                        const void *host)
{
    struct origin origin = {flags, .pointer = host};
    if (!handle)
        return origin;
    if (flags & HOST_POINTER_QCOM && host) {
        origin = qualcomm_origin(flags, host);
        flags &= ~(cl_mem_flags)HOST_POINTER_QCOM;
    }
    if (flags & ~standard_flags)
        recorder_refuse(AVOID_IMPORT, "a vendor's memory flags (%#llx)",
                        (unsigned long long)(flags & ~standard_flags));
    for (; properties && *properties; properties++) {
        if (*properties == DMA_BUF_KHR) {
            origin = dma_buf(flags, NULL, (int)*++properties);
        } else if (*properties == DEVICE_LIST_KHR) {
            while (*++properties)
                ;
        } else {
            recorder_refuse(AVOID_IMPORT, "imported memory that is no dma-buf (memory property %#llx)",
                            (unsigned long long)*properties);
            break;
        }
    }
    return origin;
}

EXTENSION_HOOK(cl_mem, import_arm, cl_context context, cl_mem_flags flags, const intptr_t *properties,
               void *memory, size_t size, cl_int *code)
{
    cl_mem buffer = real_import_arm(context, flags, properties, memory, size, code);
    intptr_t type = IMPORT_HOST_ARM;
    for (; buffer && properties && properties[0]; properties += 2)
        if (properties[0] == IMPORT_TYPE_ARM && type != IMPORT_PROTECTED_ARM)
            type = properties[1];
        else if (properties[0] == IMPORT_PROTECTED_ARM && properties[1])
            type = IMPORT_PROTECTED_ARM;
    if (type != IMPORT_HOST_ARM && type != IMPORT_DMA_BUF_ARM)
        recorder_refuse(AVOID_IMPORT,
                        "imported memory that is no plain dma-buf, through clImportMemoryARM (%#tx)", type);
    /* The size may stand for all of the dma-buf. */
    if (!buffer || !ASK(clGetMemObjectInfo, buffer, CL_MEM_SIZE, sizeof size, &size, NULL))
        return buffer;
    return buffer_created(buffer, size,
                          type == IMPORT_DMA_BUF_ARM
                              ? dma_buf(flags, NULL, *(int *)memory)
                              : (struct origin){flags | CL_MEM_USE_HOST_PTR, .pointer = memory});
}

EXTENSION_HOOK(cl_int, acquire, cl_command_queue queue, cl_uint count, const cl_mem *objects, WAITING)
{
    struct call call = CALL(COMMAND_MARKER, false);
    return call_end_ordering(&call, real_acquire(queue, count, objects, FORWARD_WAITING));
}

EXTENSION_HOOK(cl_int, give_back, cl_command_queue queue, cl_uint count, const cl_mem *objects, WAITING)
{
    struct call call = CALL(COMMAND_MARKER, false);
    return call_end_ordering(&call, real_give_back(queue, count, objects, FORWARD_WAITING));
}

const struct extension import_extensions[] = {EXTENSION(clImportMemoryARM, import_arm),
                                              EXTENSION(clEnqueueAcquireExternalMemObjectsKHR, acquire),
                                              EXTENSION(clEnqueueReleaseExternalMemObjectsKHR, give_back),
                                              {0}};
