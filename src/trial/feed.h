/* The frames that models are compared on: the recorded ones, and then perturbed ones without end. */
#pragma once

#include "replay/core/session.h"
#include "replay/opencl/context.h"

/* An input may be an index or a count, for which not every value will do. */
enum perturbation { PERTURB_NOTHING, PERTURB_ORDER, PERTURB_VALUES };

/* One input's bytes. The same frame number always gives the same. */
void make_input(const thneed_model *model, enum perturbation perturbation, size_t index, size_t frame,
                uint8_t *bytes);
/* Gives each output memory that the session owns. */
THNEED_CHECKED thneed_status session_keep_outputs(thneed_session *session);

static inline struct bytes session_output(const thneed_session *session, size_t index)
{
    return (struct bytes){session->outputs[index], session->model->outputs.items[index].info.size};
}

void session_set_recorded_inputs(thneed_session *session, const struct recorded_frame *frame);

struct feed {
    thneed_session *session;
    enum perturbation perturbation;
    uint8_t **inputs;
};

/* A session with memory for all its ports. Only for children, which release nothing. */
THNEED_CHECKED thneed_status feed_open(struct context *context, const thneed_model *model, size_t target,
                                       enum perturbation perturbation, struct feed *feed);

void feed_set_frame(const struct feed *feed, size_t frame);
/* Sets that frame and runs it. Puts each output into the reply, unless that is NULL. */
THNEED_CHECKED thneed_status feed_run(const struct feed *feed, size_t frame, FILE *reply);
