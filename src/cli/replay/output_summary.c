#include "cli/replay/output_summary.h"

#include "base/bytes.h"
#include "base/number.h"

#include <math.h>
#include <stdio.h>

enum { SHOWN_ELEMENTS = 4, SHOWN_BYTES = 16 };

static void print_statistics(thneed_type type, const void *data, size_t count)
{
    double low = INFINITY, high = -INFINITY, sum = 0;
    size_t highest = 0, finite = 0;
    for (size_t i = 0; i < count; i++) {
        double value = element_value(type, data, i);
        if (!isfinite(value))
            continue;
        highest = value > high ? i : highest;
        low = fmin(low, value);
        high = fmax(high, value);
        sum += value;
        finite++;
    }
    if (finite)
        printf("  min %.5g, mean %.5g, max %.5g at %zu", low, sum / (double)finite, high, highest);
    if (finite < count)
        printf("  (%zu not finite)", count - finite);
}

void print_output_summary(size_t frame, const thneed_port *port, const void *data)
{
    size_t count = port->size / thneed_type_size(port->type);
    printf("frame %zu  %s  ", frame, port->name);
    if (port->type == THNEED_TYPE_UNKNOWN) {
        printf("%zu byte%s: ", count, plural(count));
        for (size_t i = 0; i < min_size(count, SHOWN_BYTES); i++)
            printf("%02x", ((const uint8_t *)data)[i]);
        puts(count > SHOWN_BYTES ? "..." : "");
        return;
    }
    printf("%s[%zu]:", thneed_type_name(port->type), count);
    for (size_t i = 0; i < min_size(count, SHOWN_ELEMENTS); i++)
        printf(port->type >= THNEED_TYPE_FLOAT16 ? " %.5g" : " %.0f", element_value(port->type, data, i));
    if (count > SHOWN_ELEMENTS) {
        printf(" ...");
        print_statistics(port->type, data, count);
    }
    putchar('\n');
}
