/* Every way in which an app learns that a command is done. */
#pragma once

#include "capture/hooks/dispatch.h"

void hook_waits(cl_icd_dispatch *table);
