/* Data sets that are more than one stream of frames. */
#pragma once

#include "tools/frames/frames.h"

/* The files in a folder that are a part of a data set.
 * Names are in the order of their bytes, but numbers in them count by value, and a subfolder's files take
 * its place. Hidden entries and documents are left out, with a note on stderr. Fails if no file is left. The
 * arena must end the process when it is exhausted. */
THNEED_CHECKED thneed_status folder_list_data(struct arena *arena, const char *folder, word_list *paths);

/* Frames from an HDF5 file, which holds a dataset for each port. */

/* Starts a source that is open on such a file. inner_path names a dataset, or the group to look in, or is
 * NULL. A port takes the dataset of its own name, and a single port otherwise the only one. */
THNEED_CHECKED thneed_status hdf5_frames_start(struct frame_source *source, const char *inner_path);
/* Whether the source is an HDF5 file with a dataset of this name, where it looked for its ports'. */
bool hdf5_frames_offer(const struct frame_source *source, const char *name);
