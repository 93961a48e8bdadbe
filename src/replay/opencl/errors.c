#include "replay/opencl/errors.h"

#include <string.h>

/* The names of the codes from -1 and from CL_INVALID_VALUE on, which fall without a gap. In one string, since
 * a table of pointers would need a relocation for each. */
static const char failures[] =
    "DEVICE_NOT_FOUND DEVICE_NOT_AVAILABLE COMPILER_NOT_AVAILABLE MEM_OBJECT_ALLOCATION_FAILURE "
    "OUT_OF_RESOURCES OUT_OF_HOST_MEMORY PROFILING_INFO_NOT_AVAILABLE MEM_COPY_OVERLAP IMAGE_FORMAT_MISMATCH "
    "IMAGE_FORMAT_NOT_SUPPORTED BUILD_PROGRAM_FAILURE MAP_FAILURE MISALIGNED_SUB_BUFFER_OFFSET "
    "EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST COMPILE_PROGRAM_FAILURE LINKER_NOT_AVAILABLE "
    "LINK_PROGRAM_FAILURE DEVICE_PARTITION_FAILED KERNEL_ARG_INFO_NOT_AVAILABLE";
static const char invalid_things[] =
    "VALUE DEVICE_TYPE PLATFORM DEVICE CONTEXT QUEUE_PROPERTIES COMMAND_QUEUE HOST_PTR MEM_OBJECT "
    "IMAGE_FORMAT_DESCRIPTOR IMAGE_SIZE SAMPLER BINARY BUILD_OPTIONS PROGRAM PROGRAM_EXECUTABLE KERNEL_NAME "
    "KERNEL_DEFINITION KERNEL ARG_INDEX ARG_VALUE ARG_SIZE KERNEL_ARGS WORK_DIMENSION WORK_GROUP_SIZE "
    "WORK_ITEM_SIZE GLOBAL_OFFSET EVENT_WAIT_LIST EVENT OPERATION GL_OBJECT BUFFER_SIZE MIP_LEVEL "
    "GLOBAL_WORK_SIZE PROPERTY IMAGE_DESCRIPTOR COMPILER_OPTIONS LINKER_OPTIONS DEVICE_PARTITION_COUNT";

struct error_name opencl_error_name(cl_int code)
{
    bool is_invalid = code <= CL_INVALID_VALUE;
    const char *word = code >= 0 ? "" : is_invalid ? invalid_things : failures;
    for (cl_int at = is_invalid ? CL_INVALID_VALUE : -1; at > code && *word; at--)
        word += strcspn(word, " ") + (strchr(word, ' ') != NULL);
    struct error_name name = {"an OpenCL error"};
    if (*word)
        snprintf(name.text, sizeof name.text, "CL_%s%.*s", is_invalid ? "INVALID_" : "",
                 (int)strcspn(word, " "), word);
    return name;
}

bool opencl_error_set(cl_int code, const char *action)
{
    error_set("cannot %s: %s (%d)", action, opencl_error_name(code).text, code);
    return code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_HOST_MEMORY ||
           code == CL_INVALID_BUFFER_SIZE;
}
