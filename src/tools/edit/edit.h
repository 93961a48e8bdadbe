/* Changing a stored model: what thneed edit and thneed compile do. */
#pragma once

#include "graph/naming.h"
#include "tools/tensors/tensors.h"

struct assignment {
    const char *target, *value;
};
typedef LIST(struct assignment) assignment_list;

/* A thneed_type, or NONE. */
size_t parse_type(const char *text);
/* "1x3x224", "1,3,224" or "(1, 3, 224)". NULL if it is no shape. */
size_t *parse_shape(struct arena *arena, const char *text, size_t *rank);

struct edits {
    assignment_list names, types, shapes, exposures, weights;
    const char *like;   /* an ONNX file */
    const char *device; /* on which exposures and weights run the model, to record its frames again */
};

/* The names all at once, so that two ports can swap theirs. Then what the ONNX file says, and then types and
 * shapes, by a port's new name or its old. The model's arena must end the process when it is exhausted. */
THNEED_CHECKED thneed_status edit_ports(thneed_model *model, const struct edits *edits);
/* For those of the types whose target is LAUNCH:ARGUMENT. */
THNEED_CHECKED thneed_status edit_argument_types(thneed_model *model, assignment_list types);

/* Making outputs of tensors. The model's arena must end the process when it is exhausted. */
struct exposure {
    const char *name; /* NULL for one made from the place */
    struct launch_place place;
};

/* Adds them after the other outputs. The recorded frames get no values for them, and the analysis no longer
 * fits the model. */
THNEED_CHECKED thneed_status expose_tensors(thneed_model *model, const struct analysis *analysis,
                                            struct exposure *exposures, size_t count);

THNEED_CHECKED thneed_status edit_model(thneed_model *model, const struct edits *edits);

struct compile_options {
    const char *input, *output, *device;
    bool strips_sources, strips_other_binaries, strips_frames;
    unsigned instruction_sets; /* a flag for each that machine code is wanted for; 0 for this CPU's best */
    double tolerance;
};

/* Writes the model with the device's binaries, checks those by running them, and says what it wrote. */
THNEED_CHECKED thneed_status compile_model(thneed_model *model, const struct compile_options *options);
/* Likewise, with machine code. */
THNEED_CHECKED thneed_status compile_for_cpu(thneed_model *model, const struct compile_options *options);
