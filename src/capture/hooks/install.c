#include "capture/hooks/install.h"

#include "capture/hooks/arguments.h"
#include "capture/hooks/extensions.h"
#include "capture/hooks/launches.h"
#include "capture/hooks/maps.h"
#include "capture/hooks/memory.h"
#include "capture/hooks/ordering.h"
#include "capture/hooks/programs.h"
#include "capture/hooks/refusals.h"
#include "capture/hooks/transfers.h"
#include "capture/hooks/waits.h"
#include "capture/state/driver.h"
#include "capture/state/settings.h"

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
    hook_refusals(&hooks);
    hook_extensions(&hooks);
    return &hooks;
}
