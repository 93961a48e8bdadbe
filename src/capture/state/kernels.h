/* Kernels' arguments. A launch's record holds them all, so kernel objects need no record of their own. */
#pragma once

#include "serialize/journal/journal.h"

#include <CL/cl.h>

struct kernel {
    LIST(struct record_argument) arguments;
    LIST(cl_mem) objects; /* beside each argument */
};

/* With at least that many arguments, or NULL if memory ran out. Needs the recorder's lock. Entries outlive
 * their kernels. That is harmless: a new kernel cannot launch before all its arguments are set. */
struct kernel *kernel_get(cl_kernel handle, size_t argument_count);
