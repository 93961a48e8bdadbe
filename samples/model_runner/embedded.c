#include "embedded.h"

/* Defines `name` and `name_size`. The path is relative to the repository's root, where make runs. */
#define EMBED(name, path)                                                                                    \
    __asm__(".pushsection .rodata\n"                                                                         \
            ".global " #name ", " #name "_size\n"                                                            \
            ".balign 16\n" #name ":\n"                                                                       \
            ".incbin \"" path "\"\n"                                                                         \
            "1: .byte 0\n"                                                                                   \
            ".balign 4\n" #name "_size:\n"                                                                   \
            ".int 1b - " #name "\n"                                                                          \
            ".popsection\n")

EMBED(features_source, "kernels/features.cl");
EMBED(classifier_source, "kernels/classifier.cl");
EMBED(trained_weights, "samples/model_runner/data/weights.bin");
EMBED(test_images, "samples/model_runner/data/images.bin");
EMBED(test_labels, "samples/model_runner/data/labels.bin");
