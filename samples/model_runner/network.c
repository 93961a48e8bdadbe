#include "network.h"

#include <assert.h>
#include <err.h>
#include <stdlib.h>

#include "device.h"
#include "embedded.h"

enum {
    FILTER_TAPS = 3 * 3,
    SLICE_CHANNELS = 4,
    CONVOLUTION_ITEM_CHANNELS = 16,
    FIRST_CHANNELS = 16,
    SECOND_CHANNELS = 32,
    FEATURE_SIDE = IMAGE_SIDE / 4,
    MAX_LAYERS = 8,
    MAX_OBJECTS = 16,
};

/* The layout of data/weights.bin. */
struct weights {
    cl_half first_filters[FILTER_TAPS][SLICE_CHANNELS][FIRST_CHANNELS];
    cl_half first_biases[FIRST_CHANNELS];
    cl_half second_filters[FILTER_TAPS][FIRST_CHANNELS][SECOND_CHANNELS];
    cl_half second_biases[SECOND_CHANNELS];
    cl_half dense_weights[CLASS_COUNT][FEATURE_SIDE][FEATURE_SIDE][SECOND_CHANNELS];
    cl_half dense_biases[CLASS_COUNT];
};

/* A square of activations, laid out as kernels/features.cl describes. */
struct tensor {
    cl_mem image;
    size_t side;
    size_t channels;
};

struct layer {
    const char *name;
    cl_kernel kernel;
    cl_uint bound_arguments;
    size_t global_size[3];
};

struct network {
    struct device device;
    cl_program features;
    cl_program classifier;
    cl_sampler zero_border;
    cl_mem pixels;
    cl_mem probabilities;
    cl_mem objects[MAX_OBJECTS];
    size_t object_count;
    struct layer layers[MAX_LAYERS];
    size_t layer_count;
};

static cl_mem own_object(struct network *network, cl_mem object)
{
    assert(network->object_count < MAX_OBJECTS);
    network->objects[network->object_count++] = object;
    return object;
}

static cl_mem add_buffer(struct network *network, size_t size, const void *contents)
{
    return own_object(network, device_create_buffer(&network->device, size, contents));
}

static cl_mem add_image(struct network *network, size_t columns, size_t rows, size_t channels,
                        const void *contents)
{
    size_t width = columns * channels / SLICE_CHANNELS;
    return own_object(network, device_create_half_image(&network->device, width, rows, contents));
}

static struct tensor add_tensor(struct network *network, size_t side, size_t channels)
{
    return (struct tensor){add_image(network, side, side, channels, NULL), side, channels};
}

static struct layer *add_layer(struct network *network, cl_program program, const char *name, size_t width,
                               size_t height, size_t depth)
{
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, name, &status);
    check_opencl(status, name);
    assert(network->layer_count < MAX_LAYERS);
    struct layer *layer = &network->layers[network->layer_count++];
    *layer = (struct layer){.name = name, .kernel = kernel, .global_size = {width, height, depth}};
    return layer;
}

static void bind_value(struct layer *layer, size_t size, const void *value)
{
    check_opencl(clSetKernelArg(layer->kernel, layer->bound_arguments++, size, value), layer->name);
}

static void bind_object(struct layer *layer, cl_mem object)
{
    bind_value(layer, sizeof(cl_mem), &object);
}

static struct tensor add_normalization(struct network *network, cl_mem pixels)
{
    struct tensor output = add_tensor(network, IMAGE_SIDE, SLICE_CHANNELS);
    struct layer *layer =
        add_layer(network, network->features, "normalize_pixels", IMAGE_SIDE, IMAGE_SIDE, 1);
    bind_object(layer, pixels);
    bind_object(layer, output.image);
    return output;
}

static struct tensor add_convolution(struct network *network, struct tensor input, size_t channels,
                                     const void *filters, const cl_half *biases)
{
    struct tensor output = add_tensor(network, input.side, channels);
    cl_int input_slices = (cl_int)(input.channels / SLICE_CHANNELS);
    size_t filters_size = FILTER_TAPS * input.channels * channels * sizeof(cl_half);
    struct layer *layer = add_layer(network, network->features, "convolve3x3_relu", output.side, output.side,
                                    channels / CONVOLUTION_ITEM_CHANNELS);
    bind_object(layer, input.image);
    bind_value(layer, sizeof(cl_sampler), &network->zero_border);
    bind_value(layer, sizeof input_slices, &input_slices);
    bind_object(layer, add_buffer(network, filters_size, filters));
    bind_object(layer, add_buffer(network, channels * sizeof(cl_half), biases));
    bind_object(layer, output.image);
    return output;
}

