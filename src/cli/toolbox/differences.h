/* How verify and diff show a difference. */
#pragma once

#include "cli/common/subcommand.h"
#include "cli/common/text_table.h"
#include "trial/comparison.h"

#define TOLERANCE_HELP                                                                                       \
    "      --tolerance T    let each float be off by T, times its magnitude where that is above 1\n"
#define DIFFERENCE_HEADINGS "type,>elements,>differ,>largest error,>relative error"

void grid_add_difference(struct grid *grid, thneed_type type, const struct difference *difference);
void warn_of_unused_tolerance(const char *name, thneed_type type, const struct difference *difference,
                              double tolerance);
void put_difference(struct json_writer *writer, cJSON *json, thneed_type type,
                    const struct difference *difference);
