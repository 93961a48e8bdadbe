/* What the two layers around the shim share. Each defines an ENTRY that wraps every function. */
#pragma once

#include "capture/hooks.h"
#include "capture/parameters.h"

#include <CL/cl_layer.h>
#include <string.h>

static const cl_icd_dispatch *next;
static void wrap_all(cl_icd_dispatch *table);

/* NOLINTBEGIN(misc-definitions-in-headers) */
EXPORT cl_int clGetLayerInfo(cl_layer_info name, size_t size, void *value, size_t *size_needed)
{
    const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (name != CL_LAYER_API_VERSION || (value && size < sizeof version))
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, &version, sizeof version);
    if (size_needed)
        *size_needed = sizeof version;
    return CL_SUCCESS;
}

EXPORT cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *below, cl_uint *own_count,
                          const cl_icd_dispatch **own)
{
    static cl_icd_dispatch table;
    if (count < sizeof table / sizeof(void *))
        return CL_INVALID_VALUE;
    next = below;
    wrap_all(&table);
    *own = &table;
    *own_count = sizeof table / sizeof(void *);
    return CL_SUCCESS;
}
/* NOLINTEND(misc-definitions-in-headers) */
