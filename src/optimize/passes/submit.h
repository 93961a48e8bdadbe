/* Races the two ways of submitting a frame. The present one stays unless the other is faster beyond noise. */
#pragma once

#include "optimize/core/optimizer.h"

pass_function choose_way_to_submit;
