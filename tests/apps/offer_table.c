/* Plays a loader of another age: offer_table LAYER ENTRIES [PROPERTY] prints the status and the count that
 * the layer gives. With a property, or 0 for none, it calls clInitLayerWithProperties, and again after
 * clDeinitLayer. */
#include "opencl.h"

#include <CL/cl_layer.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef cl_int init_with_properties(cl_uint, const void *, cl_uint *, const cl_icd_dispatch **,
                                    const cl_ulong *);

int main(int argc, char **argv)
{
    void *layer = argc >= 3 ? dlopen(argv[1], RTLD_NOW) : NULL;
    if (!layer)
        return 1;
    cl_uint entries = (cl_uint)strtoul(argv[2], NULL, 10), taken = 0;
    void *table = memset(malloc(entries * sizeof(void *)), 1, entries * sizeof(void *));
    const cl_icd_dispatch *own;
    cl_int status = CL_SUCCESS;
    if (argc == 3)
        status = (__extension__(pfn_clInitLayer) dlsym(layer, "clInitLayer"))(entries, table, &taken, &own);
    for (int life = 0; argc > 3 && life < 2 && status == CL_SUCCESS; life++) {
        const cl_ulong properties[] = {strtoul(argv[3], NULL, 10), 0, 0};
        status = (__extension__(init_with_properties *)
                      dlsym(layer, "clInitLayerWithProperties"))(entries, table, &taken, &own, properties);
        (__extension__(cl_int(*)(void)) dlsym(layer, "clDeinitLayer"))();
    }
    if (taken == sizeof *own / sizeof(void *))
        printf("%d all\n", status);
    else
        printf("%d %u\n", status, taken);
    free(table);
    return 0;
}
