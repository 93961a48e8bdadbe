/* What the two layers around the shim share. Each defines an ENTRY that wraps every function. */
#pragma once

#include "../apps/layer_entry.h"
#include "capture/hooks/dispatch.h"

static const cl_icd_dispatch *next;
static void wrap_all(cl_icd_dispatch *table);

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
