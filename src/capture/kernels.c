/* Arguments, samplers and launches. A launch's record holds all its arguments, so kernel objects need none.
 */
#include "capture/command.h"
#include "capture/distiller.h"
#include "capture/programs.h"

#include <stdlib.h>
#include <string.h>

struct kernel {
    LIST(struct record_argument) arguments;
    LIST(cl_mem) objects; /* beside each argument */
};

static struct registry kernels, samplers;

static bool address_space(cl_kernel kernel, cl_uint index, cl_kernel_arg_address_qualifier *space)
{
    return driver.clGetKernelArgInfo &&
           driver.clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof *space, space,
                                     NULL) == CL_SUCCESS;
}

/* The value is a live object's handle, but an 8-byte scalar could be that by chance. */
static bool takes_memory(cl_kernel kernel, cl_uint index, cl_mem handle, const struct memory_object *object)
{
    cl_kernel_arg_address_qualifier space;
    if (object->image.type) {
        cl_kernel_arg_access_qualifier access;
        return !address_space(kernel, index, &space) ||
               driver.clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER, sizeof access,
                                         &access, NULL) != CL_SUCCESS ||
               access != CL_KERNEL_ARG_ACCESS_NONE;
    }
    if (address_space(kernel, index, &space))
        return space != CL_KERNEL_ARG_ADDRESS_PRIVATE;
    /* Without argument info: only a pointer can be set to nothing. */
    bool is_pointer = driver.clSetKernelArg(kernel, index, sizeof(cl_mem), NULL) == CL_SUCCESS;
    driver.clSetKernelArg(kernel, index, sizeof(cl_mem), &handle);
    return is_pointer;
}

static bool takes_sampler(cl_kernel kernel, cl_uint index)
{
    char type[128] = "";
    return !driver.clGetKernelArgInfo ||
           driver.clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_NAME, sizeof type, type, NULL) !=
               CL_SUCCESS ||
           strstr(type, "sampler");
}

static struct record_argument classify(cl_kernel kernel, cl_uint index, size_t size, const void *value,
                                       cl_mem *bound)
{
    cl_kernel_arg_address_qualifier space;
    *bound = NULL;
    if (!value) {
        bool is_null = address_space(kernel, index, &space) && space != CL_KERNEL_ARG_ADDRESS_LOCAL;
        return (struct record_argument){is_null ? RECORDED_NULL : RECORDED_LOCAL, {is_null ? 0 : size}};
    }
    void *handle = NULL;
    if (size == sizeof handle)
        memcpy(&handle, value, size);
    const struct memory_object *object = memory_find(handle);
    if (object && takes_memory(kernel, index, handle, object)) {
        *bound = handle;
        return (struct record_argument){RECORDED_MEMORY, {object->id}};
    }
    const struct record_argument *sampler = registry_find(&samplers, handle);
    if (!object && sampler && takes_sampler(kernel, index))
        return *sampler;
    return (struct record_argument){RECORDED_BYTES,
                                    {journal_add_blob(&journal, (struct bytes){value, size})}};
}

/* Entries outlive their kernels. That is harmless: a new kernel cannot launch before all its arguments are
 * set. */
static struct kernel *kernel_with_room(cl_kernel handle, size_t count)
{
    struct kernel *kernel = registry_get(&kernels, handle, sizeof *kernel);
    while (kernel && kernel->objects.count < count)
        if (!RECORDER_APPEND(kernel->arguments) || !RECORDER_APPEND(kernel->objects))
            return NULL;
    return kernel;
}

static cl_int set_argument(cl_kernel handle, cl_uint index, size_t size, const void *value)
{
    cl_int code = driver.clSetKernelArg(handle, index, size, value);
    if (code == CL_SUCCESS && recorder_enter()) {
        struct kernel *kernel = kernel_with_room(handle, (size_t)index + 1);
        if (kernel)
            kernel->arguments.items[index] =
                classify(handle, index, size, value, &kernel->objects.items[index]);
        recorder_leave();
    }
    return code;
}

static cl_kernel clone_kernel(cl_kernel handle, cl_int *code)
{
    cl_kernel clone = driver.clCloneKernel(handle, code);
    if (clone && recorder_enter()) {
        const struct kernel *original = kernel_with_room(handle, 0);
        struct kernel *copy = original ? kernel_with_room(clone, original->objects.count) : NULL;
        for (size_t i = 0; copy && i < original->objects.count; i++) {
            copy->arguments.items[i] = original->arguments.items[i];
            copy->objects.items[i] = original->objects.items[i];
        }
        recorder_leave();
    }
    return clone;
}

