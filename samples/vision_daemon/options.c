#include "options.h"

#include <ctype.h>
#include <err.h>
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The limit on a side keeps every index in the kernel within an int. */
enum { EXIT_USAGE = 2, MAX_SIDE = 16384, DEFAULT_TOP_COUNT = 5 };

#define FORMAT_NAMES "gray, rgb24, bgr24, rgba, bgra, yuv420p, nv12 or yuyv422"

static const char help[] =
    "Usage: vision_daemon MODEL --size WxH [options] < FRAMES\n"
    "\n"
    "Runs a model on raw video frames from standard input, and prints a line of JSON for each.\n"
    "\n"
    "  --size WxH          the size of a frame\n"
    "  --format FORMAT     " FORMAT_NAMES " (default: rgb24)\n"
    "  --input-size WxHxC  the model's input, with 1 or 3 channels (default: its shape, or a square)\n"
    "  --interleaved       the model takes whole pixels, not one plane for each channel\n"
    "  --bgr               the model takes blue first\n"
    "  --mean A[,B,C]      a float input gets (pixel / 255 - mean) / std, in the model's channel order\n"
    "  --std A[,B,C]\n"
    "  --top N             how many of each output's highest scores to print (default: 5)\n"
    "  --device DEVICE     a device's number, or a part of its own or its platform's name\n"
    "\n"
    "SIGHUP loads MODEL again, SIGUSR1 prints latencies, and SIGTERM or SIGINT ends the run.\n"
    "\n"
    "Example: ffmpeg -i clip.mp4 -s 640x480 -f rawvideo -pix_fmt nv12 - |\n"
    "             vision_daemon model.thneed --size 640x480 --format nv12\n";

static const struct pixel_format formats[] = {
    {"rgb24", "-DPIXEL_SIZE=3 -DRED=0 -DGREEN=1 -DBLUE=2", 3, 0},
    {"bgr24", "-DPIXEL_SIZE=3 -DRED=2 -DGREEN=1 -DBLUE=0", 3, 0},
    {"rgba", "-DPIXEL_SIZE=4 -DRED=0 -DGREEN=1 -DBLUE=2", 4, 0},
    {"bgra", "-DPIXEL_SIZE=4 -DRED=2 -DGREEN=1 -DBLUE=0", 4, 0},
    {"gray", "-DPIXEL_SIZE=1 -DRED=0 -DGREEN=0 -DBLUE=0", 1, 0},
    {"yuv420p", "-DYUV420P", 1, 2},
    {"nv12", "-DNV12", 1, 2},
    {"yuyv422", "-DYUYV422", 1, 1},
};

size_t options_frame_bytes(const struct options *options)
{
    size_t width = options->frame.width, height = options->frame.height;
    size_t shared_rows = options->format->rows_per_chroma_row;
    if (shared_rows == 0)
        return width * height * options->format->pixel_size;
    size_t even_width = width + width % 2;
    /* Where the chroma lies between the pixels, an odd row is padded to a whole pair. */
    return shared_rows == 1 ? 2 * even_width * height : width * height + even_width * ((height + 1) / 2);
}

static const struct pixel_format *parse_format(const char *name)
{
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
        if (strcmp(name, formats[i].name) == 0)
            return &formats[i];
    errx(EXIT_USAGE, "--format is %s, expected " FORMAT_NAMES, name);
}

/* Moves past a number and the character that has to follow it. */
static bool take_size(const char **text, char follower, size_t limit, size_t *size)
{
    char *end;
    *size = strtoul(*text, &end, 10);
    bool valid = isdigit((unsigned char)**text) && *size >= 1 && *size <= limit && *end == follower;
    *text = end + 1;
    return valid;
}

static struct picture_size parse_frame_size(const char *text)
{
    struct picture_size size = {0};
    const char *rest = text;
    if (!take_size(&rest, 'x', MAX_SIDE, &size.width) || !take_size(&rest, 0, MAX_SIDE, &size.height))
        errx(EXIT_USAGE, "--size is %s, expected WxH with sides of 1 to %d", text, MAX_SIDE);
    return size;
}

static struct picture_size parse_input_size(const char *text)
{
    struct picture_size size = {0};
    const char *rest = text;
    if (!take_size(&rest, 'x', MAX_SIDE, &size.width) || !take_size(&rest, 'x', MAX_SIDE, &size.height) ||
        !take_size(&rest, 0, 3, &size.channels) || size.channels == 2)
        errx(EXIT_USAGE, "--input-size is %s, expected WxHx1 or WxHx3", text);
    return size;
}

static void parse_channel_values(const char *option, const char *text, float values[3])
{
    const char *rest = text;
    for (size_t count = 1; count <= 3; count++) {
        char *end;
        values[count - 1] = strtof(rest, &end);
        if (end == rest || !isfinite(values[count - 1]))
            break;
        if (count == 1)
            values[1] = values[2] = values[0];
        if (*end == 0 && count != 2)
            return;
        if (*end != ',')
            break;
        rest = end + 1;
    }
    errx(EXIT_USAGE, "%s is %s, expected one number, or three with commas", option, text);
}

static void apply_option(struct options *options, int option, const char *value)
{
    switch (option) {
    case 's':
        options->frame = parse_frame_size(value);
        break;
    case 'f':
        options->format = parse_format(value);
        break;
    case 'i':
        options->input = parse_input_size(value);
        break;
    case 'l':
        options->interleaved = true;
        break;
    case 'b':
        options->bgr = true;
        break;
    case 'm':
        parse_channel_values("--mean", value, options->mean);
        options->normalizes = true;
        break;
    case 'v':
        parse_channel_values("--std", value, options->deviation);
        options->normalizes = true;
        break;
    case 't':
        if (!take_size(&value, 0, 1 << 20, &options->top_count))
            errx(EXIT_USAGE, "--top takes a whole number from 1");
        break;
    case 'd':
        options->device = value;
        break;
    case 'h':
        (void)fputs(help, stdout);
        exit(EXIT_SUCCESS);
    default:
        exit(EXIT_USAGE);
    }
}

struct options options_parse(int count, char **words)
{
    static const struct option known[] = {{"size", required_argument, NULL, 's'},
                                          {"format", required_argument, NULL, 'f'},
                                          {"input-size", required_argument, NULL, 'i'},
                                          {"interleaved", no_argument, NULL, 'l'},
                                          {"bgr", no_argument, NULL, 'b'},
                                          {"mean", required_argument, NULL, 'm'},
                                          {"std", required_argument, NULL, 'v'},
                                          {"top", required_argument, NULL, 't'},
                                          {"device", required_argument, NULL, 'd'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    struct options options = {.format = formats, .deviation = {1, 1, 1}, .top_count = DEFAULT_TOP_COUNT};
    for (int option; (option = getopt_long(count, words, "h", known, NULL)) != -1;)
        apply_option(&options, option, optarg);
    if (count - optind != 1 || options.frame.width == 0)
        errx(EXIT_USAGE, "expected MODEL and --size WxH; see vision_daemon --help");
    for (size_t channel = 0; channel < 3; channel++)
        if (options.deviation[channel] == 0)
            errx(EXIT_USAGE, "--std divides, expected numbers other than 0");
    options.model_path = words[optind];
    return options;
}
