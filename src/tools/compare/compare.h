/* A model against its recorded frames. All of it runs in child processes, so a crash is a finding. The arena
 * must end the process when it is exhausted. */
#pragma once

#include "tools/tensors/tensors.h"
#include "trial/comparison.h"
#include "trial/devices.h"

/* The first launch that does not leave the recorded memory behind. */
struct culprit {
    bool has_hashes; /* without them, nothing can be said */
    size_t frame;
    size_t command;  /* NONE if all launches agree */
    bool is_erratic; /* it also differs between two runs here */
};

enum response { RESPONSE_UNTRIED, RESPONSE_NONE, RESPONSE_SEEN, RESPONSE_ERRATIC };

struct verification {
    struct chosen_device device;
    struct difference *differences; /* for each frame, for each output */
    size_t first_wrong_frame;       /* NONE if all are within the tolerance */
    struct culprit culprit;
    double replay_seconds; /* with the start */
    /* Whether changing an input changed any output, and whether an output changed with any input. */
    enum response *of_inputs, *of_outputs;
    bool ignores_inputs;
    const char *response_failure; /* why that could not be found out, or NULL */
};

THNEED_CHECKED thneed_status verify_model(struct arena *arena, const thneed_model *model, const char *device,
                                          double tolerance, struct verification *verification);
/* Its last step. */
THNEED_CHECKED thneed_status test_response(struct arena *arena, const thneed_model *model,
                                           struct verification *verification);

/* Which tensor of one run stands for which of another. The arena must end the process when exhausted. */
struct kept_tensor {
    const struct tensor *tensor;
    size_t last_launch; /* later than the tensor's own, if several launches each wrote a slice */
    struct span hull;
    span_set places; /* of the bytes, from the view's start; not kept up for joined slices */
    LIST(uint8_t) bytes;
};
typedef LIST(struct kept_tensor) kept_list;

/* Runs a frame. */
THNEED_CHECKED thneed_status keep_tensors(struct arena *arena, const thneed_model *model,
                                          struct tensor_reader *reader, kept_list *kept);

struct pair {
    const struct kept_tensor *a, *b; /* a is NULL if b has no counterpart */
    thneed_type type;
    struct difference difference;
};

struct pairing {
    LIST(struct pair) pairs; /* in the order of the second run */
    bool is_by_values;       /* since the runs' launches are unlike */
};

/* Where the launches are unlike, tensors with other values are paired only if the outputs differ. */
struct pairing pair_tensors(struct arena *arena, kept_list a, kept_list b, bool outputs_differ,
                            double tolerance);
