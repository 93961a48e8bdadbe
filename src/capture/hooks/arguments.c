#include "capture/hooks/hooks.h"
#include "capture/state/kernels.h"
#include "capture/state/pointers.h"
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
    cl_kernel_arg_access_qualifier access = 0;
    return !argument_info(kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER, sizeof access, &access) ||
           access != CL_KERNEL_ARG_ACCESS_NONE;
}

/* Sets the code if the argument is no longer what the app made it. */
static bool takes_buffer(cl_kernel kernel, cl_uint index, cl_mem handle, cl_int *code)
{
    cl_kernel_arg_address_qualifier space = 0;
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
static struct kernel_argument classify(cl_kernel kernel, cl_uint index, struct bytes value, cl_int *code)
{
    struct kernel_argument scalar = scalar_argument(value);
    void *handle = NULL;
    if (value.size == sizeof handle)
        memcpy(&handle, value.data, sizeof handle);
    if (!handle || !recorder_enter())
        return scalar;
    const struct memory_object *object = object_find(handle);
    const uint64_t *sampler = object ? NULL : registry_find(&samplers, handle);
    bool is_image = object && object->image.type;
    struct kernel_argument as_handle = {RECORDED_MEMORY, .is_unlooked = true, .word = scalar.word};
    if (sampler)
        as_handle = (struct kernel_argument){RECORDED_SAMPLER, .word = *sampler};
    if (place_of(handle).allocation)
        recorder_refuse(AVOID_POINTERS, "an SVM or USM address that is passed as a number");
    recorder_leave();
    bool is_handle = is_image ? takes_image(kernel, index)
                     : object ? takes_buffer(kernel, index, handle, code)
                              : sampler && takes_sampler(kernel, index);
    return is_handle ? as_handle : scalar;
}

static struct kernel_argument classify_absent(cl_kernel kernel, cl_uint index, size_t size)
{
    cl_kernel_arg_address_qualifier space = 0;
    bool is_null = address_space(kernel, index, &space) && space != CL_KERNEL_ARG_ADDRESS_LOCAL;
    return (struct kernel_argument){is_null ? RECORDED_NULL : RECORDED_LOCAL, .word = is_null ? 0 : size};
}

static cl_int record_argument(cl_kernel handle, cl_uint index, struct bytes value)
{
    cl_int code = CL_SUCCESS;
    struct kernel_argument argument =
        value.data ? classify(handle, index, value, &code) : classify_absent(handle, index, value.size);
    if (!recorder_enter())
        return code;
    struct kernel *kernel = kernel_get(handle, (size_t)index + 1);
    if (kernel) {
        argument_set(&kernel->arguments[index], argument);
        look_up_objects(&kernel->arguments[index], 1);
    }
    if (kernel && kernel->function && argument.kind == RECORDED_MEMORY && index < 64)
        kernel->function->takes_memory |= (uint64_t)1 << index;
    recorder_leave();
    return code;
}

static cl_int set_argument(cl_kernel handle, cl_uint index, size_t size, const void *value)
{
    cl_int code = driver.clSetKernelArg(handle, index, size, value);
    if (code != CL_SUCCESS || (value && kernel_set_quickly(handle, index, (struct bytes){value, size})) ||
        recorder_is_over())
        return code;
    return record_argument(handle, index, (struct bytes){value, size});
}

static cl_kernel create_kernel(cl_program program, const char *name, cl_int *code)
{
    cl_kernel kernel = driver.clCreateKernel(program, name, code);
    if (kernel && recorder_enter()) {
        kernel_add(kernel, function_find(program_id(program), name));
        recorder_leave();
    }
    return kernel;
}

static cl_int create_kernels(cl_program program, cl_uint room, cl_kernel *kernels, cl_uint *count)
{
    cl_uint own_count = 0;
    count = count ? count : &own_count;
    cl_int code = driver.clCreateKernelsInProgram(program, room, kernels, count);
    if (code == CL_SUCCESS && kernels && recorder_enter()) {
        for (cl_uint i = 0; i < *count; i++)
            kernel_add(kernels[i], NULL);
        recorder_leave();
    }
    return code;
}

static cl_kernel clone_kernel(cl_kernel handle, cl_int *code)
{
    cl_kernel clone = driver.clCloneKernel(handle, code);
    if (clone && recorder_enter()) {
        const struct kernel *original = kernel_get(handle, 0);
        kernel_add(clone, original ? original->function : NULL);
        struct kernel *copy = original ? kernel_get(clone, original->room) : NULL;
        for (size_t i = 0; copy && i < original->room; i++)
            argument_set(&copy->arguments[i], original->arguments[i]);
        recorder_leave();
    }
    return clone;
}

static cl_int retain_kernel(cl_kernel handle)
{
    cl_int code = driver.clRetainKernel(handle);
    if (code == CL_SUCCESS && recorder_enter()) {
        struct kernel *kernel = kernel_get(handle, 0);
        if (kernel)
            kernel->references++;
        recorder_leave();
    }
    return code;
}

static cl_int release_kernel(cl_kernel handle)
{
    cl_int code = driver.clReleaseKernel(handle);
    if (code == CL_SUCCESS)
        kernel_release(handle);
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
    uint64_t *sampler = registry_get(&samplers, handle, sizeof *sampler);
    if (sampler)
        *sampler = pack_sampler(values[0], values[1], values[2]);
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
            recorder_refuse(AVOID_FEATURE, "a sampler with an extension's property (%#llx)",
                            (unsigned long long)properties[0]);
    return sampler_created(sampler);
}

void hook_arguments(cl_icd_dispatch *table)
{
    HOOK(clSetKernelArg, set_argument);
    HOOK(clCreateKernel, create_kernel);
    HOOK(clCreateKernelsInProgram, create_kernels);
    HOOK(clCloneKernel, clone_kernel);
    HOOK(clRetainKernel, retain_kernel);
    HOOK(clReleaseKernel, release_kernel);
    HOOK(clCreateSampler, create_sampler);
    HOOK(clCreateSamplerWithProperties, create_sampler_with_properties);
}
