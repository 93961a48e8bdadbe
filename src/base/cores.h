#pragma once

#include <sched.h>
#include <stddef.h>

/* Those that the process may use. */
static inline size_t count_cores(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed) : 1;
}
