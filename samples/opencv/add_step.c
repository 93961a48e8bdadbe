/* The host steps of MobileNetV2 at 224x224. OpenCV's kernel for a residual sum cannot take the 7x7 layers, so
 * it adds those two on the CPU:
 *
 *     cc -shared -fPIC -I include samples/opencv/add_step.c -o add_step.so
 *     replay mobilenet.thneed frames.bin --step add_step.so -o scores.bin
 */
#include <thneed.h>

int thneed_host_step(size_t stage, const thneed_step_port *wanted, const thneed_step_port *known)
{
    (void)stage;
    /* OpenCV maps whole buffers, and the terms lie at their starts. */
    const float *one = known[0].data, *other = known[1].data;
    float *sum = wanted->data;
    for (size_t i = 0; i < wanted->size / sizeof *sum; i++)
        sum[i] = one[i] + other[i];
    return 0;
}
