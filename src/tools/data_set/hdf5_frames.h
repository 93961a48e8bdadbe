/* Frames from an HDF5 file, which holds a dataset for each port. */
#pragma once

#include "tools/frames/frame_source.h"

/* Starts a source that is open on such a file. inner_path names a dataset, or the group to look in, or is
 * NULL. A port takes the dataset of its own name, and a single port otherwise the only one. */
THNEED_CHECKED thneed_status hdf5_frames_start(struct frame_source *source, const char *inner_path);
/* Whether the source is an HDF5 file with a dataset of this name, where it looked for its ports'. */
bool hdf5_frames_offer(const struct frame_source *source, const char *name);
