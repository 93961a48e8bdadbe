/* From a journal to a proven model. */
#pragma once

#include "distill/options.h"

/* Does the work in a child process, since a driver may crash, and reports on stderr. */
struct distill_outcome distill(const struct distill_options *options);
