/* Converting tensor elements from one type to another, without changing them in silence. */
#pragma once

#include "base/error.h"

/* Floats round to a narrower float. Any other change of value fails, and `failed` gets the element's index.
 * Both types must be known. Neither array need be aligned. */
THNEED_CHECKED thneed_status elements_convert(thneed_type from_type, const void *from, thneed_type to_type,
                                              void *to, size_t count, size_t *failed);
