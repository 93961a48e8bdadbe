/* Another preloaded library, which wraps a function as allocators and tracers do. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

pid_t getppid(void)
{
    return -1;
}

__attribute__((constructor)) static void report(void)
{
    fprintf(stderr, "the next getppid is %s\n",
            dlsym(RTLD_NEXT, "getppid") == (void *)getppid ? "its own" : "another");
}
