#pragma once

#include "graph/model.h"

/* Writes a model's machine code, by way of an empty folder. It reports why it fails. */
bool write_machine_code(const char *path, enum instruction_set set, enum fusing fusing, const char *folder,
                        const char *output);