static struct tensor add_max_pool(struct network *network, struct tensor input)
{
    struct tensor output = add_tensor(network, input.side / 2, input.channels);
    struct layer *layer = add_layer(network, network->features, "max_pool2x2", output.side, output.side,
                                    output.channels / SLICE_CHANNELS);
    bind_object(layer, input.image);
    bind_object(layer, output.image);
    return output;
}

static cl_mem add_dense(struct network *network, struct tensor input, const void *weights,
                        const cl_half *biases)
{
    cl_mem logits = add_buffer(network, CLASS_COUNT * sizeof(float), NULL);
    struct layer *layer = add_layer(network, network->classifier, "dense", CLASS_COUNT, 1, 1);
    bind_object(layer, input.image);
    bind_object(layer, add_image(network, input.side, CLASS_COUNT * input.side, input.channels, weights));
    bind_object(layer, add_buffer(network, CLASS_COUNT * sizeof(cl_half), biases));
    bind_object(layer, logits);
    return logits;
}

static cl_mem add_softmax(struct network *network, cl_mem logits)
{
    cl_mem probabilities = add_buffer(network, CLASS_COUNT * sizeof(float), NULL);
    struct layer *layer = add_layer(network, network->classifier, "softmax", CLASS_COUNT, 1, 1);
    bind_object(layer, logits);
    bind_object(layer, probabilities);
    return probabilities;
}

static void add_layers(struct network *network, const struct weights *weights)
{
    network->pixels = add_buffer(network, IMAGE_BYTES, NULL);
    struct tensor tensor = add_normalization(network, network->pixels);
    tensor = add_convolution(network, tensor, FIRST_CHANNELS, weights->first_filters, weights->first_biases);
    tensor = add_max_pool(network, tensor);
    tensor =
        add_convolution(network, tensor, SECOND_CHANNELS, weights->second_filters, weights->second_biases);
    tensor = add_max_pool(network, tensor);
    cl_mem logits = add_dense(network, tensor, weights->dense_weights, weights->dense_biases);
    network->probabilities = add_softmax(network, logits);
}

struct network *network_create(void)
{
    if (trained_weights_size != sizeof(struct weights))
        errx(EXIT_FAILURE, "the weights have %u bytes, not %zu", trained_weights_size,
             sizeof(struct weights));
    struct network *network = calloc(1, sizeof *network);
    if (!network)
        err(EXIT_FAILURE, "creating the network");

    network->device = device_open();
    network->features = device_build_program(&network->device, features_source);
    network->classifier = device_build_program(&network->device, classifier_source);
    cl_int status;
    network->zero_border =
        clCreateSampler(network->device.context, CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, &status);
    check_opencl(status, "creating a sampler");
    add_layers(network, (const void *)trained_weights);
    return network;
}

void network_destroy(struct network *network)
{
    if (!network)
        return;
    for (size_t i = 0; i < network->layer_count; i++)
        clReleaseKernel(network->layers[i].kernel);
    for (size_t i = 0; i < network->object_count; i++)
        clReleaseMemObject(network->objects[i]);
    clReleaseSampler(network->zero_border);
    clReleaseProgram(network->classifier);
    clReleaseProgram(network->features);
    device_close(&network->device);
    free(network);
}

void network_classify(struct network *network, const uint8_t pixels[IMAGE_BYTES],
                      float probabilities[CLASS_COUNT])
{
    cl_command_queue queue = network->device.queue;
    cl_int status =
        clEnqueueWriteBuffer(queue, network->pixels, CL_FALSE, 0, IMAGE_BYTES, pixels, 0, NULL, NULL);
    check_opencl(status, "uploading an image");
    for (size_t i = 0; i < network->layer_count; i++) {
        const struct layer *layer = &network->layers[i];
        status =
            clEnqueueNDRangeKernel(queue, layer->kernel, 3, NULL, layer->global_size, NULL, 0, NULL, NULL);
        check_opencl(status, layer->name);
    }
    status = clEnqueueReadBuffer(queue, network->probabilities, CL_TRUE, 0, CLASS_COUNT * sizeof(float),
                                 probabilities, 0, NULL, NULL);
    check_opencl(status, "reading the probabilities");
}
