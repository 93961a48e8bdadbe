/* What the app asked of its context and queue for the sake of speed. No hint changes a result. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { HINT_COUNT = 4, CONTEXT_PERF_HINT_QCOM = 0x40C2 };

struct hints {
    uint32_t values[HINT_COUNT]; /* as OpenCL has them; 0 where the app gave none */
};

static const struct hint_kind {
    const char *name, *extension;
    uint32_t property;
    bool is_of_queue; /* and not of the context */
} hint_kinds[HINT_COUNT] = {{"performance", "cl_qcom_perf_hint", CONTEXT_PERF_HINT_QCOM, false},
                            {"context_priority", "cl_qcom_priority_hint", 0x40C9, false},
                            {"queue_priority", "cl_khr_priority_hints", 0x1096, true},
                            {"queue_throttle", "cl_khr_throttle_hints", 0x1097, true}};
