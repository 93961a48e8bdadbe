#include "trial/driver_types.h"

#include "serialize/model/format.h"

static bool build_with_info(struct context *context, const thneed_model *model, size_t index,
                            cl_program *built)
{
    const struct program *program = &model->programs.items[index];
    if (program->units.count)
        return program_build_units(context, program, " -cl-kernel-arg-info", built) == THNEED_OK;
    /* Some binaries keep the info. */
    cl_program shared;
    if (context_get_program(context, model, index, &shared) == THNEED_OK &&
        clRetainProgram(shared) == CL_SUCCESS)
        *built = shared;
    return *built != NULL;
}

thneed_type driver_parameter_type(struct context *context, const thneed_model *model, cl_program *programs,
                                  const struct launch *launch, size_t argument)
{
    cl_program *program = &programs[launch->program];
    if (!*program && !build_with_info(context, model, launch->program, program))
        return THNEED_TYPE_UNKNOWN;
    char name[128] = "";
    cl_kernel kernel = clCreateKernel(*program, launch->kernel, NULL);
    if (kernel) {
        clGetKernelArgInfo(kernel, (cl_uint)argument, CL_KERNEL_ARG_TYPE_NAME, sizeof name - 1, name, NULL);
        clReleaseKernel(kernel);
    }
    return opencl_element_type(name);
}

void driver_types_release(const thneed_model *model, cl_program *programs)
{
    for (size_t i = 0; i < model->programs.count; i++)
        if (programs[i])
            clReleaseProgram(programs[i]);
}
