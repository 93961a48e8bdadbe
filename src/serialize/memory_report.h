#pragma once

#include "graph/model.h"

#include <sys/resource.h>

/* 0 if the process has none. */
static inline uint64_t memory_limit(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY ? limit.rlim_cur : 0;
}

struct device_facts {
    struct target target;
    uint64_t global_memory, largest_allocation, local_memory, largest_work_group;
    bool shares_host_memory;
    uint64_t host_total, host_free, process_resident;
};

/* device may be NULL. The caller frees the report. */
THNEED_CHECKED thneed_status memory_report(const thneed_model *model, const struct device_facts *device,
                                           thneed_report_format format, char **report);
