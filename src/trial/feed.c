#include "trial/feed.h"

#include "base/half.h"
#include "base/number.h"
#include "replay/cpu/backend.h"
#include "replay/opencl/backend.h"
#include "trial/child.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { KINDS_OF_FRAME = 4, SMALL_INTEGERS = 16 };

struct source {
    const thneed_model *model;
    const struct port *port;
    size_t index, width, count; /* of the port, and of its elements */
    unsigned short seed[3];
};

static size_t random_below(struct source *source, size_t bound)
{
    return (size_t)(erand48(source->seed) * (double)bound);
}

static const uint8_t *recorded(const struct source *source, size_t frame)
{
    const thneed_model *model = source->model;
    return model->frames.count
               ? model->frames.items[frame % model->frames.count].inputs.items[source->index].data
               : source->port->initial.data;
}

static void shuffle(struct source *source, uint8_t *bytes)
{
    for (size_t i = 0; i < source->count; i++) {
        const uint8_t *frame = recorded(source, random_below(source, source->model->frames.count));
        memcpy(bytes + i * source->width, frame + random_below(source, source->count) * source->width,
               source->width);
    }
}

/* Of either sign, around the recorded magnitude or far from it. Every bit of the fraction is random, so that
 * any change in rounding shows. */
static void draw_floats(struct source *source, size_t frame, uint8_t *bytes)
{
    static const double scales[KINDS_OF_FRAME] = {1, 1, 16, 1.0 / 16};
    double magnitude = 0;
    for (size_t i = 0; i < source->count; i++) {
        double recorded_size = fabs(element_value(source->port->info.type, bytes, i));
        magnitude = isfinite(recorded_size) ? fmax(magnitude, recorded_size) : magnitude;
    }
    magnitude = (magnitude > 0 ? magnitude : 1) * scales[frame % KINDS_OF_FRAME];
    for (size_t i = 0; i < source->count; i++) {
        double number = (2 * erand48(source->seed) - 1) * magnitude;
        float single = (float)number;
        uint16_t half = half_from_double(fmax(fmin(number, HALF_MAX), -HALF_MAX));
        const void *forms[] = {&half, &single, &number};
        memcpy(bytes + i * source->width, forms[source->width / 4], source->width);
    }
}

/* Within the recorded bounds, which an index must keep. */
static void draw_integers(struct source *source, uint8_t *bytes)
{
    double low = INFINITY, high = -INFINITY;
    for (size_t frame = 0; frame < source->model->frames.count; frame++)
        for (size_t i = 0; i < source->count; i++) {
            double number = element_value(source->port->info.type, recorded(source, frame), i);
            low = fmin(low, number);
            high = fmax(high, number);
        }
    if (source->model->frames.count == 0) {
        low = 0;
        high = source->width == 1 ? UINT8_MAX : SMALL_INTEGERS - 1;
    }
    for (size_t i = 0; i < source->count; i++) {
        double number = floor(low + erand48(source->seed) * (high - low + 1));
        uint64_t bits = number < 0        ? (uint64_t)(int64_t)number
                        : number < 0x1p64 ? (uint64_t)number
                                          : UINT64_MAX;
        memcpy(bytes + i * source->width, &bits, source->width);
    }
}

void make_input(const thneed_model *model, enum perturbation perturbation, size_t index, size_t frame,
                uint8_t *bytes)
{
    const thneed_port *info = &model->inputs.items[index].info;
    bool is_float = info->type >= THNEED_TYPE_FLOAT16, is_typed = info->type != THNEED_TYPE_UNKNOWN;
    size_t width =
        !is_typed && info->size % sizeof(float) == 0 ? sizeof(float) : thneed_type_size(info->type);
    struct source source = {model, &model->inputs.items[index], index, width, info->size / width, {0}};
    uint64_t seed = hash_number(index, frame);
    memcpy(source.seed, &seed, sizeof source.seed);
    const uint8_t *original = recorded(&source, frame);
    if (original)
        memcpy(bytes, original, info->size);
    else
        memset(bytes, 0, info->size);
    /* What never changed in the app is likely to be a size, unless it is floating-point. */
    if (frame < model->frames.count || perturbation == PERTURB_NOTHING || (info->optional && !is_float))
        return;
    bool draws = perturbation == PERTURB_VALUES && (!original || (is_typed && frame % KINDS_OF_FRAME));
    if (draws && is_float)
        draw_floats(&source, frame, bytes);
    else if (draws)
        draw_integers(&source, bytes);
    else if (original)
        shuffle(&source, bytes);
}

void feed_set_frame(const struct feed *feed, size_t frame)
{
    for (size_t i = 0; i < feed->session->model->inputs.count; i++)
        make_input(feed->session->model, feed->perturbation, i, frame, feed->inputs[i]);
}

thneed_status feed_run(const struct feed *feed, size_t frame, FILE *reply)
{
    feed_set_frame(feed, frame);
    TRY(session_run_all_stages(feed->session));
    for (size_t i = 0; reply && i < feed->session->model->outputs.count; i++)
        reply_put(reply, session_output(feed->session, i));
    return THNEED_OK;
}

thneed_status session_keep_outputs(thneed_session *session)
{
    for (size_t i = 0; i < session->model->outputs.count; i++) {
        session->outputs[i] = NEW(&session->arena, uint8_t, session->model->outputs.items[i].info.size);
        if (!session->outputs[i])
            return FAIL_MEMORY();
    }
    return THNEED_OK;
}

void session_set_recorded_inputs(thneed_session *session, const struct recorded_frame *frame)
{
    EACH (input, frame->inputs)
        session->inputs[INDEX_IN(frame->inputs, input)] = input->data;
}

thneed_status feed_open(struct context *context, const thneed_model *model, size_t target,
                        enum perturbation perturbation, struct feed *feed)
{
    *feed = (struct feed){NULL, perturbation, NEW(&context->arena, uint8_t *, model->inputs.count)};
    TRY(context->handle
            ? session_create(context, model,
                             target == NONE ? SUBMIT_PLAIN : model->targets.items[target].submission,
                             &feed->session)
            : cpu_session_open(model, &(thneed_session_options){0}, &feed->session));
    feed->session->selection = ALL_ENTRIES;
    for (size_t i = 0; i < model->inputs.count; i++)
        feed->session->inputs[i] = feed->inputs[i] =
            NEW(&context->arena, uint8_t, model->inputs.items[i].info.size);
    feed_set_frame(feed, 0);
    return session_keep_outputs(feed->session);
}
