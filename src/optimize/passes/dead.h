/* Drops the commands whose results nobody uses. None of them can write a byte that, on any input, reaches an
 * output, the state or a launch with side effects. */
#pragma once

#include "optimize/core/optimizer.h"

pass_function drop_dead_commands;
