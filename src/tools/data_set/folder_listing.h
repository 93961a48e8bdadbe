/* The files in a folder that are a part of a data set. */
#pragma once

#include "base/arena.h"

/* Names are in the order of their bytes, but numbers in them count by value, and a subfolder's files take
 * its place. Hidden entries and documents are left out, with a note on stderr. Fails if no file is left. The
 * arena must end the process when it is exhausted. */
THNEED_CHECKED thneed_status folder_list_data(struct arena *arena, const char *folder, word_list *paths);
