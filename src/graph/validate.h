/* What the validator's files share. */
#pragma once

#include "graph/model.h"

#define REQUIRE(condition, ...)                                                                              \
    do {                                                                                                     \
        if (!(condition))                                                                                    \
            return FAIL(THNEED_ERROR_FORMAT, __VA_ARGS__);                                                   \
    } while (0)

#define REQUIRE_INDEX(index, list, noun) REQUIRE((index) < (list).count, "there is no " noun " %zu", index)

static const uint64_t MAX_TOTAL_MEMORY = (uint64_t)1 << 40;

/* For a model whose memory and ports have been checked. */
THNEED_CHECKED thneed_status check_commands(const thneed_model *model, struct arena *scratch);
/* Entry points and formulas, after the ports. */
THNEED_CHECKED thneed_status check_variation(const thneed_model *model);
THNEED_CHECKED thneed_status check_varying(const thneed_model *model, const struct command *command);
