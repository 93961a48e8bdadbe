/* A model that ignores its inputs can still give the recorded outputs. So two sessions run in step, one of
 * them with one input changed, until the outputs part. */
#include "base/clock.h"
#include "tools/compare/compare.h"
#include "trial/child.h"
#include "trial/feed.h"

#include <string.h>

/* State can delay a response, and an output that is a class or a flag may need many tries. */
enum { MIN_FRAMES = 4, MIN_FRAMES_WITH_STATE = 32, MAX_FRAMES = 256, STEADY_FRAMES = 2 };
static const double SECONDS_PER_INPUT = 2, BASE_TIMEOUT = 60, TIMEOUT_PER_FRAME = 8;

struct trial {
    const thneed_model *model;
    enum perturbation perturbation;
    struct feed plain, changed;
    enum response *of_inputs, *of_outputs;
};

static bool outputs_part(const struct trial *trial, size_t output)
{
    return !bytes_equal(session_output(trial->plain.session, output),
                        session_output(trial->changed.session, output));
}

/* Gives whether the bytes are now other than the recorded ones. */
static bool change_input(const struct trial *trial, size_t input, size_t frame)
{
    const thneed_port *port = &trial->model->inputs.items[input].info;
    uint8_t *bytes = trial->changed.inputs[input];
    make_input(trial->model, trial->perturbation, input, trial->model->frames.count + MAX_FRAMES + frame,
               bytes);
    /* Perturbed values keep within the recorded ones, which may all be the same. */
    if (trial->perturbation == PERTURB_VALUES && memcmp(bytes, trial->plain.inputs[input], port->size) == 0)
        for (size_t i = 0; i < port->size; i += thneed_type_size(port->type))
            bytes[i] ^= (uint8_t)(hash_number(frame, i) | (i == 0));
    return memcmp(bytes, trial->plain.inputs[input], port->size) != 0;
}

static thneed_status run_in_step(const struct trial *trial, size_t input, size_t frame)
{
    feed_set_frame(&trial->plain, frame);
    feed_set_frame(&trial->changed, frame);
    if (input != NONE && change_input(trial, input, frame) && trial->of_inputs[input] == RESPONSE_UNTRIED)
        trial->of_inputs[input] = RESPONSE_NONE;
    TRY(session_run_all_stages(trial->plain.session));
    return session_run_all_stages(trial->changed.session);
}

/* Gives whether nothing more is to be learnt from this input. */
static bool note_response(const struct trial *trial, size_t input)
{
    bool have_all_responded = true;
    for (size_t output = 0; output < trial->model->outputs.count; output++) {
        enum response *response = &trial->of_outputs[output];
        if (*response == RESPONSE_UNTRIED && trial->of_inputs[input] != RESPONSE_UNTRIED)
            *response = RESPONSE_NONE;
        if (*response != RESPONSE_ERRATIC && outputs_part(trial, output))
            *response = trial->of_inputs[input] = RESPONSE_SEEN;
        have_all_responded &= *response >= RESPONSE_SEEN || trial->model->outputs.items[output].info.optional;
    }
    return have_all_responded && trial->of_inputs[input] == RESPONSE_SEEN;
}

static size_t least_frames(const thneed_model *model)
{
    return model_role_size(model, ROLE_STATE) ? MIN_FRAMES_WITH_STATE : MIN_FRAMES;
}

static thneed_status try_input(const struct trial *trial, size_t input)
{
    TRY(session_reset(trial->plain.session));
    TRY(session_reset(trial->changed.session));
    double end = clock_seconds() + SECONDS_PER_INPUT;
    for (size_t frame = 0; frame < MAX_FRAMES; frame++) {
        TRY(run_in_step(trial, input, frame));
        bool has_tried_enough =
            trial->of_inputs[input] == RESPONSE_SEEN || frame >= least_frames(trial->model);
        if (note_response(trial, input) || (has_tried_enough && clock_seconds() > end))
            break;
    }
    return THNEED_OK;
}

static thneed_status respond_in_child(struct context *context, const void *data, FILE *reply)
{
    struct trial trial = *(const struct trial *)data;
    const thneed_model *model = trial.model;
    /* Without recorded frames the other inputs would be zeros, which hide a factor. */
    enum perturbation of_others = model->frames.count ? PERTURB_NOTHING : trial.perturbation;
    TRY(feed_open(context, model, NONE, of_others, &trial.plain));
    TRY(feed_open(context, model, NONE, of_others, &trial.changed));
    for (size_t frame = 0; frame < STEADY_FRAMES; frame++) {
        TRY(run_in_step(&trial, NONE, frame));
        for (size_t output = 0; output < model->outputs.count; output++)
            trial.of_outputs[output] =
                outputs_part(&trial, output) ? RESPONSE_ERRATIC : trial.of_outputs[output];
    }
    EACH (port, model->inputs)
        if (!port->info.optional)
            TRY(try_input(&trial, INDEX_IN(model->inputs, port)));
    size_t size = (model->inputs.count + model->outputs.count) * sizeof *trial.of_inputs;
    reply_put(reply, (struct bytes){(const uint8_t *)trial.of_inputs, size});
    return THNEED_OK;
}

/* Outputs that differ from run to run show nothing either way. */
static bool ignores_inputs(const thneed_model *model, const struct verification *verification)
{
    bool was_tried = false;
    for (size_t i = 0; i < model->outputs.count; i++) {
        if (verification->of_outputs[i] >= RESPONSE_SEEN)
            return false;
        was_tried |= verification->of_outputs[i] == RESPONSE_NONE;
    }
    return was_tried;
}

thneed_status test_response(struct arena *arena, const thneed_model *model, struct verification *verification)
{
    size_t inputs = model->inputs.count;
    struct trial trial = {model, PERTURB_VALUES,
                          .of_inputs = NEW(arena, enum response, inputs + model->outputs.count)};
    trial.of_outputs = trial.of_inputs + inputs;
    double timeout = BASE_TIMEOUT +
                     (double)inputs * (SECONDS_PER_INPUT + verification->replay_seconds * TIMEOUT_PER_FRAME *
                                                               (double)least_frames(model));
    struct bytes reply;
    /* An input may be an index or a count, with which a made-up value crashes or hangs a kernel. */
    thneed_status status =
        child_run(verification->device.choice, timeout, respond_in_child, &trial, arena, &reply);
    if (status == THNEED_ERROR_DEVICE) {
        trial.perturbation = PERTURB_ORDER;
        status = child_run(verification->device.choice, timeout, respond_in_child, &trial, arena, &reply);
    }
    if (status == THNEED_ERROR_DEVICE)
        verification->response_failure = arena_format(arena, "%s", thneed_last_error());
    else
        TRY(status);
    verification->of_inputs =
        status == THNEED_OK ? (enum response *)reply_take(&reply).data : trial.of_inputs;
    verification->of_outputs = verification->of_inputs + inputs;
    verification->ignores_inputs = ignores_inputs(model, verification);
    return THNEED_OK;
}
