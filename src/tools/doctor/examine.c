#include "base/clock.h"
#include "base/command.h"
#include "tools/doctor/doctor.h"

#include <cJSON.h>
#include <string.h>

enum { CAPTURED_FRAMES = 6, UNSEEN_FRAMES = 16, SHOWN_MESSAGES = 1 << 16 };

#define WORDS(...) ((const char *[]){__VA_ARGS__, NULL})

static const char *last_line(struct arena *arena, struct bytes text)
{
    size_t end = text.size, start;
    while (end && text.data[end - 1] == '\n')
        end--;
    for (start = end; start && text.data[start - 1] != '\n'; start--)
        continue;
    return arena_copy(arena, text.data + start, end - start);
}

static const char *after(struct bytes text, const char *phrase)
{
    const char *found = text.data ? strstr((const char *)text.data, phrase) : NULL;
    return found ? found + strlen(phrase) : NULL;
}

static thneed_status judge(struct arena *arena, const struct command_result *result)
{
    const char *refusal = after(result->errors, "no model written: ");
    switch (result->end.kind) {
    case PROCESS_TIMED_OUT:
        return FAIL(THNEED_ERROR_DEVICE, "it hangs, or needs a longer --timeout");
    case PROCESS_SIGNALLED:
        return FAIL(THNEED_ERROR_DEVICE, "it crashes: %s", strsignal(result->end.code));
    case PROCESS_NOT_STARTED:
        return FAIL(THNEED_ERROR_IO, "it does not start");
    default:
        if (result->end.code == 0)
            return THNEED_OK;
        return refusal ? FAIL(THNEED_ERROR_DEVICE, "%.*s", (int)strcspn(refusal, "\n"), refusal)
                       : FAIL(THNEED_ERROR_DEVICE, "%s (status %d)", last_line(arena, result->errors),
                              result->end.code);
    }
}

/* The first word is one of our programs. */
static thneed_status run(struct examination *examination, const char *const *given, const char *device,
                         struct bytes input, struct command_result *result)
{
    struct arena *arena = examination->arena;
    word_list words = {0};
    *APPEND(arena, words) = beside_program(arena, *given);
    while (*++given)
        *APPEND(arena, words) = *given;
    if (device)
        *APPEND(arena, words) = arena_format(arena, "--device=%s", device);
    double start = clock_seconds(), left = examination->deadline - start;
    *result = left > 0 ? command_try(arena, words, input, left)
                       : (struct command_result){.end = {PROCESS_TIMED_OUT, 0}};
    thneed_status status = judge(arena, result);
    fputs("\n$", examination->log);
    EACH (word, words)
        fprintf(examination->log, " %s", *word);
    fprintf(examination->log, "\n%.*s[%s, %.2f s]\n", (int)min_size(result->errors.size, SHOWN_MESSAGES),
            result->errors.size ? (const char *)result->errors.data : "",
            status == THNEED_OK ? "done" : thneed_last_error(), clock_seconds() - start);
    return status;
}

thneed_status ask_toolbox(struct examination *examination, const char *const *words, const char **answer)
{
    struct command_result result;
    thneed_status status = run(examination, words, NULL, (struct bytes){0}, &result);
    *answer = result.output.size ? (const char *)result.output.data : "";
    return status;
}

static struct bytes random_frames(struct arena *arena, size_t count)
{
    size_t words = count * APP_FRAME_SIZE / sizeof(uint64_t);
    uint64_t *frames = NEW(arena, uint64_t, words);
    for (size_t i = 0; i < words; i++)
        frames[i] = hash_number(count, i);
    return (struct bytes){(const uint8_t *)frames, count * APP_FRAME_SIZE};
}

static thneed_status compare(struct bytes replayed, struct bytes expected)
{
    if (replayed.size != expected.size)
        return FAIL(THNEED_ERROR_DEVICE, "it gives %zu bytes, and the app %zu", replayed.size, expected.size);
    for (size_t i = 0; i < expected.size; i++)
        if (replayed.data[i] != expected.data[i])
            return FAIL(THNEED_ERROR_DEVICE, "frame %zu differs from the app's at byte %zu",
                        i / APP_FRAME_SIZE, i % APP_FRAME_SIZE);
    return THNEED_OK;
}

static double median_latency(struct bytes figures)
{
    cJSON *json = cJSON_Parse((const char *)figures.data);
    double milliseconds =
        cJSON_GetNumberValue(cJSON_GetObjectItem(cJSON_GetObjectItem(json, "latency_ms"), "p50"));
    cJSON_Delete(json);
    return milliseconds / 1e3;
}

static thneed_status go_through(struct examination *examination, const char *name,
                                struct app_finding *finding)
{
    struct arena *arena = examination->arena;
    const char *model = arena_format(arena, "%s/%s.thneed", examination->folder.path, name),
               *device = examination->device;
    struct bytes unseen = random_frames(arena, UNSEEN_FRAMES);
    struct command_result bare, captured, replayed, timed;
    thneed_status status = run(examination, WORDS("thneed", "doctor", "--app", name), device, unseen, &bare);
    if (bare.end.kind == PROCESS_EXITED && bare.end.code == EXIT_APP_UNSUITED)
        finding->verdict = APP_UNSUITED;
    TRY_WITHIN(status, "the app, without the shim");
    const char *time = after(bare.errors, APP_TIME);
    finding->app_frame = time ? strtod(time, NULL) / 1e3 : 0;

    double start = clock_seconds();
    status = run(examination,
                 WORDS("thneed", "record", "-o", model, "--", beside_program(arena, "thneed"), "doctor",
                       "--app", name),
                 device, random_frames(arena, CAPTURED_FRAMES), &captured);
    finding->capture = clock_seconds() - start;
    const char *way_in = after(captured.errors, APP_WAY_IN);
    if (way_in)
        examination->way_in = arena_copy(arena, way_in, strcspn(way_in, "\n"));
    TRY_WITHIN(status, "the capture");

    TRY_WITHIN(run(examination, WORDS("replay", model, "-", "-o", "-"), device, unseen, &replayed),
               "the replay");
    TRY_WITHIN(compare(replayed.output, bare.output), "the replay");
    start = clock_seconds();
    TRY_WITHIN(run(examination, WORDS("replay", model, "-", "-o", "-"), device,
                   (struct bytes){unseen.data, APP_FRAME_SIZE}, &replayed),
               "the replay");
    finding->replay_start = clock_seconds() - start;
    TRY_WITHIN(run(examination, WORDS("thneed", "bench", model, "--json", "--frames", "16"), device,
                   (struct bytes){0}, &timed),
               "the timing");
    finding->replay_frame = median_latency(timed.output);
    finding->verdict = APP_PASSES;
    return THNEED_OK;
}

struct app_finding examine_app(struct examination *examination, const struct built_in_app *app)
{
    struct app_finding finding = {.verdict = APP_FAILS};
    if (go_through(examination, app->name, &finding) != THNEED_OK)
        finding.reason = arena_format(examination->arena, "%s", thneed_last_error());
    return finding;
}
