#include "replay/core/ports.h"
#include "replay/opencl/session.h"

static thneed_status bind_sampler(struct opencl_session *session, cl_kernel kernel, cl_uint index,
                                  const size_t *fields)
{
    cl_sampler *sampler = APPEND(&session->allocated, session->samplers);
    if (!sampler)
        return FAIL_MEMORY();
    cl_int code;
    *sampler = clCreateSampler(session->context->handle, (cl_bool)fields[0], (cl_addressing_mode)fields[1],
                               (cl_filter_mode)fields[2], &code);
    TRY_OPENCL(code, "create a sampler");
    TRY_OPENCL(clSetKernelArg(kernel, index, sizeof(cl_sampler), sampler), "set it");
    return THNEED_OK;
}

static thneed_status bind(struct opencl_session *session, cl_kernel kernel, cl_uint index,
                          const struct argument *argument)
{
    cl_mem object = NULL;
    const void *value = &object;
    size_t size = sizeof(cl_mem);
    switch (argument->kind) {
    case ARGUMENT_SAMPLER:
        return bind_sampler(session, kernel, index, argument->sampler);
    case ARGUMENT_VIEW:
        object = view_object(session, argument->view);
        break;
    case ARGUMENT_SCALAR:
        value = argument->scalar.data;
        size = argument->scalar.size;
        break;
    case ARGUMENT_INPUT:
        value = session_input(&session->core, argument->input);
        size = session->core.model->inputs.items[argument->input].info.size;
        break;
    case ARGUMENT_LOCAL:
        value = NULL;
        size = argument->local_size;
        break;
    default:
        break;
    }
    TRY_OPENCL(clSetKernelArg(kernel, index, size, value), "set it");
    return THNEED_OK;
}

static bool changes(const struct opencl_session *session, const struct argument *argument)
{
    return argument->kind == ARGUMENT_INPUT ||
           (argument->kind == ARGUMENT_VIEW && view_object_varies(session, argument->view));
}

static thneed_status bind_arguments(struct opencl_session *session, size_t command, bool changing)
{
    const struct launch *launch = &session->core.model->commands.items[command].launch;
    struct bound_kernel *kernel = &session->kernels[command];
    EACH (argument, launch->arguments) {
        cl_uint index = (cl_uint)INDEX_IN(launch->arguments, argument);
        if (changes(session, argument) == changing)
            TRY_WITHIN(bind(session, kernel->handle, index, argument), "argument %u", index);
    }
    return THNEED_OK;
}

thneed_status kernels_rebind(struct opencl_session *session, size_t command)
{
    return bind_arguments(session, command, true);
}

void kernels_note_changing(struct opencl_session *session)
{
    ENUMERATE (index, command, session->core.model->commands)
        if (command->operation == OP_LAUNCH)
            EACH (argument, command->launch.arguments)
                session->kernels[index].rebinds |= changes(session, argument);
}

static thneed_status create_kernel(struct opencl_session *session, size_t command, cl_program *programs)
{
    const struct launch *launch = &session->core.model->commands.items[command].launch;
    TRY(context_create_kernel(session->context, session->core.model, launch, &programs[launch->program],
                              &session->kernels[command].handle));
    cl_kernel kernel = session->kernels[command].handle;
    cl_uint count = 0;
    TRY_OPENCL(clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL), "query its kernel");
    if (count != launch->arguments.count)
        return FAIL(THNEED_ERROR_FORMAT, "it has %zu arguments, expected %u", launch->arguments.count, count);
    TRY(bind_arguments(session, command, false));
    return check_work_group(session->context, kernel, launch);
}

thneed_status kernels_create(struct opencl_session *session)
{
    const thneed_model *model = session->core.model;
    cl_program *programs = NEW(&session->allocated, cl_program, model->programs.count);
    if (!programs)
        return FAIL_MEMORY();
    ENUMERATE (index, command, model->commands)
        if (command->operation == OP_LAUNCH)
            TRY_WITHIN(create_kernel(session, index, programs), "launch %zu (%s)",
                       model_launch_number(model, index), command->launch.kernel);
    kernels_note_changing(session);
    return THNEED_OK;
}

void kernels_destroy(struct opencl_session *session)
{
    /* The newest first, since that is where PoCL begins to search its list of them. */
    for (size_t i = session->kernels ? session->core.model->commands.count : 0; i-- > 0;) {
        if (session->kernels[i].handle)
            clReleaseKernel(session->kernels[i].handle);
        session->kernels[i] = (struct bound_kernel){0};
    }
    EACH (sampler, session->samplers)
        if (*sampler)
            clReleaseSampler(*sampler);
    session->samplers = (__typeof__(session->samplers)){0};
}
