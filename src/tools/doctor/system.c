#include "base/cores.h"
#include "kernel/import/import.h"
#include "replay/opencl/device.h"
#include "tools/doctor/doctor.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

static const char *c_library(struct arena *arena)
{
#if defined(__GLIBC__)
    char version[64] = "";
    confstr(_CS_GNU_LIBC_VERSION, version, sizeof version);
    return arena_format(arena, "%s", version);
#elif defined(__BIONIC__)
    return arena_format(arena, "bionic for API %d", __ANDROID_API__);
#else
    return arena_format(arena, "musl");
#endif
}

void describe_system(struct arena *arena, FILE *out)
{
    /* Only these, since a report is made to be shared. */
    static const char *const prefixes[] = {
        "THNEED_", "OCL_ICD_", "OPENCL_", "LD_PRELOAD=", "LD_LIBRARY_PATH=", "POCL_", "RUSTICL_"};
    struct utsname system = {0};
    uname(&system);
    fprintf(out, "thneed    %s\nsystem    %s %s on %s, %zu cores, %s\n", THNEED_VERSION, system.sysname,
            system.release, system.machine, count_cores(), c_library(arena));
    const char *compiler;
    fprintf(out, "compiler  %s\n",
            find_compiler(arena, &compiler) == THNEED_OK
                ? compiler
                : "none, so models keep more state, and optimize and compile belong on another machine");
    for (char **entry = environ; *entry; entry++)
        for (size_t i = 0; i < COUNT_OF(prefixes); i++)
            if (strncmp(*entry, prefixes[i], strlen(prefixes[i])) == 0 && !strstr(*entry, "_PROGRESS"))
                fprintf(out, "setting   %s\n", *entry);
}

static const char *file_of(const void *address)
{
    Dl_info file;
    return address && dladdr(address, &file) ? file.dli_fname : NULL;
}

/* The extension cl_loader_info, which ocl-icd and Khronos's loader have. */
static bool describe_loader(FILE *out)
{
    enum { VERSION = 2, NAME, VENDOR };
    cl_int (*ask)(cl_uint, size_t, void *, size_t *) =
        (__typeof__(ask))clGetExtensionFunctionAddress("clGetICDLoaderInfoOCLICD");
    char texts[VENDOR + 1][128] = {{0}};
    for (cl_uint query = VERSION; ask && query <= VENDOR; query++)
        ask(query, sizeof *texts - 1, texts[query], NULL);
    if (ask)
        fprintf(out, "loader    %s %s, by %s\n", texts[NAME], texts[VERSION], texts[VENDOR]);
    else
        fputs("loader    none that names itself: the library may be the driver\n", out);
    return ask;
}

void describe_library(FILE *out)
{
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    if (clGetPlatformIDs(MAX_PLATFORMS, platforms, &count) != CL_SUCCESS)
        count = 0;
    const char *failure = dlerror();
    char cause[512];
    snprintf(cause, sizeof cause, "%s", failure ? failure : "it lacks clGetPlatformIDs");
    const char *library = file_of(dlsym(RTLD_DEFAULT, "clGetPlatformIDs"));
    if (library)
        fprintf(out, "library   %s\n", library);
    else
        fprintf(out, "library   none: %s. Try THNEED_DRIVER with the path of the vendor's library\n", cause);
    bool has_loader = library && describe_loader(out);
    for (size_t i = 0; i < min_size(count, MAX_PLATFORMS); i++) {
        char name[256] = "", version[256] = "";
        clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name - 1, name, NULL);
        clGetPlatformInfo(platforms[i], CL_PLATFORM_VERSION, sizeof version - 1, version, NULL);
        /* Under a loader, each object begins with its driver's table of functions, of which this is the
         * second. */
        const char *file = has_loader ? file_of((*(void ***)platforms[i])[1]) : library;
        fprintf(out, "driver    %s, %s, in %s\n", name, version, file ? file : "a file unknown");
    }
}
