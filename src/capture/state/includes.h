/* Makes a source stand alone, by putting each header in the place of its #include. That happens as the app
 * builds, since it may delete the headers right after. */
#pragma once

#include "base/arena.h"

/* As given to clCompileProgram. */
struct given_header {
    const char *name, *text;
};

struct whole_source {
    const char *text;
    const char *options; /* without -I, unless files are still needed */
    bool needs_files;    /* through a macro in an #include, __has_include or -include */
};

/* An #include whose file is not found stays as it is: if the build succeeds, it was not needed.
 * Gives an errno value, or 0. */
int inline_includes(struct arena *arena, const char *source, const char *options,
                    const struct given_header *headers, size_t header_count, struct whole_source *whole);
