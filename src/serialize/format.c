#include "serialize/format.h"

const char *const submission_names[] = {"plain", "gated", "command_buffer", "branches"};
const char *const unit_kind_names[] = {"source", "il", "object"};
const char *const role_names[] = {"weights", "state", "scratch"};
const char *const access_names[] = {"read_write", "read", "write"};
const char *const argument_kind_names[] = {"view", "scalar", "input", "local", "null", "sampler"};
const char *const operation_names[] = {"launch", "write", "read", "copy", "fill"};
