#pragma once

#include "distill/draft.h"

/* Whether, in every frame, the host had the output's bytes before it gave the device the column's event. */
bool host_saw_before(const struct draft *draft, const struct channel *output, const struct column *column);
/* Whether bytes are too many and too varied to equal others by chance, as two zeros do. */
bool is_telling(struct bytes bytes);
/* Whether the input's bytes may differ in frames to come. Where nothing was seen to vary, any may. */
bool may_vary(const struct draft *draft, const struct channel *input);
