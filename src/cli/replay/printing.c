#include "cli/replay/printing.h"

#include "base/bytes.h"
#include "base/number.h"

#include <math.h>
#include <stdlib.h>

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

static void print_sizes(const char *title, const size_t *sizes, size_t count)
{
    fprintf(stderr, "  %s", title);
    for (size_t axis = 0; axis < count; axis++)
        fprintf(stderr, "%s%zu", axis ? " x " : " ", sizes[axis]);
}

static void print_launch(void *level, thneed_session *session, const thneed_launch *launch)
{
    (void)session;
    char name[256];
    snprintf(name, sizeof name, "%s", launch->kernel);
    fprintf(stderr, "frame %zu launch %3zu  %-40s", launch->frame, launch->number, make_printable(name));
    print_sizes("global", launch->global_size, launch->dimensions);
    if (launch->local_size[0])
        print_sizes("local", launch->local_size, launch->dimensions);
    fputc('\n', stderr);
    for (size_t i = 0; *(const size_t *)level >= 2 && i < launch->argument_count; i++)
        fprintf(stderr, "    argument %zu: %s\n", i, launch->arguments[i]);
}

thneed_status print_launches_if_asked(thneed_session *session)
{
    static size_t level;
    const char *text = getenv("THNEED_DEBUG");
    if (text && *text && !parse_count(text, &level))
        return FAIL(THNEED_ERROR_USAGE, "THNEED_DEBUG is \"%s\", expected 0, 1 or 2", text);
    return level ? thneed_session_set_observer(session, print_launch, &level) : THNEED_OK;
}
