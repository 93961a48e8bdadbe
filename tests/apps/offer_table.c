/* Plays a loader of another age: offer_table LAYER ENTRIES prints clInitLayer's status and its count. */
#include "opencl.h"

#include <CL/cl_layer.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    void *layer = argc == 3 ? dlopen(argv[1], RTLD_NOW) : NULL;
    if (!layer)
        return 1;
    cl_uint entries = (cl_uint)strtoul(argv[2], NULL, 10), taken = 0;
    void *table = memset(malloc(entries * sizeof(void *)), 1, entries * sizeof(void *));
    const cl_icd_dispatch *own;
    cl_int status =
        (__extension__(pfn_clInitLayer) dlsym(layer, "clInitLayer"))(entries, table, &taken, &own);
    if (taken == sizeof *own / sizeof(void *))
        printf("%d all\n", status);
    else
        printf("%d %u\n", status, taken);
    free(table);
    return 0;
}
