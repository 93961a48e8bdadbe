/* openpilot's two .thneed formats, which docs/openpilot.md describes. */
#pragma once

#include "graph/model.h"

enum { OPENPILOT_ID_SIZE = 8 };

/* By its first bytes alone. */
bool looks_like_openpilot(struct bytes file);
/* The model's bytes lie in the file, or in its arena. */
THNEED_CHECKED thneed_status openpilot_read(struct bytes file, thneed_model *model);

/* Adds a port for the first `size` bytes of a view, or with NONE for all of it, and the command that moves
 * it. An empty or taken name gives way to "input0" and the like. */
THNEED_CHECKED thneed_status openpilot_add_port(thneed_model *model, enum operation operation,
                                                const char *name, size_t view, size_t size, thneed_type type);

/* For a model with only what the format has: launches between writes and reads of the starts of buffers, one
 * program for each kernel name, and for each either a source without options or one binary. */
THNEED_CHECKED thneed_status openpilot_write(const thneed_model *model, struct pending_file *file);
