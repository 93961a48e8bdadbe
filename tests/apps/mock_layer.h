/* What the mock layer offers. */
#ifndef APPS_MOCK_LAYER_H
#define APPS_MOCK_LAYER_H

#include "opencl.h"

/* A memory flag that no capture can know. */
enum { FOREIGN_MEMORY = 1 << 27 };
/* A launch of this many work-items is accepted, and then fails on the device. */
enum { DOOMED_ITEMS = 7 };

/* No capture can know this one. The double shows whether a wrapper preserves floating-point registers. */
typedef cl_int Stamp(cl_command_queue, cl_mem, size_t place, double value);

#endif
