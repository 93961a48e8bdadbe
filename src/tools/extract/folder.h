/* The folder that thneed extract fills, and its list of what it wrote. */
#pragma once

#include "cli/common/subcommand.h"
#include "serialize/arrays/npy.h"

struct extracted_file {
    const char *path, *content;
    size_t size;
};

struct extraction {
    struct tool tool;
    const char *folder;
    bool as_arrays;
    LIST(struct extracted_file) files;
};

/* A name may hold text from the model. All of it but letters, digits, - and _ becomes _. */
THNEED_CHECKED thneed_status extract_bytes(struct extraction *extraction, const char *name,
                                           const char *suffix, struct bytes bytes, const char *content);
/* As raw bytes or as an array. Without a rank, the shape is one axis. */
THNEED_CHECKED thneed_status extract_array(struct extraction *extraction, const char *name,
                                           struct bytes bytes, thneed_type type, struct npy_shape shape,
                                           const char *content);
THNEED_CHECKED thneed_status extract_model(struct extraction *extraction, const char *name,
                                           const thneed_model *model, const char *content);
THNEED_CHECKED thneed_status print_extraction(struct extraction *extraction);
