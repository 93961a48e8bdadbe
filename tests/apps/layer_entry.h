/* What any loader layer says of itself. Include it once, and call copy_dispatch from clInitLayer. */
#pragma once

#include <CL/cl_layer.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))

EXPORTED cl_int clGetLayerInfo(cl_layer_info query, size_t size, void *value, size_t *size_out)
{
    const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (query != CL_LAYER_API_VERSION || (value && size < sizeof version))
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, &version, sizeof version);
    if (size_out)
        *size_out = sizeof version;
    return CL_SUCCESS;
}

/* Gives the number of entries that both know. */
static inline cl_uint copy_dispatch(cl_icd_dispatch *own, const cl_icd_dispatch *next, cl_uint entries)
{
    const cl_uint known = sizeof *own / sizeof(void *), count = entries < known ? entries : known;
    memcpy(own, next, count * sizeof(void *));
    return count;
}
