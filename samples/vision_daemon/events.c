#include "events.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static void end_event(void)
{
    if (puts("}") == EOF || fflush(stdout) != 0)
        err(EXIT_FAILURE, "cannot write standard output");
}

/* Names and messages can quote a damaged file, so their bytes need not be UTF-8. */
static void print_string(const char *text)
{
    putchar('"');
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++)
        printf(*byte < ' ' || *byte > '~' || *byte == '"' || *byte == '\\' ? "\\u%04x" : "%c", *byte);
    putchar('"');
}

void print_ready(const thneed_port *input, struct picture_size size, size_t frame_bytes)
{
    printf("{\"event\":\"ready\",\"frame_bytes\":%zu,\"input\":{\"type\":\"%s\",\"width\":%zu,\"height\":%zu,"
           "\"channels\":%zu}",
           frame_bytes, thneed_type_name(input->type), size.width, size.height, size.channels);
    end_event();
}

static double half_value(uint16_t bits)
{
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    if (exponent == 31)
        return NAN;
    return (bits >> 15 ? -1 : 1) * (exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24));
}

static double score_at(thneed_type type, const void *scores, size_t index)
{
    switch (type) {
    case THNEED_TYPE_INT8:
        return ((const int8_t *)scores)[index];
    case THNEED_TYPE_INT16:
        return ((const int16_t *)scores)[index];
    case THNEED_TYPE_UINT16:
        return ((const uint16_t *)scores)[index];
    case THNEED_TYPE_INT32:
        return ((const int32_t *)scores)[index];
    case THNEED_TYPE_UINT32:
        return ((const uint32_t *)scores)[index];
    case THNEED_TYPE_INT64:
        return (double)((const int64_t *)scores)[index];
    case THNEED_TYPE_UINT64:
        return (double)((const uint64_t *)scores)[index];
    case THNEED_TYPE_FLOAT16:
        return half_value(((const uint16_t *)scores)[index]);
    case THNEED_TYPE_FLOAT32:
        return ((const float *)scores)[index];
    case THNEED_TYPE_FLOAT64:
        return ((const double *)scores)[index];
    default:
        return ((const uint8_t *)scores)[index];
    }
}

struct ranked {
    size_t index;
    double score;
};

static bool ranks_before(struct ranked one, struct ranked other)
{
    return one.score > other.score || (one.score == other.score && one.index < other.index);
}

/* JSON has no words for scores that are not finite, so they are left out. */
static void print_top_scores(const thneed_port *port, const void *scores, size_t top_count)
{
    size_t count = port->size / thneed_type_size(port->type);
    struct ranked previous = {0, INFINITY};
    putchar('[');
    for (size_t rank = 0; rank < top_count; rank++) {
        struct ranked best = {0, -INFINITY};
        for (size_t i = 0; i < count; i++) {
            struct ranked candidate = {i, score_at(port->type, scores, i)};
            if (isfinite(candidate.score) && ranks_before(previous, candidate) &&
                ranks_before(candidate, best))
                best = candidate;
        }
        if (!isfinite(best.score))
            break;
        printf("%s{\"index\":%zu,\"score\":%.*g}", rank ? "," : "", best.index,
               port->type == THNEED_TYPE_FLOAT32 ? 9 : 17, best.score);
        previous = best;
    }
    putchar(']');
}

void print_frame(uint64_t frame, double latency, const struct network *network, size_t slot, size_t top_count)
{
    printf("{\"event\":\"frame\",\"frame\":%" PRIu64 ",\"latency_ms\":%.3f,\"outputs\":{", frame,
           latency * 1e3);
    const char *separator = "";
    const thneed_port *port;
    for (size_t i = 0; (port = thneed_model_output(network->model, i)); i++) {
        if (port->optional)
            continue;
        printf("%s", separator);
        print_string(port->name);
        putchar(':');
        print_top_scores(port, network_result(network, slot, i), top_count);
        separator = ",";
    }
    putchar('}');
    end_event();
}

void print_reload(const char *error)
{
    printf("{\"event\":\"reload\",\"ok\":%s", error ? "false,\"error\":" : "true");
    if (error)
        print_string(error);
    end_event();
}

void print_latencies(const struct latencies *latencies)
{
    static const unsigned percents[] = {50, 90, 99};
    printf("{\"event\":\"latency\",\"frames\":%" PRIu64, latencies->count);
    for (size_t i = 0; i < sizeof percents / sizeof *percents; i++)
        printf(",\"p%u_ms\":%.3f", percents[i], latencies_percentile(latencies, percents[i]) * 1e3);
    printf(",\"max_ms\":%.3f", latencies->longest * 1e3);
    end_event();
}
