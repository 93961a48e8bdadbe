#include "capture/hooks/extension.h"
#include "capture/hooks/hooks.h"
#include "capture/state/recording.h"
#include "graph/hints.h"

/* A model has one context and one queue, so the last hint of each kind counts. */
static void note_hint(uint64_t property, uint64_t value)
{
    static struct hints recorded;
    for (size_t i = 0; i < HINT_COUNT; i++) {
        if (hint_kinds[i].property != property || !recorder_enter())
            continue;
        if (recorded.values[i] != value)
            RECORD(RECORD_HINT, (struct record_hint){i, value});
        recorded.values[i] = (uint32_t)value;
        recorder_leave();
    }
}

static cl_context context_created(cl_context context, const cl_context_properties *properties)
{
    for (; context && properties && properties[0]; properties += 2)
        note_hint((uint64_t)properties[0], (uint64_t)properties[1]);
    return context;
}

static cl_context create_context(const cl_context_properties *properties, cl_uint count,
                                 const cl_device_id *devices, context_notify *notify, void *data,
                                 cl_int *code)
{
    return context_created(driver.clCreateContext(properties, count, devices, notify, data, code),
                           properties);
}

static cl_context create_context_from_type(const cl_context_properties *properties, cl_device_type type,
                                           context_notify *notify, void *data, cl_int *code)
{
    return context_created(driver.clCreateContextFromType(properties, type, notify, data, code), properties);
}

static cl_command_queue queue_created(cl_command_queue queue, const cl_queue_properties *properties)
{
    for (; queue && properties && properties[0]; properties += 2) {
        if (properties[0] == CL_QUEUE_PROPERTIES && properties[1] & CL_QUEUE_ON_DEVICE)
            recorder_refuse(AVOID_FEATURE,
                            "device-side enqueue, through a queue made with CL_QUEUE_ON_DEVICE");
        note_hint(properties[0], properties[1]);
    }
    return queue;
}

static cl_command_queue create_queue(cl_context context, cl_device_id device,
                                     const cl_queue_properties *properties, cl_int *code)
{
    return queue_created(driver.clCreateCommandQueueWithProperties(context, device, properties, code),
                         properties);
}

EXTENSION_HOOK(cl_command_queue, create_queue_khr, cl_context context, cl_device_id device,
               const cl_queue_properties *properties, cl_int *code)
{
    return queue_created(real_create_queue_khr(context, device, properties, code), properties);
}

EXTENSION_HOOK(cl_int, set_performance_hint, cl_context context, cl_uint hint)
{
    cl_int code = real_set_performance_hint(context, hint);
    if (code == CL_SUCCESS)
        note_hint(CONTEXT_PERF_HINT_QCOM, hint);
    return code;
}

const struct extension queue_extensions[] = {
    EXTENSION(clCreateCommandQueueWithPropertiesKHR, create_queue_khr),
    EXTENSION(clSetPerfHintQCOM, set_performance_hint),
    {0}};

void hook_queues(cl_icd_dispatch *table)
{
    HOOK(clCreateContext, create_context);
    HOOK(clCreateContextFromType, create_context_from_type);
    HOOK(clCreateCommandQueueWithProperties, create_queue);
}
