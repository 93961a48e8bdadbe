/* Lies beneath the shim, and fails the app's calls and the shim's alike: see faults.h. The objects that it
 * counts are references to events.
 *
 * With FAULT_CALLS_BACK set, each call also waits for another thread that needs the shim's lock, as a driver
 * does that runs callbacks under a lock of its own. */
#include "faults.h"
#include "layer.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

static _Thread_local bool is_calling_back;

static void *call_the_shim(void *unused)
{
    cl_api_clReleaseMemObject release;
    void *address = dlsym(RTLD_DEFAULT, "clReleaseMemObject");
    memcpy(&release, &address, sizeof release);
    is_calling_back = true;
    release(NULL);
    return unused;
}

static bool strikes(const char *function)
{
    pthread_t thread;
    /* The first call comes from inside the shim's own set-up, which other threads wait for. */
    if (is_calling_back || strcmp(function, "clGetPlatformIDs") == 0)
        return false;
    if (getenv("FAULT_CALLS_BACK") && pthread_create(&thread, NULL, call_the_shim, NULL) == 0)
        pthread_join(thread, NULL);
    return fault_strikes(FAULT_OPENCL, function);
}

static void set_code(cl_int *code)
{
    if (code)
        *code = CL_OUT_OF_RESOURCES;
}

#define GIVES_EVENT(type, name) _Generic(name, cl_event * : !!(name), default : 0)

static void count_events(const char *function, int made)
{
    made += strcmp(function, "clCreateUserEvent") == 0 || strcmp(function, "clRetainEvent") == 0;
    fault_hold((struct holdings){.objects = made - (strcmp(function, "clReleaseEvent") == 0)});
}

static int sum(const int *values, size_t count)
{
    return count ? *values + sum(values + 1, count - 1) : 0;
}

#define ENTRY(result, name, ...)                                                                             \
    static result fail_##name(MAP(DECLARE, __VA_ARGS__))                                                     \
    {                                                                                                        \
        if (strikes(#name)) {                                                                                \
            set_code(_Generic(p1, cl_int * : p1, default : NULL));                                           \
            return _Generic((result)0, cl_int : CL_OUT_OF_RESOURCES, default : NULL);                        \
        }                                                                                                    \
        result answer = next->name(MAP(PASS, __VA_ARGS__));                                                  \
        if (_Generic(answer, cl_int : !answer, default : answer))                                            \
            count_events(#name, sum((int[]){MAP(GIVES_EVENT, __VA_ARGS__)}, COUNT(__VA_ARGS__)));            \
        return answer;                                                                                       \
    }
#include "base/opencl_entry_points.h"
#undef ENTRY

static void wrap_all(cl_icd_dispatch *table)
{
#define ENTRY(result, name, ...) table->name = fail_##name;
#include "base/opencl_entry_points.h"
}
