/* openpilot's two .thneed formats, which docs/openpilot.md describes. */
#pragma once

#include "graph/model.h"

#include <string.h>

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

/* openpilot's ThneedModel takes a file's last input for its first, so that is how exports list them. A model
 * from one of openpilot's own files keeps the order that it had there, and has this at the start of its app's
 * name. */
#define OPENPILOT_APP "openpilot, "

static inline bool has_openpilots_order(const thneed_model *model)
{
    return model->app && strncmp(model->app, OPENPILOT_APP, strlen(OPENPILOT_APP)) == 0;
}
