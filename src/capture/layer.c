#include "capture/hooks/hooks.h"
#include "capture/state/recording.h"
#include "capture/ways_in.h"

#include <CL/cl_layer.h>
#include <string.h>

static bool is_active, was_dismissed;

bool layer_is_active(void)
{
    return is_active;
}

/* For thneed doctor. */
EXPORT bool thneed_capture_is_layer(void) __attribute__((alias("layer_is_active")));

EXPORT cl_int clGetLayerInfo(cl_layer_info name, size_t size, void *value, size_t *size_needed)
{
    static const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    static const char layer_name[] = "thneed capture";
    size_t needed = name == CL_LAYER_NAME ? sizeof layer_name : sizeof version;
    if ((name != CL_LAYER_NAME && name != CL_LAYER_API_VERSION) || (value && size < needed))
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, name == CL_LAYER_NAME ? (const void *)layer_name : &version, needed);
    if (size_needed)
        *size_needed = needed;
    return CL_SUCCESS;
}

static cl_int take_place(cl_uint count, const cl_icd_dispatch *below, cl_uint *own_count,
                         const cl_icd_dispatch **own)
{
    /* The shim's own calls reach this far into the table. */
    if (count <= offsetof(cl_icd_dispatch, clReleaseEvent) / sizeof(void *))
        return CL_INVALID_VALUE;
    /* Listed twice, or asked by a second loader: one table cannot sit above two others. */
    if (!below || !own_count || !own || (driver.clGetPlatformIDs && !was_dismissed) || !settings()->use_layer)
        return CL_INVALID_VALUE;
    *own_count = (cl_uint)min_size(count, sizeof driver / sizeof(void *));
    *own = hooks_install(below, *own_count);
    is_active = true;
    was_dismissed = false;
    return CL_SUCCESS;
}

/* Newer loaders take no layer without this. No property is defined, and one that asks for something must be
 * refused. */
EXPORT cl_int clInitLayerWithProperties(cl_uint count, const cl_icd_dispatch *below, cl_uint *own_count,
                                        const cl_icd_dispatch **own, const cl_ulong *properties)
{
    return properties && properties[0] ? CL_INVALID_PROPERTY : take_place(count, below, own_count, own);
}

EXPORT cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *below, cl_uint *own_count,
                          const cl_icd_dispatch **own)
{
    return take_place(count, below, own_count, own);
}

/* The loader is being unloaded, and the app may load it again. */
EXPORT cl_int clDeinitLayer(void)
{
    was_dismissed = true;
    return CL_SUCCESS;
}
