#include "capture/state/recording.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct settings current;

/* A framework that finds a binary in its own cache never shows its source. */
static const char *const cache_switches[][2] = {{"OPENCV_OPENCL_CACHE_ENABLE", "0"},
                                                {"PYOPENCL_NO_CACHE", "1"},
                                                {"DISABLE_COMPILER_CACHE", "1"},
                                                {"CCACHE", "0"},
                                                {"CLESPERANTO_NO_CACHE", "1"}};

/* Reads the array itself: a shell replaces getenv and setenv with ones that fail before its main. */
static const char *variable(const char *name)
{
    size_t length = strlen(name);
    for (char **entry = environ; entry && *entry; entry++)
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return (*entry)[length + 1] ? *entry + length + 1 : NULL;
    return NULL;
}

static void set_variable(const char *name, const char *value)
{
    int (*set)(const char *, const char *, int);
    void *address = dlsym(RTLD_NEXT, "setenv");
    memcpy(&set, &address, sizeof set);
    /* On musl, nothing follows a library that was opened at run time. */
    if ((set ? set : setenv)(name, value, 1) != 0)
        current.error = errno;
}

static bool lists_shim(const char *layers)
{
    size_t length = strlen(current.shim_path);
    for (const char *at = layers; (at = strstr(at, current.shim_path)); at++)
        if ((at == layers || at[-1] == ':') && (at[length] == ':' || at[length] == 0))
            return true;
    return false;
}

static void add_layer(void)
{
    const char *layers = variable("OPENCL_LAYERS");
    char *joined;
    if (layers && lists_shim(layers))
        return;
    /* The last in the list is the closest to the app. */
    if (asprintf(&joined, "%s%s%s", layers ? layers : "", layers ? ":" : "", current.shim_path) < 0) {
        current.error = ENOMEM;
        return;
    }
    set_variable("OPENCL_LAYERS", joined);
    free(joined);
}

/* Absolute, and handed down, so that changing folder does not move the model. */
static void resolve_output_path(void)
{
    const char *output = variable("THNEED_OUTPUT");
    output = output ? output : "model.thneed";
    char folder[PATH_MAX] = "";
    if (output[0] != '/' && !getcwd(folder, sizeof folder))
        current.error = errno;
    else if (snprintf(current.output, sizeof current.output, "%s%s%s", folder, strlen(folder) > 1 ? "/" : "",
                      output) >= (int)sizeof current.output)
        current.error = ENAMETOOLONG;
    else
        set_variable("THNEED_OUTPUT", current.output);
}

/* THNEED_CAPTURE is "first process:stamp:output". Children that write to the same output share it. */
static void join_capture(void)
{
    const char *inherited = variable("THNEED_CAPTURE");
    const char *stamp = inherited ? strchr(inherited, ':') : NULL;
    const char *output = stamp ? strchr(stamp + 1, ':') : NULL;
    if (output && strcmp(output + 1, current.output) == 0) {
        snprintf(current.stamp.text, sizeof current.stamp.text, "%s", stamp + 1);
        current.is_first_process = strtol(inherited, NULL, 10) == getpid();
        return;
    }
    char value[PATH_MAX + 64];
    current.stamp = output_stamp(current.output);
    current.is_first_process = true;
    snprintf(value, sizeof value, "%d:%s:%s", getpid(), current.stamp.text, current.output);
    set_variable("THNEED_CAPTURE", value);
}

static void read_settings(void)
{
    const char *layer = variable("THNEED_LAYER");
    current.passive = variable("THNEED_PASSIVE") != NULL;
    current.use_layer = !current.passive && !(layer && strcmp(layer, "0") == 0);
    current.driver_path = variable("THNEED_DRIVER");
    Dl_info self;
    if (current.passive)
        return;
    if (!dladdr(&current, &self) || !realpath(self.dli_fname, current.shim_path)) {
        current.error = errno ? errno : ENOENT;
        return;
    }
    set_variable("THNEED_SHIM", current.shim_path); /* for thneed_marks.h */
    resolve_output_path();
    join_capture();
    if (current.use_layer)
        add_layer();
    for (size_t i = 0; i < COUNT_OF(cache_switches); i++)
        if (!variable(cache_switches[i][0]))
            set_variable(cache_switches[i][0], cache_switches[i][1]);
}

const struct settings *settings(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_settings);
    return &current;
}

bool output_has_changed(void)
{
    return strcmp(output_stamp(settings()->output).text, settings()->stamp.text) != 0;
}

/* Another library's constructor may call OpenCL before this one runs, hence the once above. */
__attribute__((constructor)) static void read_settings_at_load(void)
{
    settings();
}
