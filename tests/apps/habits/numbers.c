/* Apps whose scalars, sizes and offsets follow a counter, an input or a result, and hosts that only move
 * bytes. */
#include "habit.h"

#define WORD sizeof(cl_uint)

#define LAYER(name, ...)                                                                                     \
    static void name##_layer(Net net)                                                                        \
    {                                                                                                        \
        __VA_ARGS__;                                                                                         \
    }                                                                                                        \
    static void name(void)                                                                                   \
    {                                                                                                        \
        run_each_frame(name##_layer);                                                                        \
    }

static void shade(Net net, float amount)
{
    launch(set_bytes(BIND(kernel("shade"), net.out, net.in), 2, sizeof amount, &amount));
}

static cl_uint read_word(cl_mem memory, size_t index)
{
    cl_uint word;
    read_range(memory, CL_TRUE, index * WORD, WORD, &word);
    return word;
}

LAYER(frame_counter, scramble(net.out, net.in, (cl_uint)frame + 1))
LAYER(two_counters, scramble(net.in, net.in, 100 - 3 * (cl_uint)frame);
      scramble(net.out, net.in, (cl_uint)frame / 4))
LAYER(counter_that_wraps, scramble(net.out, net.in, (cl_uint)(frame + 2) % 5))
LAYER(counter_in_floats, shade(net, 0.25F * (float)frame))
LAYER(flag_in_every_fourth_frame, shade(net, frame % 4 ? 0.1F : 0.7F))
LAYER(rate_of_the_first_frame, shade(net, frame ? 0.01F : 0.5F))
LAYER(counter_that_stops_late, scramble(net.out, net.in, frame < 120 ? (cl_uint)frame : 120))
LAYER(sum_returns_as_scalar, infer(net); scramble(net.out, net.in, read_word(net.out, 3)))
LAYER(sum_that_is_clamped_late, infer(net);
      scramble(net.out, net.in, frame == 120 ? read_word(net.out, 3) / 2 : read_word(net.out, 3)))

static void pass_pair_on(Net net)
{
    cl_uint pair[2];
    infer(net);
    read_range(net.out, CL_TRUE, 0, sizeof pair, pair);
    scramble(net.out, net.in, pair[1]);
    scramble(net.out, net.out, pair[0]);
}

LAYER(pair_returns_as_scalars, pass_pair_on(net))

static void run_with_pair(bool patches_late)
{
    static uint8_t pair[2 * BLOCK];
    Net net = new_net();
    cl_mem both = buffer(sizeof pair), second = keep(create_view(both, BLOCK, BLOCK));
    while (next_frame()) {
        feed(net.in);
        infer(net);
        memcpy(pair, pair + BLOCK, BLOCK);
        download(net.out, pair + BLOCK);
        pair[BLOCK + 40] ^= patches_late && frame == 120;
        write_range(both, CL_TRUE, 0, sizeof pair, pair);
        blend(net.out, both, second);
        collect(net.out);
    }
}

static void last_result_beside_this_one(void)
{
    run_with_pair(false);
}

static void pair_that_is_patched_late(void)
{
    run_with_pair(true);
}

static void rearrange(Net net, const uint8_t *picture)
{
    uint8_t result[HALF + 256], mixed[BLOCK] = {0};
    infer(net);
    read_range(net.out, CL_TRUE, 0, sizeof result, result);
    memcpy(mixed, result + 256, HALF);
    memcpy(mixed + HALF + 64, picture + 8, 128);
    memcpy(mixed + BLOCK - 256, result, 256);
    upload(net.in, mixed);
    scramble(net.out, net.in, 1);
}

static void result_padded_and_joined_to_the_picture(void)
{
    Net net = new_net();
    while (next_frame()) {
        const void *picture = take(BLOCK);
        upload(net.in, picture);
        rearrange(net, picture);
        collect(net.out);
    }
}

static cl_uint pick(Net net, cl_mem count, cl_uint rarity)
{
    feed(net.in);
    launch_items(set_uint(BIND(kernel("pick"), count, net.out, net.in), 3, rarity), 1);
    return read_word(count, 0);
}

static void detect(cl_uint rarity)
{
    Net net = new_net();
    cl_mem counter = buffer(WORD);
    while (next_frame()) {
        cl_uint count = pick(net, counter, rarity);
        memcpy(emit(WORD), &count, WORD);
        if (count)
            read_range(net.out, CL_TRUE, 0, count * WORD, emit(count * WORD));
    }
}

static void many_detections(void)
{
    detect(8);
}

static void few_detections(void)
{
    detect(512);
}

static void launch_over_the_detections(void)
{
    Net net = new_net();
    cl_mem counter = buffer(WORD), refined = noise_buffer(0, BLOCK, 2);
    while (next_frame()) {
        cl_uint count = pick(net, counter, 8);
        size_t items = count / GROUP * GROUP + GROUP;
        CHECK(clEnqueueNDRangeKernel(queue,
                                     set_uint(BIND(kernel("scramble_some"), refined, net.out), 2, count), 1,
                                     NULL, &items, SIZES(GROUP), NO_EVENTS));
        collect(refined);
    }
}

enum { CACHE_ROWS = 256, TOKEN_WORDS = 16, PROMPT = 5 };
#define TOKEN_ROW (TOKEN_WORDS * WORD)

/* Rows come by an upload and by a copy, at offsets that grow. */
static void log_of_rows(void)
{
    Net net = new_net();
    cl_mem rows = noise_buffer(0, CACHE_ROWS * TOKEN_ROW, 2),
           copies = noise_buffer(0, CACHE_ROWS * TOKEN_ROW, 3);
    while (next_frame()) {
        write_range(rows, CL_TRUE, frame * TOKEN_ROW, TOKEN_ROW, take(TOKEN_ROW));
        copy_range(copies, frame * TOKEN_ROW, rows, frame * TOKEN_ROW, TOKEN_ROW);
        CHECK(clEnqueueNDRangeKernel(queue, BIND(kernel("attend"), net.out, copies, net.weights), 1, NULL,
                                     SIZES(frame + 1), SIZES(1), NO_EVENTS));
        read_range(net.out, CL_TRUE, 0, (frame + 1) * WORD, emit((frame + 1) * WORD));
    }
}

static cl_uint choose_token(Net net, cl_mem cache, size_t count)
{
    CHECK(clEnqueueNDRangeKernel(queue, BIND(kernel("attend"), net.out, cache, net.weights), 1, NULL, &count,
                                 SIZES(1), NO_EVENTS));
    launch_items(set_uint(BIND(kernel("choose"), net.in, net.out), 2, (cl_uint)count), 1);
    cl_uint token = read_word(net.in, 0);
    memcpy(emit(WORD), &token, WORD);
    return token;
}

/* The input has a word for each frame, of which the first few are the prompt. */
static void generate(bool reads_prompt_at_once)
{
    Net net = new_net();
    cl_mem cache = noise_buffer(0, CACHE_ROWS * TOKEN_ROW, 2);
    const cl_uint *prompt = take(frame_count * WORD);
    cl_uint token = 0, position = 0;
    if (reads_prompt_at_once && next_frame()) {
        cl_mem tokens = keep(create_buffer(CL_MEM_COPY_HOST_PTR, PROMPT * WORD, prompt));
        launch_items(BIND(kernel("embed_all"), cache, tokens), (size_t)PROMPT * TOKEN_WORDS);
        token = choose_token(net, cache, position = PROMPT);
    }
    for (; next_frame(); position++) {
        token = position < PROMPT ? prompt[position] : token;
        launch_items(set_uint(set_uint(BIND(kernel("embed"), cache), 1, token), 2, position), TOKEN_WORDS);
        token = choose_token(net, cache, position + 1);
    }
}

static void language_model(void)
{
    generate(false);
}

static void language_model_with_prefill(void)
{
    generate(true);
}

/* The position comes with each token, in any order. */
static void position_as_input(void)
{
    Net net = new_net();
    cl_mem cache = noise_buffer(0, CACHE_ROWS * TOKEN_ROW, 2);
    while (next_frame()) {
        cl_uint token = take_uint(), position = take_uint();
        launch_items(set_uint(set_uint(BIND(kernel("embed"), cache), 1, token), 2, position), TOKEN_WORDS);
        CHECK(clEnqueueNDRangeKernel(queue, BIND(kernel("attend"), net.out, cache, net.weights), 1, NULL,
                                     SIZES(position + 1), SIZES(1), NO_EVENTS));
        read_range(net.out, CL_TRUE, position * WORD, WORD, emit(WORD));
    }
}

const Habit number_habits[] = {
    HABIT(frame_counter),
    HABIT(two_counters),
    HABIT(counter_that_wraps),
    HABIT(counter_in_floats),
    HABIT(flag_in_every_fourth_frame),
    HABIT(rate_of_the_first_frame),
    HABIT(counter_that_stops_late),
    HABIT(sum_returns_as_scalar),
    HABIT(sum_that_is_clamped_late),
    HABIT(pair_returns_as_scalars),
    HABIT(last_result_beside_this_one),
    HABIT(pair_that_is_patched_late),
    HABIT(result_padded_and_joined_to_the_picture),
    HABIT_UP_TO(many_detections, 2 * BLOCK),
    HABIT_UP_TO(few_detections, 2 * BLOCK),
    HABIT(launch_over_the_detections),
    HABIT_WITH(log_of_rows, {TOKEN_ROW}, {BLOCK}, true),
    HABIT_WITH(language_model, {WORD}, {WORD}),
    HABIT_WITH(language_model_with_prefill, {WORD}, {WORD}),
    HABIT_WITH(position_as_input, {WORD, WORD}, {WORD}),
    END_OF_HABITS,
};
