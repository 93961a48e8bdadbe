/* The records of a data set: replay's input files, and also folders and HDF5 files. */
#pragma once

#include "graph/model.h"
#include "tools/frames/frames.h"

struct data_set {
    port_file_list files;
    struct input_files inputs; /* reads the records, and closes the set */
    const uint8_t **record;    /* the latest one's bytes for each input; NULL for those that it lacks */
};

/* Each word is PATH or NAME=PATH, and a path may end in :/INNER for HDF5. Checks all that it can without
 * reading the records, and waits for the first bytes in each pipe. limit may be NONE. */
THNEED_CHECKED thneed_status data_set_open(struct arena *arena, const thneed_model *model, word_list words,
                                           bool close_loops, size_t limit, struct data_set *set);
