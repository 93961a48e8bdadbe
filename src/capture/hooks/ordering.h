/* Markers, barriers, migrations and user events. */
#pragma once

#include "capture/hooks/dispatch.h"

void hook_ordering(cl_icd_dispatch *table);
