/* Where temporary files go, and a folder there that goes away however this process ends. */
#pragma once

#include "base/arena.h"
#include "base/process.h"

#include <stdlib.h>

static inline const char *temporary_root(void)
{
    const char *folder = getenv("TMPDIR");
#ifdef __ANDROID__
    return folder && *folder ? folder : "/data/local/tmp";
#else
    return folder && *folder ? folder : "/tmp";
#endif
}

struct temporary_folder {
    const char *path;
    int lifeline; /* the janitor waits for this pipe to close */
    struct process janitor;
};

/* Starts as zeros, and is to be closed whatever comes of this. The arena must not give NULL. */
THNEED_CHECKED thneed_status temporary_folder_open(struct arena *arena, struct temporary_folder *folder);
void temporary_folder_close(struct temporary_folder *folder);
