/* Functions reached by look-up bypass the hooks. Frameworks look up many that they never use, so the
 * recording is refused only when one is called. */
#pragma once

#include "capture/hooks/dispatch.h"

void hook_extensions(cl_icd_dispatch *table);
