#include "capture/hooks/hooks.h"
#include "capture/state/handles.h"
#include "capture/state/recording.h"

#include <string.h>

/* The signatures are unknown. So a wrapper passes on as many words as any OpenCL function takes, and the
 * floating-point argument registers: on the supported ABIs it is harmless if the caller never set them. */
#define REALS double a, double b, double c, double d, double e, double f, double g, double h
#define WORDS                                                                                                \
    uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t,       \
        uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t
typedef uintptr_t any_function(WORDS, REALS);

enum { MAX_WRAPPED = 64 };

static struct wrapped {
    any_function *function;
    char name[96];
} wrapped[MAX_WRAPPED];
static size_t wrapped_count;

static void refuse_extension(const char *name)
{
    bool is_usm = strstr(name, "INTEL") && strstr(name, "Mem");
    const char *what = is_usm                   ? "unified shared memory (USM)"
                       : strstr(name, "Import") ? "a memory import such as a dma-buf"
                                                : "a vendor extension";
    recorder_refuse("%s, through %s", what, name);
}

#define EIGHT(f, high) f(high, 0) f(high, 1) f(high, 2) f(high, 3) f(high, 4) f(high, 5) f(high, 6) f(high, 7)
#define SIXTY_FOUR(f)                                                                                        \
    EIGHT(f, 0) EIGHT(f, 1) EIGHT(f, 2) EIGHT(f, 3) EIGHT(f, 4) EIGHT(f, 5) EIGHT(f, 6) EIGHT(f, 7)

#define DEFINE_WRAPPER(high, low)                                                                            \
    static uintptr_t wrapper_##high##low(MAP(DECLARE, WORDS), REALS)                                         \
    {                                                                                                        \
        refuse_extension(wrapped[8 * (high) + (low)].name);                                                  \
        return wrapped[8 * (high) + (low)].function(MAP(PASS, WORDS), a, b, c, d, e, f, g, h);               \
    }
#define LIST_WRAPPER(high, low) wrapper_##high##low,

SIXTY_FOUR(DEFINE_WRAPPER)
static any_function *const wrappers[MAX_WRAPPED] = {SIXTY_FOUR(LIST_WRAPPER)};

static clCreateProgramWithILKHR_fn create_with_il_function;

static cl_program create_with_il(cl_context context, const void *il, size_t size, cl_int *code)
{
    return program_created(create_with_il_function(context, il, size, code), UNIT_IL,
                           (struct bytes){il, size});
}

/* These change no memory and enqueue nothing. */
static bool is_harmless(const char *name)
{
    static const char *const prefixes[] = {"clGet",
                                           "clIcd",
                                           "clRetain",
                                           "clRelease",
                                           "clSetPerfHint",
                                           "clCreateSubDevices",
                                           "clCreateCommandQueue"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

static void *wrapper_for(void *address, const char *name)
{
    size_t slot = 0;
    while (slot < wrapped_count && (void *)wrapped[slot].function != address)
        slot++;
    if (slot == MAX_WRAPPED) {
        refuse_extension(name);
        return address;
    }
    if (slot == wrapped_count) {
        wrapped[wrapped_count++].function = (any_function *)address;
        strncpy(wrapped[slot].name, name, sizeof wrapped[slot].name - 1);
    }
    return (void *)wrappers[slot];
}

static void *looked_up(void *address, const char *name)
{
    if (!address || is_harmless(name) || !recorder_enter())
        return address;
    bool is_il = strcmp(name, "clCreateProgramWithILKHR") == 0;
    if (is_il && !create_with_il_function)
        create_with_il_function = (clCreateProgramWithILKHR_fn)address;
    address = is_il && (void *)create_with_il_function == address ? (void *)create_with_il
                                                                  : wrapper_for(address, name);
    recorder_leave();
    return address;
}

static void *look_up(const char *name)
{
    return looked_up(driver.clGetExtensionFunctionAddress(name), name);
}

static void *look_up_for_platform(cl_platform_id platform, const char *name)
{
    return looked_up(driver.clGetExtensionFunctionAddressForPlatform(platform, name), name);
}

void hook_extensions(cl_icd_dispatch *table)
{
    HOOK(clGetExtensionFunctionAddress, look_up);
    HOOK(clGetExtensionFunctionAddressForPlatform, look_up_for_platform);
}
