/* An ordinary OpenCL app: it classifies Fashion-MNIST images. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "embedded.h"
#include "frames.h"
#include "network.h"

static const char usage[] =
    "usage: model_runner [INPUT OUTPUT]\n"
    "\n"
    "Classifies Fashion-MNIST images. Without arguments, prints its predictions for a few built-in ones.\n"
    "INPUT holds 28x28 grey images of 784 bytes each. OUTPUT gets 10 float32 probabilities for each.\n";

static const char *const class_names[CLASS_COUNT] = {
    "T-shirt/top", "Trouser", "Pullover", "Dress", "Coat", "Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot",
};

static size_t likeliest_class(const float probabilities[CLASS_COUNT])
{
    size_t likeliest = 0;
    for (size_t i = 1; i < CLASS_COUNT; i++) {
        if (probabilities[i] > probabilities[likeliest])
            likeliest = i;
    }
    return likeliest;
}

static void classify_test_images(void)
{
    struct network *network = network_create();
    for (size_t i = 0; i < test_labels_size; i++) {
        float probabilities[CLASS_COUNT];
        network_classify(network, &test_images[i * IMAGE_BYTES], probabilities);
        size_t prediction = likeliest_class(probabilities);
        printf("image %2zu: %-11s %5.1f%%", i, class_names[prediction],
               100.0 * (double)probabilities[prediction]);
        if (prediction != test_labels[i])
            printf("  (wrong: labelled %s)", class_names[test_labels[i]]);
        putchar('\n');
    }
    network_destroy(network);
}

static void classify_file(const char *input_path, const char *output_path)
{
    struct frame_file input = frame_file_open(input_path, "rb");
    struct frame_file output = frame_file_open(output_path, "wb");
    struct network *network = network_create();

    uint8_t pixels[IMAGE_BYTES];
    float probabilities[CLASS_COUNT];
    while (frame_file_read(&input, pixels, sizeof pixels)) {
        network_classify(network, pixels, probabilities);
        frame_file_write(&output, probabilities, sizeof probabilities);
    }

    network_destroy(network);
    frame_file_close(&output);
    frame_file_close(&input);
}

int main(int argc, char **argv)
{
    if (argc == 1) {
        classify_test_images();
    } else if (argc == 3) {
        classify_file(argv[1], argv[2]);
    } else if (strcmp(argv[1], "--help") == 0) {
        (void)fputs(usage, stdout);
    } else {
        (void)fputs(usage, stderr);
        return 2;
    }
    return EXIT_SUCCESS;
}
