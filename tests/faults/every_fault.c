/* A daemon's whole day with the library, once for each call that can fail in it. Each time, the library
 * either says what went wrong or gives the app's bytes, a reset recovers the session, and nothing is left
 * behind. */
#include "../library/rig.h"
#include "faults.h"

#include <dirent.h>
#include <time.h>

enum { FRAMES = 4, POISON = 0xee, MAX_WAITS = 2000 };

struct day {
    thneed_model *model;
    thneed_session *session;
    uint8_t *results;
    cl_mem buffer;
    void *state;
    char *report;
};

#define STEP(call)                                                                                           \
    do {                                                                                                     \
        thneed_status stepped = (call);                                                                      \
        if (stepped != THNEED_OK)                                                                            \
            return stepped;                                                                                  \
    } while (0)

static thneed_status set_ports(const struct day *day, size_t frame)
{
    memset(day->results, POISON, rig.out.frame_size);
    for (size_t i = 0; i < rig.in.count; i++)
        STEP(thneed_session_set_input(day->session, rig.in.ports[i]->name, port_bytes(&rig.in, frame, i),
                                      rig.in.ports[i]->size));
    for (size_t i = 0; i < rig.out.count; i++)
        STEP(thneed_session_set_output(day->session, rig.out.ports[i]->name,
                                       day->results + rig.out.offsets[i], rig.out.ports[i]->size));
    return THNEED_OK;
}

static void check_results(const struct day *day, size_t frame)
{
    if (memcmp(day->results, port_bytes(&rig.out, frame, 0), rig.out.frame_size) != 0)
        fail_msg("frame %zu is wrong in silence, after %s failed", frame, fault_fired());
}

static thneed_status run_frame(const struct day *day, size_t frame)
{
    STEP(set_ports(day, frame));
    STEP(thneed_session_run(day->session));
    check_results(day, frame);
    return THNEED_OK;
}

static thneed_status enqueue_frame_from_buffer(struct day *day, size_t frame)
{
    STEP(set_ports(day, frame));
    day->buffer = new_buffer(day->session, rig.in.ports[0]->size, port_bytes(&rig.in, frame, 0));
    STEP(thneed_session_bind_input(day->session, rig.in.ports[0]->name, day->buffer));
    cl_event done;
    STEP(thneed_session_enqueue(day->session, 0, NULL, &done));
    CL(clReleaseEvent(done));
    fault_hold((struct holdings){.objects = -1}); /* this program is not wrapped */
    STEP(thneed_session_finish(day->session));
    check_results(day, frame);
    return THNEED_OK;
}

static void ignore_launch(void *unused, thneed_session *session, const thneed_launch *launch)
{
    (void)unused;
    (void)session;
    (void)launch;
}

static thneed_status live(struct day *day)
{
    STEP(thneed_model_load_copy(rig.path, &day->model));
    thneed_model_destroy(day->model);
    STEP(thneed_model_load(rig.path, &day->model));
    STEP(thneed_session_create(day->model, OPTIONS(.no_dump = true), &day->session));
    STEP(run_frame(day, 0));
    size_t size;
    STEP(thneed_session_save_state(day->session, &day->state, &size));
    STEP(run_frame(day, 1));
    STEP(thneed_session_restore_state(day->session, day->state, size));
    STEP(enqueue_frame_from_buffer(day, 1));
    STEP(thneed_session_release_memory(day->session));
    STEP(run_frame(day, 2));
    STEP(thneed_session_set_observer(day->session, ignore_launch, NULL));
    STEP(run_frame(day, 3));
    return thneed_session_memory_report(day->session, THNEED_REPORT_TEXT, &day->report);
}

