#include "cli/toolbox/differences.h"

#include <math.h>

void grid_add_difference(struct grid *grid, thneed_type type, const struct difference *difference)
{
    grid_add(grid, "%s", thneed_type_name(type));
    grid_add(grid, "%zu", difference->count);
    grid_add(grid, "%zu", difference->differing);
    grid_add(grid, isnan(difference->largest) ? "-" : "%.3g", difference->largest);
    grid_add(grid, isnan(difference->relative) ? "-" : "%.3g", difference->relative);
}

void warn_of_unused_tolerance(const char *name, thneed_type type, const struct difference *difference,
                              double tolerance)
{
    if (tolerance > 0 && type == THNEED_TYPE_UNKNOWN && difference->beyond)
        report(
            "warning: %s has no known type, so the tolerance does not apply. thneed edit --type gives it one",
            name);
}

void put_difference(struct json_writer *writer, cJSON *json, thneed_type type,
                    const struct difference *difference)
{
    PUT_TEXT(json, "type", thneed_type_name(type));
    PUT_SIZE(json, "elements", difference->count);
    PUT_SIZE(json, "differing", difference->differing);
    PUT_SIZE(json, "beyond_tolerance", difference->beyond);
    if (difference->first != NONE)
        PUT_SIZE(json, "first_element", difference->first);
    PUT_NUMBER(json, "largest_error", difference->largest);
    PUT_NUMBER(json, "relative_error", difference->relative);
}
