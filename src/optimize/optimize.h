/* From a model to a faster and smaller one with the same results. */
#pragma once

#include "graph/model.h"

struct optimize_options {
    const char *device, *kernel_folder;
    double budget, tolerance;
};
