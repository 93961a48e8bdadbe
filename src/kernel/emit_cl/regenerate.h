/* OpenCL C from the values of kernels, with every integer scalar and size as a constant. Each operation is a
 * statement of its own, so without options that relax it the arithmetic stays as it is. */
#pragma once

#include "kernel/emit_cl/bundle.h"
#include "kernel/emit_cl/signature.h"

/* One kernel that runs each of the bundles in turn. They share their family, their width and the extent. */
struct generated regenerate(struct arena *arena, const thneed_model *model, const struct bundle *bundles,
                            size_t count, const size_t extent[3]);
