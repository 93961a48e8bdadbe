/* A mobile compiler has no double, and finishes a kernel only when it is created. So that is where a program
 * that needs double fails, and with STRICT_REFUSES_BINARIES one that came as a binary. */
#include "profile.h"

#include <stdlib.h>
#include <string.h>

#define NO_DOUBLE "strict_has_no_double"

static const char prologue[] = "#undef cl_khr_fp64\n#undef __opencl_c_fp64\n#define double " NO_DOUBLE
                               "\n#define double2 " NO_DOUBLE "\n#define double4 " NO_DOUBLE
                               "\n#define double8 " NO_DOUBLE "\n#define double16 " NO_DOUBLE "\n#line 1\n";

static cl_icd_dispatch next;

static cl_program create_program(cl_context context, cl_uint count, const char **strings,
                                 const size_t *lengths, cl_int *status)
{
    if (!count || !strings)
        return next.clCreateProgramWithSource(context, count, strings, lengths, status);
    const char **all = calloc(count + 1, sizeof *all);
    size_t *all_lengths = calloc(count + 1, sizeof *all_lengths);
    if (!all || !all_lengths)
        abort();
    all[0] = prologue;
    for (cl_uint i = 0; i < count; i++) {
        all[i + 1] = strings[i];
        all_lengths[i + 1] = lengths ? lengths[i] : 0;
    }
    cl_program program = next.clCreateProgramWithSource(context, count + 1, all, all_lengths, status);
    free((void *)all);
    free(all_lengths);
    return program;
}

static bool needs_double(cl_program program)
{
    static _Thread_local char log[1 << 16];
    cl_device_id device;
    return next.clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof(cl_device_id), &device, NULL) ==
               CL_SUCCESS &&
           next.clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL) ==
               CL_SUCCESS &&
           strstr(log, NO_DOUBLE);
}

static cl_int build(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                    void (*notify)(cl_program, void *), void *data)
{
    cl_int status = next.clBuildProgram(program, count, devices, options, notify, data);
    return status == CL_BUILD_PROGRAM_FAILURE && needs_double(program) ? CL_SUCCESS : status;
}

static cl_kernel create_kernel(cl_program program, const char *name, cl_int *status)
{
    size_t source_size = 0;
    next.clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, NULL, &source_size);
    if (source_size > 1 || !getenv("STRICT_REFUSES_BINARIES"))
        return next.clCreateKernel(program, name, status);
    if (status)
        *status = CL_INVALID_PROGRAM_EXECUTABLE;
    return NULL;
}

void install_late_compiler(cl_icd_dispatch *table)
{
    next = *table;
    if (!profile->has_double)
        table->clCreateProgramWithSource = create_program;
    if (profile->compiles_late) {
        table->clBuildProgram = build;
        table->clCreateKernel = create_kernel;
    }
}
