#include "capture/hooks/extension.h"

#include "capture/hooks/hooks.h"
#include "capture/state/recording.h"

#include <pthread.h>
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
    recorder_refuse(AVOID_FEATURE, "an extension that the shim does not know, through %s", name);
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

/* These change no memory and enqueue nothing that does. */
static bool is_harmless(const char *name)
{
    static const char *const prefixes[] = {
        "clGet",           "clIcd", "clRetain", "clRelease", "clCreateSubDevices", "clFinalizeCommandBuffer",
        "clCommandBarrier"};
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

static const struct extension *find_extension(const char *name)
{
    static const struct extension *const lists[] = {command_buffer_extensions, import_extensions,
                                                    pointer_extensions,        program_extensions,
                                                    queue_extensions,          recording_extensions};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const struct extension *extension = lists[i]; extension->name; extension++)
            if (strcmp(extension->name, name) == 0)
                return extension;
    return NULL;
}

/* A hook serves the first driver that has its function. */
static bool serves(const struct extension *extension, void *address)
{
    void *real;
    memcpy(&real, extension->real, sizeof real);
    if (!real)
        memcpy(extension->real, &address, sizeof address);
    return !real || real == address;
}

void *extension_intercept(void *address, const char *name)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    const struct extension *extension = address ? find_extension(name) : NULL;
    if (!address || (!extension && is_harmless(name)) || recorder_is_over())
        return address;
    pthread_mutex_lock(&lock);
    void *given = extension && serves(extension, address) ? extension->hook : wrapper_for(address, name);
    pthread_mutex_unlock(&lock);
    return given;
}

static void *look_up(const char *name)
{
    return extension_intercept(driver.clGetExtensionFunctionAddress(name), name);
}

static void *look_up_for_platform(cl_platform_id platform, const char *name)
{
    return extension_intercept(driver.clGetExtensionFunctionAddressForPlatform(platform, name), name);
}

void hook_extensions(cl_icd_dispatch *table)
{
    HOOK(clGetExtensionFunctionAddress, look_up);
    HOOK(clGetExtensionFunctionAddressForPlatform, look_up_for_platform);
}
