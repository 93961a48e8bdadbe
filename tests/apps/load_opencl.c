#include "app.h"

#include <dlfcn.h>

void *opencl_symbol(const char *name)
{
    static void *library;
    if (!library) {
        const char *path = getenv("APP_OPENCL_LIBRARY");
        library = dlopen(path ? path : "libOpenCL.so.1", RTLD_LAZY | RTLD_LOCAL);
    }
    void *(*load)(const char *) =
        library ? __extension__(void *(*)(const char *)) dlsym(library, "loadOpenCLPointer") : NULL;
    void *symbol = load ? load(name) : library ? dlsym(library, name) : NULL;
    if (!symbol)
        fail(dlerror());
    return symbol;
}
