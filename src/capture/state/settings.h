/* What the shim takes from the environment, and what it puts there. */
#pragma once

#include "serialize/journal/output_stamp.h"
#include "thneed.h"

#include <limits.h>

struct settings {
    bool passive; /* forward only: this is one of our own processes */
    bool use_layer;
    bool is_first_process; /* of those that share this capture */
    int error;             /* an errno value, if the capture cannot be set up */
    const char *driver_path;
    char shim_path[PATH_MAX];
    char output[PATH_MAX];
    struct output_stamp stamp; /* of the output, when the first process began */
};

const struct settings *settings(void);
/* Whether any process has written the output since this capture began. */
bool output_has_changed(void);
