#pragma once

#include "tools/inspect/inspect.h"

/* thneed info, for scripts. */
void put_info(const struct outline *outline);
