#include "capture/hooks/hooks.h"
#include "capture/state/recording.h"

#include <string.h>

const cl_icd_dispatch *hooks_install(const cl_icd_dispatch *below, size_t entry_count)
{
    static cl_icd_dispatch hooks;
    memcpy(&driver, below, entry_count * sizeof(void *));
    if (settings()->passive)
        return &driver;
    hooks = driver;
    hook_memory(&hooks);
    hook_programs(&hooks);
    hook_arguments(&hooks);
    hook_launches(&hooks);
    hook_transfers(&hooks);
    hook_maps(&hooks);
    hook_ordering(&hooks);
    hook_waits(&hooks);
    hook_pointers(&hooks);
    hook_queues(&hooks);
    hook_refusals(&hooks);
    hook_extensions(&hooks);
    return &hooks;
}
