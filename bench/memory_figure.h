/* What Linux says of this process's memory. */
#pragma once

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The bytes on the line that begins with the label, in a file such as /proc/self/status. */
static inline size_t memory_figure(const char *path, const char *label)
{
    FILE *file = fopen(path, "r");
    char line[256];
    while (file && fgets(line, sizeof line, file))
        if (strncmp(line, label, strlen(label)) == 0) {
            (void)fclose(file);
            return 1024 * strtoul(line + strlen(label), NULL, 10);
        }
    errx(EXIT_FAILURE, "%s has no %s", path, label);
}
