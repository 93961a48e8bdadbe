#pragma once

#include "thneed.h"

/* One line on stdout for what an output holds in one frame. */
void print_output_summary(size_t frame, const thneed_port *port, const void *data);
