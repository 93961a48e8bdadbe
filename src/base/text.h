/* Any bytes as text that JSON can hold. */
#pragma once

#include "base/arena.h"

/* U+FFFD stands for each byte that is not UTF-8, and U+2400 for NUL. The arena must not give NULL. */
const char *text_from_bytes(struct arena *arena, struct bytes bytes);
