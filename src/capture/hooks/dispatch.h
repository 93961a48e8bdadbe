/* What it takes to write the functions of an OpenCL dispatch table. */
#pragma once

#include "base/opencl_signatures.h"

#define EXPORT __attribute__((visibility("default")))
/* A function that the driver lacks stays absent. */
#define HOOK(name, function) (table->name = table->name ? (function) : NULL)
