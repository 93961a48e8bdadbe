/* Functions that are not in the dispatch table: apps look them up by name. */
#pragma once

#include "capture/hooks/dispatch.h"

/* One that the shim records. Lists of these end with an empty one. */
struct extension {
    const char *name;
    void *hook;
    void *real; /* the address of the hook's own pointer to the driver's function */
};

/* Declares a hook, and real_HOOK for the driver's function. The hook's body follows. */
#define EXTENSION_HOOK(result, hook, ...)                                                                    \
    static result (*real_##hook)(__VA_ARGS__);                                                               \
    static result hook(__VA_ARGS__)
#define EXTENSION(name, hook)                                                                                \
    {                                                                                                        \
#name, (void *)(hook), (void *)&real_##hook                                                          \
    }

extern const struct extension command_buffer_extensions[], import_extensions[], pointer_extensions[],
    program_extensions[], queue_extensions[], recording_extensions[];

/* What the app gets in place of the driver's function, which may be NULL. Frameworks look up many that they
 * never use, so one that the shim does not know refuses the recording only when it is called. */
void *extension_intercept(void *address, const char *name);
