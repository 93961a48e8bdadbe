#include "replay/opencl/errors.h"

#include <string.h>

/* One string after another, since a table of pointers would need a relocation for each. */
#define ERRORS(ERROR)                                                                                        \
    ERROR(CL_DEVICE_NOT_FOUND)                                                                               \
    ERROR(CL_DEVICE_NOT_AVAILABLE)                                                                           \
    ERROR(CL_COMPILER_NOT_AVAILABLE)                                                                         \
    ERROR(CL_MEM_OBJECT_ALLOCATION_FAILURE)                                                                  \
    ERROR(CL_OUT_OF_RESOURCES)                                                                               \
    ERROR(CL_OUT_OF_HOST_MEMORY)                                                                             \
    ERROR(CL_PROFILING_INFO_NOT_AVAILABLE)                                                                   \
    ERROR(CL_MEM_COPY_OVERLAP)                                                                               \
    ERROR(CL_IMAGE_FORMAT_MISMATCH)                                                                          \
    ERROR(CL_IMAGE_FORMAT_NOT_SUPPORTED)                                                                     \
    ERROR(CL_BUILD_PROGRAM_FAILURE)                                                                          \
    ERROR(CL_MAP_FAILURE)                                                                                    \
    ERROR(CL_MISALIGNED_SUB_BUFFER_OFFSET)                                                                   \
    ERROR(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)                                                      \
    ERROR(CL_COMPILE_PROGRAM_FAILURE)                                                                        \
    ERROR(CL_LINKER_NOT_AVAILABLE)                                                                           \
    ERROR(CL_LINK_PROGRAM_FAILURE)                                                                           \
    ERROR(CL_DEVICE_PARTITION_FAILED)                                                                        \
    ERROR(CL_KERNEL_ARG_INFO_NOT_AVAILABLE)                                                                  \
    ERROR(CL_INVALID_VALUE)                                                                                  \
    ERROR(CL_INVALID_DEVICE_TYPE)                                                                            \
    ERROR(CL_INVALID_PLATFORM)                                                                               \
    ERROR(CL_INVALID_DEVICE)                                                                                 \
    ERROR(CL_INVALID_CONTEXT)                                                                                \
    ERROR(CL_INVALID_QUEUE_PROPERTIES)                                                                       \
    ERROR(CL_INVALID_COMMAND_QUEUE)                                                                          \
    ERROR(CL_INVALID_HOST_PTR)                                                                               \
    ERROR(CL_INVALID_MEM_OBJECT)                                                                             \
    ERROR(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)                                                                \
    ERROR(CL_INVALID_IMAGE_SIZE)                                                                             \
    ERROR(CL_INVALID_SAMPLER)                                                                                \
    ERROR(CL_INVALID_BINARY)                                                                                 \
    ERROR(CL_INVALID_BUILD_OPTIONS)                                                                          \
    ERROR(CL_INVALID_PROGRAM)                                                                                \
    ERROR(CL_INVALID_PROGRAM_EXECUTABLE)                                                                     \
    ERROR(CL_INVALID_KERNEL_NAME)                                                                            \
    ERROR(CL_INVALID_KERNEL_DEFINITION)                                                                      \
    ERROR(CL_INVALID_KERNEL)                                                                                 \
    ERROR(CL_INVALID_ARG_INDEX)                                                                              \
    ERROR(CL_INVALID_ARG_VALUE)                                                                              \
    ERROR(CL_INVALID_ARG_SIZE)                                                                               \
    ERROR(CL_INVALID_KERNEL_ARGS)                                                                            \
    ERROR(CL_INVALID_WORK_DIMENSION)                                                                         \
    ERROR(CL_INVALID_WORK_GROUP_SIZE)                                                                        \
    ERROR(CL_INVALID_WORK_ITEM_SIZE)                                                                         \
    ERROR(CL_INVALID_GLOBAL_OFFSET)                                                                          \
    ERROR(CL_INVALID_EVENT_WAIT_LIST)                                                                        \
    ERROR(CL_INVALID_EVENT)                                                                                  \
    ERROR(CL_INVALID_OPERATION)                                                                              \
    ERROR(CL_INVALID_GL_OBJECT)                                                                              \
    ERROR(CL_INVALID_BUFFER_SIZE)                                                                            \
    ERROR(CL_INVALID_MIP_LEVEL)                                                                              \
    ERROR(CL_INVALID_GLOBAL_WORK_SIZE)                                                                       \
    ERROR(CL_INVALID_PROPERTY)                                                                               \
    ERROR(CL_INVALID_IMAGE_DESCRIPTOR)                                                                       \
    ERROR(CL_INVALID_COMPILER_OPTIONS)                                                                       \
    ERROR(CL_INVALID_LINKER_OPTIONS)                                                                         \
    ERROR(CL_INVALID_DEVICE_PARTITION_COUNT)
#define NAME(code) #code "\0"
#define CODE(code) code,

static const char error_names[] = ERRORS(NAME);
static const signed char error_codes[] = {ERRORS(CODE)};

const char *opencl_error_name(cl_int code)
{
    const char *name = error_names;
    for (size_t i = 0; i < sizeof error_codes; i++, name += strlen(name) + 1)
        if (error_codes[i] == code)
            return name;
    return "an OpenCL error";
}

bool opencl_error_set(cl_int code, const char *action)
{
    error_set("cannot %s: %s (%d)", action, opencl_error_name(code), code);
    return code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_HOST_MEMORY ||
           code == CL_INVALID_BUFFER_SIZE;
}