static cl_sampler sampler_created(cl_sampler handle)
{
    static const cl_sampler_info fields[] = {CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE,
                                             CL_SAMPLER_FILTER_MODE};
    if (!handle || !recorder_enter())
        return handle;
    struct record_argument *sampler = registry_get(&samplers, handle, sizeof *sampler);
    for (size_t i = 0; sampler && i < COUNT_OF(fields); i++) {
        cl_uint value = 0;
        driver.clGetSamplerInfo(handle, fields[i], sizeof value, &value, NULL);
        sampler->kind = RECORDED_SAMPLER;
        sampler->values[i] = value;
    }
    recorder_leave();
    return handle;
}

static cl_sampler create_sampler(cl_context context, cl_bool normalized, cl_addressing_mode addressing,
                                 cl_filter_mode filter, cl_int *code)
{
    return sampler_created(driver.clCreateSampler(context, normalized, addressing, filter, code));
}

static cl_sampler create_sampler_with_properties(cl_context context, const cl_sampler_properties *properties,
                                                 cl_int *code)
{
    return sampler_created(driver.clCreateSamplerWithProperties(context, properties, code));
}

static cl_uint argument_count(cl_kernel kernel)
{
    cl_uint count = 0;
    driver.clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    return count;
}

static void begin_launch(struct call *call, cl_kernel handle)
{
    if (!recorder_enter())
        return;
    const struct kernel *kernel = registry_find(&kernels, handle);
    for (size_t i = 0, count = kernel ? min_size(argument_count(handle), kernel->objects.count) : 0;
         i < count; i++) {
        const struct memory_object *object = memory_find(kernel->objects.items[i]);
        if (object && object->id == kernel->arguments.items[i].values[0])
            call_uses(call, kernel->objects.items[i]);
    }
    recorder_leave();
}

static uint64_t record_name(cl_kernel kernel)
{
    size_t size = 0;
    driver.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, 0, NULL, &size);
    char *name = recorder_check(calloc(size + 1, 1));
    if (name)
        driver.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, size, name, NULL);
    uint64_t blob = record_text(name);
    free(name);
    return blob;
}

static void end_launch(struct call *call, cl_kernel handle, cl_uint dimensions, const size_t *offset,
                       const size_t *global, const size_t *local)
{
    static bool has_launched;
    if (!has_launched)
        distiller_claim_output();
    has_launched = true;
    cl_program program = NULL;
    driver.clGetKernelInfo(handle, CL_KERNEL_PROGRAM, sizeof(cl_program), &program, NULL);
    call->record.launch.program = program_id(program);
    call->record.launch.name = record_name(handle);
    call->record.launch.dimensions = dimensions;
    for (size_t axis = 0; axis < min_size(dimensions, 3); axis++) {
        call->record.launch.offset[axis] = offset ? offset[axis] : 0;
        call->record.launch.global[axis] = global ? global[axis] : 0;
        call->record.launch.local[axis] = local ? local[axis] : 0;
        if (call->record.launch.global[axis] == 0)
            call->record.type = COMMAND_MARKER;
    }
    size_t count = argument_count(handle);
    const struct kernel *kernel = kernel_with_room(handle, count);
    if (!call->record.launch.program)
        recorder_refuse("a built-in kernel, or a program that no recorded call built");
    else if (kernel)
        call_record(call, kernel->arguments.items, count);
    call_end(call, false);
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                     const size_t *global, const size_t *local, WAITING)
{
    struct call call = CALL(COMMAND_LAUNCH);
    begin_launch(&call, kernel);
    cl_int code =
        driver.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, FORWARD_WAITING);
    if (call_succeeded(&call, code))
        end_launch(&call, kernel, dimensions, offset, global, local);
    return code;
}

static cl_int launch_task(cl_command_queue queue, cl_kernel kernel, WAITING)
{
    static const size_t one = 1;
    struct call call = CALL(COMMAND_LAUNCH);
    begin_launch(&call, kernel);
    cl_int code = driver.clEnqueueTask(queue, kernel, FORWARD_WAITING);
    if (call_succeeded(&call, code))
        end_launch(&call, kernel, 1, NULL, &one, &one);
    return code;
}

void hook_kernels(cl_icd_dispatch *table)
{
    HOOK(clSetKernelArg, set_argument);
    HOOK(clCloneKernel, clone_kernel);
    HOOK(clCreateSampler, create_sampler);
    HOOK(clCreateSamplerWithProperties, create_sampler_with_properties);
    HOOK(clEnqueueNDRangeKernel, launch);
    HOOK(clEnqueueTask, launch_task);
}
