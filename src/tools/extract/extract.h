/* Writing parts of a model into a folder. */
#pragma once

#include "analysis/analysis.h"
#include "replay/core/session.h"
#include "serialize/arrays/npy.h"

struct extracted_file {
    const char *path, *content;
    size_t size;
};

struct extraction {
    struct arena *arena; /* ends the process when it is exhausted */
    const char *folder;
    bool as_arrays;
    LIST(struct extracted_file) files;
};

struct extract_request {
    bool sources, binaries, weights, recorded;
    word_list tensors; /* places, or "all" */
    const char *range; /* of launches, as FIRST-LAST */
    /* For the last two, which run the model */
    const char *device;
    word_list inputs;
    size_t frame;
};

THNEED_CHECKED thneed_status extract_parts(const thneed_model *model, const struct extract_request *request,
                                           struct extraction *to);

/* A name may hold text from the model. All of it but letters, digits, - and _ becomes _. */
THNEED_CHECKED thneed_status extract_bytes(struct extraction *extraction, const char *name,
                                           const char *suffix, struct bytes bytes, const char *content);
/* As raw bytes or as an array. Without a rank, the shape is one axis. */
THNEED_CHECKED thneed_status extract_array(struct extraction *extraction, const char *name,
                                           struct bytes bytes, thneed_type type, struct npy_shape shape,
                                           const char *content);
THNEED_CHECKED thneed_status extract_model(struct extraction *extraction, const char *name,
                                           const thneed_model *model, const char *content);

/* A range of launches as a model of its own. What they take from the rest of the frame becomes its inputs,
 * and what they write its outputs.
 * Runs one frame of the session, which becomes the slice's recorded frame. launches holds launches' numbers.
 * The slice lives in the arena, which must end the process when it is exhausted. */
THNEED_CHECKED thneed_status cut_slice(struct arena *arena, const struct analysis *analysis,
                                       thneed_session *session, struct span launches, thneed_model *slice);
