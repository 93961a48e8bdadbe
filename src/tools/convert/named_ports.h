/* Inputs and outputs for an openpilot file, named by the user. */
#pragma once

#include "graph/model.h"

/* Each word is [NAME=]LAUNCH:ARGUMENT. If there are any, they replace the model's inputs (OP_WRITE) or
 * outputs. */
THNEED_CHECKED thneed_status name_ports(thneed_model *model, enum operation operation,
                                        const char *const *words, size_t count);
