/* The classifier of model_runner's network. Both kernels run one work-item a class. */

/* `weights` stacks one block of rows a class, each of the same size as `features`. */
kernel void dense(read_only image2d_t features, read_only image2d_t weights, global const half *biases,
                  global float *logits)
{
    int label = get_global_id(0);
    int2 size = get_image_dim(features);

    float sum = vload_half(label, biases);
    for (int y = 0; y < size.y; y++) {
        for (int x = 0; x < size.x; x++) {
            float4 feature = read_imagef(features, (int2)(x, y));
            sum += dot(feature, read_imagef(weights, (int2)(x, label * size.y + y)));
        }
    }
    logits[label] = sum;
}

kernel void softmax(global const float *logits, global float *probabilities)
{
    int label = get_global_id(0);
    int class_count = get_global_size(0);

    /* If a term overflows, the result is zero, which is what it would have rounded to. */
    float sum = 0.0f;
    for (int other = 0; other < class_count; other++)
        sum += exp(logits[other] - logits[label]);
    probabilities[label] = 1.0f / sum;
}
