/* Tells whether a model's path was written to since an earlier moment, by this capture or by another. */
#pragma once

#include "base/bytes.h"

#include <stdio.h>
#include <sys/stat.h>

struct output_stamp {
    char text[17];
};

static inline struct output_stamp output_stamp(const char *path)
{
    struct stat facts;
    struct output_stamp stamp;
    uint64_t hash = 0;
    if (stat(path, &facts) == 0)
        hash = hash_number(hash_number(facts.st_ino, (uint64_t)facts.st_mtim.tv_sec),
                           (uint64_t)facts.st_mtim.tv_nsec);
    snprintf(stamp.text, sizeof stamp.text, "%016llx", (unsigned long long)hash);
    return stamp;
}
