#include "capture/state/handles.h"
#include "capture/state/recording.h"

static struct registry device_ids;
static uint64_t device_count;

static uint64_t known_device(cl_device_id device)
{
    if (!recorder_enter())
        return 0;
    const uint64_t *entry = registry_find(&device_ids, device);
    uint64_t id = entry ? *entry : 0;
    recorder_leave();
    return id;
}

static uint64_t record_device(cl_device_id device)
{
    char platform_name[1024] = "", device_name[1024] = "", version[1024] = "", device_version[1024] = "";
    cl_platform_id platform = NULL;
    if (!ASK(clGetDeviceInfo, device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL) ||
        !ASK(clGetPlatformInfo, platform, CL_PLATFORM_NAME, sizeof platform_name - 1, platform_name, NULL) ||
        !ASK(clGetDeviceInfo, device, CL_DEVICE_NAME, sizeof device_name - 1, device_name, NULL) ||
        !ASK(clGetDeviceInfo, device, CL_DRIVER_VERSION, sizeof version - 1, version, NULL) ||
        !ASK(clGetDeviceInfo, device, CL_DEVICE_VERSION, sizeof device_version - 1, device_version, NULL) ||
        !recorder_enter())
        return 0;
    uint64_t *entry = registry_get(&device_ids, device, sizeof *entry);
    if (entry && !*entry) {
        struct record_device record = {.platform_name = record_text(platform_name)};
        record.device_name = record_text(device_name);
        record.driver_version = record_text(version);
        record.device_version = record_text(device_version);
        RECORD(RECORD_DEVICE, record);
        *entry = ++device_count;
    }
    uint64_t id = entry ? *entry : 0;
    recorder_leave();
    return id;
}

uint64_t thread_number(void)
{
    static _Thread_local uint64_t thread;
    static _Atomic uint64_t thread_count;
    return thread ? thread : (thread = ++thread_count);
}

static _Atomic uint64_t generation = 1;

void forget_queues(void)
{
    generation++;
}

void describe_queue(cl_command_queue queue, struct record_command *record)
{
    static _Thread_local struct {
        cl_command_queue queue;
        uint64_t generation, device;
        bool is_in_order;
    } last;
    if (queue != last.queue || generation != last.generation) {
        uint64_t asked_in = generation;
        cl_device_id device = NULL;
        cl_command_queue_properties properties = 0;
        if (!ASK(clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, NULL) ||
            !ASK(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL))
            return;
        uint64_t id = known_device(device);
        last = (__typeof__(last)){queue, asked_in, id ? id : record_device(device),
                                  !(properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)};
    }
    record->thread = thread_number();
    record->queue = (uintptr_t)queue;
    record->in_order = last.is_in_order;
    record->device = last.device;
}
