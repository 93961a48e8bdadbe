/* Calls whose effect a model cannot hold. They work for the app as ever, and end the recording if they
 * succeed. */
#pragma once

#include "capture/hooks/dispatch.h"

void hook_refusals(cl_icd_dispatch *table);
