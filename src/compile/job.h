#pragma once

#include "graph/machine_code.h"

/* Writes a model's machine code. It reports why it fails. */
bool write_machine_code(const char *model, const char *folder, struct code_request request);
