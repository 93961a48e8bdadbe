#include "capture/completion.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct registry event_commands, device_ids;
static uint64_t command_count, device_count;
static size_t unset_user_events;

static uint64_t append_command(const struct record_command *record, size_t size)
{
    journal_append(&journal, RECORD_COMMAND, record, size);
    return ++command_count;
}

static void name_event(cl_event event, uint64_t command)
{
    uint64_t *entry = registry_get(&event_commands, event, sizeof *entry);
    if (entry)
        *entry = command;
}

static uint64_t command_of(cl_event event)
{
    const uint64_t *command = registry_find(&event_commands, event);
    return command ? *command : 0;
}

uint64_t record_host_access(enum command_type type, struct record_region region, enum crossing crossing,
                            uint64_t blob, uint64_t previous)
{
    struct record_command record = {.type = type, .source = region, .target = region, .crossing = crossing};
    uint64_t command = append_command(&record, sizeof record);
    RECORD(RECORD_DATA, (struct record_data){command, blob, previous});
    return command;
}

void record_user_event(cl_event event)
{
    struct record_command record = {.type = COMMAND_USER_EVENT};
    name_event(event, append_command(&record, sizeof record));
    unset_user_events++;
}

void record_user_event_set(cl_event event)
{
    RECORD(RECORD_USER_EVENT_SET, (struct record_command_id){command_of(event)});
    unset_user_events -= unset_user_events > 0;
}

bool user_events_are_unset(void)
{
    return unset_user_events > 0;
}

void call_needs_event(struct call *call)
{
    if (!call->event)
        call->event = &call->own_event;
}

static void use_window(struct call *call, struct window *window)
{
    struct window_use *use = RECORDER_APPEND(call->uses);
    if (!use)
        return;
    use->window = window;
    call_needs_event(call);
    if (window->users++ > 0 || !window->open || window->map_flags == CL_MAP_READ)
        return;
    uint64_t previous = window->blob;
    window->blob = host_snapshot(&window->host);
    use->write = record_host_access(COMMAND_WRITE, window->region, CROSSING_SHARED, window->blob, previous);
}

static void use_windows(struct call *call, cl_mem handle, bool maps_too)
{
    const struct memory_object *object = memory_find(handle);
    for (struct window *window = object ? object->root->windows : NULL; window; window = window->next)
        if (spans_overlap(window->span, object->span) && (maps_too || !window->map_flags))
            use_window(call, window);
}

void call_uses(struct call *call, cl_mem handle)
{
    use_windows(call, handle, true);
}

void call_uses_host_pointer(struct call *call, cl_mem handle)
{
    use_windows(call, handle, false);
}

bool call_succeeded(struct call *call, cl_int code)
{
    if (!recorder_enter()) {
        if (call->own_event)
            driver.clReleaseEvent(call->own_event);
        return false;
    }
    if (code == CL_SUCCESS)
        return true;
    EACH (use, call->uses)
        use->window->users--;
    recorder_leave();
    return false;
}

const struct memory_object *call_object(cl_mem handle)
{
    const struct memory_object *object = memory_find(handle);
    if (!object)
        recorder_refuse("a memory object that it had released, or that no recorded call made");
    return object;
}

static uint64_t device_id(cl_device_id device)
{
    uint64_t *id = registry_get(&device_ids, device, sizeof *id);
    if (!id || *id)
        return id ? *id : 0;
    char platform_name[256] = "", device_name[1024] = "", version[1024] = "";
    cl_platform_id platform = NULL;
    driver.clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
    driver.clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof platform_name - 1, platform_name, NULL);
    driver.clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof device_name - 1, device_name, NULL);
    driver.clGetDeviceInfo(device, CL_DRIVER_VERSION, sizeof version - 1, version, NULL);
    struct record_device record = {record_text(platform_name), 0, 0};
    record.device_name = record_text(device_name);
    record.driver_version = record_text(version);
    RECORD(RECORD_DEVICE, record);
    return *id = ++device_count;
}

static void describe_queue(cl_command_queue queue, struct record_command *record)
{
    static _Thread_local uint64_t thread;
    static uint64_t thread_count;
    cl_device_id device = NULL;
    cl_command_queue_properties properties = 0;
    driver.clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, NULL);
    driver.clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL);
    record->thread = thread ? thread : (thread = ++thread_count);
    record->queue = (uintptr_t)queue;
    record->device = device_id(device);
    record->in_order = !(properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
}

void call_record(struct call *call, const struct record_argument *arguments, size_t argument_count)
{
    describe_queue(call->queue, &call->record);
    call->record.wait_count = call->wait_list ? call->wait_count : 0;
    size_t size =
        sizeof call->record + call->record.wait_count * sizeof(uint64_t) + argument_count * sizeof *arguments;
    struct record_command *record = recorder_check(malloc(size));
    if (!record)
        return;
    *record = call->record;
    uint64_t *waits = (uint64_t *)(record + 1);
    for (size_t i = 0; i < record->wait_count; i++)
        waits[i] = command_of(call->wait_list[i]);
    if (argument_count)
        memcpy(waits + record->wait_count, arguments, argument_count * sizeof *arguments);
    call->id = append_command(record, size);
    free(record);
    if (call->event)
        name_event(*call->event, call->id);
}

void call_end(struct call *call, bool blocking)
{
    EACH (use, call->uses)
        expect_window_idle(call, *use);
    recorder_leave();
    if (call->own_event)
        driver.clReleaseEvent(call->own_event);
    if (blocking)
        take_completed();
}
