#include "capture/hooks/halves.h"
#include "capture/hooks/hooks.h"
#include "capture/hooks/tapes.h"
#include "capture/state/recording.h"

#include <stdlib.h>

struct launch_call {
    struct call call;
    cl_kernel kernel;
    bool is_known; /* its function */
    cl_uint argument_count;
    cl_int count_code; /* a failure is the shim's only if the launch then succeeds */
};

static void begin_launch(struct launch_call *launch, bool will_run)
{
    if (!recorder_enter())
        return;
    const struct kernel *kernel = kernel_get(launch->kernel, 0);
    cl_uint *count = &launch->argument_count;
    launch->is_known = kernel && kernel->function;
    if (launch->is_known) {
        *count = (cl_uint)kernel->function->argument_count;
    } else {
        recorder_leave();
        launch->count_code =
            driver.clGetKernelInfo(launch->kernel, CL_KERNEL_NUM_ARGS, sizeof *count, count, NULL);
        if (launch->count_code != CL_SUCCESS || !recorder_enter())
            return;
        kernel = kernel_get(launch->kernel, *count);
    }
    if (kernel)
        look_up_objects(kernel->arguments, *count);
    for (size_t i = 0; will_run && kernel && i < *count; i++)
        if (argument_object(&kernel->arguments[i]))
            call_uses_object(&launch->call, kernel->arguments[i].object);
    recorder_leave();
}

/* The caller frees the name. A failure ends the recording. */
static char *identify_kernel(const struct launch_call *launch, cl_program *program)
{
    size_t size = 0;
    if (!driver_succeeded(launch->count_code, "clGetKernelInfo") ||
        !ASK(clGetKernelInfo, launch->kernel, CL_KERNEL_PROGRAM, sizeof(cl_program), program, NULL) ||
        !ASK(clGetKernelInfo, launch->kernel, CL_KERNEL_FUNCTION_NAME, 0, NULL, &size))
        return NULL;
    char *name = recorder_check(calloc(size + 1, 1));
    if (name && ASK(clGetKernelInfo, launch->kernel, CL_KERNEL_FUNCTION_NAME, size, name, NULL))
        return name;
    free(name);
    return NULL;
}

void set_geometry(struct record_command *record, cl_uint dimensions, const size_t *offset,
                  const size_t *global, const size_t *local)
{
    record->launch.dimensions = dimensions;
    for (size_t axis = 0; axis < min_size(dimensions, 3); axis++) {
        record->launch.offset[axis] = offset ? offset[axis] : 0;
        record->launch.global[axis] = global ? global[axis] : 0;
        record->launch.local[axis] = local ? local[axis] : 0;
        if (record->launch.global[axis] == 0)
            record->type = COMMAND_MARKER;
    }
}

static bool fill_in(struct launch_call *launch, cl_program program, const char *name)
{
    static bool has_launched;
    if (!has_launched)
        distiller_claim_output();
    has_launched = true;
    struct app_command *command = &launch->call.command;
    struct kernel *kernel = kernel_get(launch->kernel, launch->argument_count);
    if (name && !program_id(program))
        recorder_refuse("having the app build the kernel from source",
                        "a built-in kernel, or a program that no recorded call built");
    else if (name && kernel)
        kernel->function = function_add(program_id(program), name, launch->argument_count);
    if (!kernel || !kernel->function || recorder_is_over())
        return false;
    command->record.launch.program = kernel->function->program;
    command->record.launch.name = kernel->function->name;
    command->arguments = kernel->arguments;
    command->argument_count = launch->argument_count;
    return true;
}

static cl_int end_launch(struct launch_call *launch, cl_int code)
{
    cl_program program = NULL;
    bool is_new = code == CL_SUCCESS && !launch->is_known;
    char *name = is_new ? identify_kernel(launch, &program) : NULL;
    if (call_succeeded(&launch->call, code)) {
        if (fill_in(launch, program, name))
            call_record(&launch->call);
        call_end(&launch->call);
    }
    free(name);
    return code;
}

bool describe_launch(cl_kernel kernel, struct app_command *command)
{
    struct launch_call launch = {.call.command = *command, .kernel = kernel};
    cl_program program = NULL;
    begin_launch(&launch, false);
    char *name = launch.is_known ? NULL : identify_kernel(&launch, &program);
    bool has_lock = recorder_enter(), is_described = has_lock && fill_in(&launch, program, name);
    if (has_lock && !is_described)
        recorder_leave();
    *command = launch.call.command;
    free(name);
    return is_described;
}

static cl_int launch_range(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                           const size_t *global, const size_t *local, WAITING)
{
    const void *recording = open_recording(queue);
    if (recording)
        return tape_launch(driver.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local,
                                                         wait_count, wait_list, event),
                           recording, kernel, dimensions, offset, global, local);
    struct launch_call launch = {CALL(COMMAND_LAUNCH, false), .kernel = kernel};
    begin_launch(&launch, true);
    cl_int code = driver.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, wait_count,
                                                wait_list, launch.call.event);
    if (code == CL_SUCCESS)
        set_geometry(&launch.call.command.record, dimensions, offset, global, local);
    return end_launch(&launch, code);
}

static cl_int launch_task(cl_command_queue queue, cl_kernel kernel, WAITING)
{
    static const size_t one = 1;
    struct launch_call launch = {CALL(COMMAND_LAUNCH, false), .kernel = kernel};
    begin_launch(&launch, true);
    set_geometry(&launch.call.command.record, 1, NULL, &one, &one);
    return end_launch(&launch, driver.clEnqueueTask(queue, kernel, wait_count, wait_list, launch.call.event));
}

void hook_launches(cl_icd_dispatch *table)
{
    HOOK(clEnqueueNDRangeKernel, launch_range);
    HOOK(clEnqueueTask, launch_task);
}