static size_t count_descriptors(void)
{
    size_t count = 0;
    DIR *folder = opendir("/proc/self/fd");
    assert_non_null(folder);
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

/* Without the thread's last memory report, which stays. */
static struct holdings count_holdings(void)
{
    struct holdings holdings = fault_holdings();
    holdings.blocks -= thneed_last_memory_report() != NULL;
    return holdings;
}

/* A driver may let go of host memory from a thread of its own. */
static void check_holdings(struct holdings before, const char *failed)
{
    for (size_t waits = 0; waits < MAX_WAITS && count_holdings().blocks != before.blocks; waits++)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    struct holdings now = count_holdings();
    if (now.blocks != before.blocks || now.mappings != before.mappings || now.objects != before.objects)
        fail_msg("after %s failed, %ld blocks, %ld mappings and %ld OpenCL references are left", failed,
                 now.blocks - before.blocks, now.mappings - before.mappings, now.objects - before.objects);
}

static void check_failure(enum fault_kind kind, thneed_status status, const char *failed)
{
    if (!failed)
        fail_msg("nothing was made to fail, but: %s", thneed_last_error());
    /* Neither the caller nor the model is to blame. */
    if (status == THNEED_ERROR_USAGE || status == THNEED_ERROR_FORMAT || !*thneed_last_error() ||
        (kind == FAULT_MEMORY && status != THNEED_ERROR_MEMORY))
        fail_msg("after %s failed, the status is %d: %s", failed, status, thneed_last_error());
}

/* Gives whether that many calls were made. */
static bool live_with_fault(enum fault_kind kind, size_t number, bool persists)
{
    struct holdings before = count_holdings();
    size_t descriptors = count_descriptors();
    struct day day = {.results = malloc(rig.out.frame_size)};
    fault_arm(kind, number, persists);
    thneed_status status = live(&day);
    const char *failed = fault_fired();
    if (status != THNEED_OK)
        check_failure(kind, status, failed);
    if (!persists)
        fault_arm(kind, 0, false);
    if (status != THNEED_OK && day.session && !persists) {
        OK(thneed_session_reset(day.session));
        for (size_t frame = 0; frame < FRAMES; frame++)
            OK(run_frame(&day, frame));
    }
    thneed_session_destroy(day.session);
    thneed_model_destroy(day.model);
    thneed_free(day.state);
    thneed_free(day.report);
    fault_arm(kind, 0, false);
    if (day.buffer)
        CL(clReleaseMemObject(day.buffer));
    free(day.results);
    check_holdings(before, failed);
    assert_int_equal(count_descriptors(), descriptors);
    return failed != NULL;
}

static void fail_every_call(void **state)
{
    enum fault_kind kind = *(enum fault_kind *)*state;
    size_t number = 1;
    while (live_with_fault(kind, number, false) && live_with_fault(kind, number, true))
        number++;
    assert_true(number > 1);
    printf("%zu calls were made to fail\n", number - 1);
}

static void frame_needs_no_host_memory(void **unused)
{
    (void)unused;
    struct day day = {.session = new_session(OPTIONS()), .results = malloc(rig.out.frame_size)};
    fault_arm(FAULT_MEMORY, 1, true);
    for (size_t frame = 0; frame < FRAMES; frame++)
        OK(run_frame(&day, frame));
    assert_null(fault_fired());
    fault_arm(FAULT_MEMORY, 0, false);
    thneed_session_destroy(day.session);
    free(day.results);
}

int main(int count, char **words)
{
    static enum fault_kind kinds[] = {FAULT_MEMORY, FAULT_IO, FAULT_OPENCL};
    const struct CMUnitTest tests[] = {{"every_allocation", fail_every_call, .initial_state = &kinds[0]},
                                       {"every_io_call", fail_every_call, .initial_state = &kinds[1]},
                                       {"every_opencl_call", fail_every_call, .initial_state = &kinds[2]},
                                       cmocka_unit_test(frame_needs_no_host_memory)};
    if (count != 4)
        return EXIT_FAILURE;
    open_rig(words);
    /* It keeps the driver started, whose own descriptors and threads would count. */
    thneed_session *first = new_session(OPTIONS());
    check_frames(first, 0, 1);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    thneed_session_destroy(first);
    return failures;
}
