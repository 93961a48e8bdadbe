/* Kernels' arguments, and samplers. A launch's record holds all its arguments, so kernel objects need none.
 */
#pragma once

#include "capture/recorder.h"

struct kernel {
    LIST(struct record_argument) arguments;
    LIST(cl_mem) objects; /* beside each argument */
};

/* NULL if memory ran out. Needs the recorder's lock. Entries outlive their kernels. That is harmless: a new
 * kernel cannot launch before all its arguments are set. */
struct kernel *kernel_with_room(cl_kernel handle, size_t count);
