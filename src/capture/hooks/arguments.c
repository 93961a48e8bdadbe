#include "capture/hooks/hooks.h"
#include "capture/state/handles.h"
#include "capture/state/recording.h"

#include <string.h>

static struct registry samplers;

/* Other codes are the driver's answer to the question. */
static bool is_out_of_resources(cl_int code)
{
    return code == CL_OUT_OF_RESOURCES || code == CL_OUT_OF_HOST_MEMORY;
}

/* False if the driver has none. Drivers say that in several ways. */
static bool argument_info(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name, size_t size, void *value)
{
    cl_int code = driver.clGetKernelArgInfo
                      ? driver.clGetKernelArgInfo(kernel, index, name, size, value, NULL)
                      : CL_KERNEL_ARG_INFO_NOT_AVAILABLE;
    return is_out_of_resources(code) ? driver_succeeded(code, "clGetKernelArgInfo") : code == CL_SUCCESS;
}

static bool address_space(cl_kernel kernel, cl_uint index, cl_kernel_arg_address_qualifier *space)
{
    return argument_info(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof *space, space);
}

static bool takes_image(cl_kernel kernel, cl_uint index)
{
    cl_kernel_arg_access_qualifier access;
    return !argument_info(kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER, sizeof access, &access) ||
           access != CL_KERNEL_ARG_ACCESS_NONE;
}

/* Sets the code if the argument is no longer what the app made it. */
static bool takes_buffer(cl_kernel kernel, cl_uint index, cl_mem handle, cl_int *code)
{
    cl_kernel_arg_address_qualifier space;
    if (address_space(kernel, index, &space))
        return space != CL_KERNEL_ARG_ADDRESS_PRIVATE;
    /* Without argument info: only a pointer can be set to nothing. */
    cl_int probed = driver.clSetKernelArg(kernel, index, sizeof(cl_mem), NULL);
    if (is_out_of_resources(probed))
        driver_succeeded(probed, "clSetKernelArg");
    *code = driver.clSetKernelArg(kernel, index, sizeof(cl_mem), &handle);
    if (*code != CL_SUCCESS)
        *code = driver.clSetKernelArg(kernel, index, sizeof(cl_mem), &handle);
    driver_succeeded(*code, "clSetKernelArg");
    return probed == CL_SUCCESS;
}

static bool takes_sampler(cl_kernel kernel, cl_uint index)
{
    char type[128] = "";
    return !argument_info(kernel, index, CL_KERNEL_ARG_TYPE_NAME, sizeof type - 1, type) ||
           strstr(type, "sampler");
}

/* A value is a scalar unless it is a live object's handle, which an 8-byte scalar could still be by chance.
 */
static struct record_argument classify(cl_kernel kernel, cl_uint index, void *handle, cl_int *code)
{
    struct record_argument scalar = {.kind = RECORDED_BYTES}, as_handle = scalar;
    if (!handle || !recorder_enter())
        return scalar;
    const struct memory_object *object = object_find(handle);
    const struct record_argument *sampler = object ? NULL : registry_find(&samplers, handle);
    bool is_image = object && object->image.type;
    if (object || sampler)
        as_handle = object ? (struct record_argument){.kind = RECORDED_MEMORY} : *sampler;
    recorder_leave();
    bool is_handle = is_image ? takes_image(kernel, index)
                     : object ? takes_buffer(kernel, index, handle, code)
                              : sampler && takes_sampler(kernel, index);
    return is_handle ? as_handle : scalar;
}

static struct record_argument classify_absent(cl_kernel kernel, cl_uint index, size_t size)
{
    cl_kernel_arg_address_qualifier space;
    bool is_null = address_space(kernel, index, &space) && space != CL_KERNEL_ARG_ADDRESS_LOCAL;
    return (struct record_argument){is_null ? RECORDED_NULL : RECORDED_LOCAL, {is_null ? 0 : size}};
}

static cl_int set_argument(cl_kernel handle, cl_uint index, size_t size, const void *value)
{
    cl_int code = driver.clSetKernelArg(handle, index, size, value);
    if (code != CL_SUCCESS || recorder_is_over())
        return code;
    void *object = NULL;
    if (value && size != sizeof object && kernel_set_small_scalar(handle, index, (struct bytes){value, size}))
        return code;
    if (value && size == sizeof object)
        memcpy(&object, value, size);
    struct record_argument argument =
        value ? classify(handle, index, object, &code) : classify_absent(handle, index, size);
    if (!recorder_enter())
        return code;
    struct kernel *kernel = kernel_get(handle, (size_t)index + 1);
    if (kernel)
        argument_set(&kernel->arguments[index], argument,
                     argument.kind == RECORDED_MEMORY ? object_last_at(object) : NULL,
                     (struct bytes){value, argument.kind == RECORDED_BYTES ? size : 0});
    recorder_leave();
    return code;
}

static cl_kernel clone_kernel(cl_kernel handle, cl_int *code)
{
    cl_kernel clone = driver.clCloneKernel(handle, code);
    if (clone && recorder_enter()) {
        const struct kernel *original = kernel_get(handle, 0);
        struct kernel *copy = original ? kernel_get(clone, original->room) : NULL;
        for (size_t i = 0; copy && i < original->room; i++) {
            const struct kernel_argument *argument = &original->arguments[i];
            argument_set(&copy->arguments[i], argument->record, argument->object, argument_value(argument));
        }
        recorder_leave();
    }
    return clone;
}

static cl_int retain_kernel(cl_kernel handle)
{
    cl_int code = driver.clRetainKernel(handle);
    if (code == CL_SUCCESS && recorder_enter()) {
        kernel_retain(handle);
        recorder_leave();
    }
    return code;
}

static cl_int release_kernel(cl_kernel handle)
{
    if (!recorder_enter())
        return driver.clReleaseKernel(handle);
    kernel_release(handle);
    recorder_leave();
    cl_int code = driver.clReleaseKernel(handle);

    if (code != CL_SUCCESS && recorder_enter()) {
        kernel_undo_release(handle);
        recorder_leave();
    }
    return code;
}

static cl_sampler sampler_created(cl_sampler handle)
{
    static const cl_sampler_info fields[] = {CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE,
                                             CL_SAMPLER_FILTER_MODE};
    cl_uint values[COUNT_OF(fields)] = {0};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (!handle || !ASK(clGetSamplerInfo, handle, fields[i], sizeof *values, &values[i], NULL))
            return handle;
    if (!recorder_enter())
        return handle;
    struct record_argument *sampler = registry_get(&samplers, handle, sizeof *sampler);
    if (sampler)
        *sampler = (struct record_argument){RECORDED_SAMPLER, {values[0], values[1], values[2]}};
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
    cl_sampler sampler = driver.clCreateSamplerWithProperties(context, properties, code);
    for (; sampler && properties && properties[0]; properties += 2)
        if (properties[0] != CL_SAMPLER_NORMALIZED_COORDS && properties[0] != CL_SAMPLER_ADDRESSING_MODE &&
            properties[0] != CL_SAMPLER_FILTER_MODE)
            recorder_refuse("a sampler with an extension's property (%#llx)",
                            (unsigned long long)properties[0]);
    return sampler_created(sampler);
}

void hook_arguments(cl_icd_dispatch *table)
{
    HOOK(clSetKernelArg, set_argument);
    HOOK(clCloneKernel, clone_kernel);
    HOOK(clRetainKernel, retain_kernel);
    HOOK(clReleaseKernel, release_kernel);
    HOOK(clCreateSampler, create_sampler);
    HOOK(clCreateSamplerWithProperties, create_sampler_with_properties);
}
