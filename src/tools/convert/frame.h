/* Lowers a whole frame: its ports, its order and its memory. */
#pragma once

#include "tools/convert/lowering.h"

/* The programs keep their options and binaries. */
THNEED_CHECKED thneed_status lower_model(struct lowering *lowering);
