/* Marks what no command can write as read-only weights, which a model's sessions share as one object. */
#pragma once

#include "analysis/effects/analyzed_model.h"

void mark_read_only(struct arena *arena, struct analyzed_model *analyzed);
