#pragma once

#include "distill/ports/assemble.h"

/* Tells the user what was written, and all the notes. */
void print_summary(struct arena *arena, const char *path, const struct assembly *assembly,
                   bool is_deterministic, const struct notes *notes);
