/* Like the OpenCL library of Pixel phones, this exports none of the API. */
#define _GNU_SOURCE
#include <dlfcn.h>

void *loadOpenCLPointer(const char *name);

/* By version, which no interposed dlsym sees: the real one has a table of its own. */
void *loadOpenCLPointer(const char *name)
{
    static const char *const versions[] = {"OPENCL_1.0", "OPENCL_1.1", "OPENCL_1.2", "OPENCL_2.0"};
    void *library = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL), *address = 0;
    for (int i = 0; i < 4 && !address; i++)
        address = dlvsym(library, name, versions[i]);
    return address;
}
