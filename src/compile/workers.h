/* Runs jobs on all cores, each in a process of its own, which LLVM or a kernel may end. */
#pragma once

#include "base/arena.h"

struct jobs {
    const char *title; /* for the progress */
    size_t count;
    void (*run)(size_t job);
    void (*on_crash)(size_t job); /* in a worker, so only files and shared memory keep what it does */
};

/* Zeroed memory that later processes share. */
void *allocate_shared(size_t size);
void run_jobs(struct jobs jobs);
