/* Writing a model in openpilot's format, and proving the file against the model. */
#pragma once

#include "graph/model.h"

struct export_options {
    const char *output, *device;
    bool takes_binaries;
};

/* The caller commits the file. The model's arena must end the process when it is exhausted. */
THNEED_CHECKED thneed_status export_to_openpilot(thneed_model *model, const struct export_options *options,
                                                 struct pending_file *file);

/* Inputs and outputs for an openpilot file, named by the user.
 * Each word is [NAME=]LAUNCH:ARGUMENT. If there are any, they replace the model's inputs (OP_WRITE) or
 * outputs. */
THNEED_CHECKED thneed_status name_ports(thneed_model *model, enum operation operation,
                                        const char *const *words, size_t count);
