#include "kernel/options.h"
#include "optimize/search/hotspots.h"
#include "replay/core/memory.h"
#include "trial/stepping.h"

#include <stdlib.h>

enum { RANDOM_RESULT_BYTES = 64 << 10, MAX_RANDOM_ROUNDS = 256 };
static const size_t MAX_SNAPSHOT_BYTES = (size_t)1 << 30;

static int compare_hotspots(const void *one, const void *other)
{
    const struct hotspot *a = one, *b = other;
    return a->seconds > b->seconds ? -1 : a->seconds < b->seconds;
}

void sort_hotspots(hotspot_list hotspots)
{
    if (hotspots.count)
        qsort(hotspots.items, hotspots.count, sizeof *hotspots.items, compare_hotspots);
}

hotspot_list find_hotspots(struct arena *arena, const struct analyzed_model *analyzed,
                           sequence_list sequences)
{
    const thneed_model *model = &analyzed->model;
    hotspot_list hotspots = {0};
    struct table by_shape = {0};
    EACH (sequence, sequences) {
        uint64_t shape = 0;
        double seconds = 0;
        for (size_t i = sequence->first; i < sequence->first + sequence->count; i++) {
            shape = hash_number(shape, launch_shape_hash(model, &model->commands.items[i].launch));
            seconds += seconds_per_frame(analyzed, i);
        }
        if (table_get(&by_shape, shape) == NONE) {
            table_set(&by_shape, arena, shape, hotspots.count);
            APPEND(arena, hotspots)->best_variant = NONE;
        }
        struct hotspot *hotspot = &hotspots.items[table_get(&by_shape, shape)];
        *APPEND(arena, hotspot->sequences) = *sequence;
        hotspot->seconds += seconds;
    }
    sort_hotspots(hotspots);
    return hotspots;
}

struct snapshot_job {
    const struct optimizer *optimizer;
    const thneed_model *model;
    hotspot_list hotspots;
    size_t *hotspot_at; /* for each command, one more than the index of the hotspot that begins there */
    FILE *reply;
    uint8_t *buffer;
    size_t snapshot, frame;
};

static thneed_status snapshot_before(thneed_session *session, size_t command, void *data)
{
    const struct snapshot_job *job = data;
    size_t phase = job->model->commands.items[command].phase, index = job->hotspot_at[command] - 1;
    if (index != NONE && (phase || session->frame % job->model->phase_count == 0)) {
        size_t header[] = {index, job->snapshot, job->frame};
        REPLY_PUT(job->reply, header);
        EACH (allocation, job->hotspots.items[index].allocations) {
            TRY(session_read_allocation(session, *allocation, job->buffer));
            reply_put(job->reply,
                      (struct bytes){job->buffer, job->model->allocations.items[*allocation].size});
        }
    }
    return session_enqueue_command(session, command);
}

static thneed_status run_for_snapshots(struct context *context, const void *data, FILE *reply)
{
    struct snapshot_job job = *(const struct snapshot_job *)data;
    size_t largest = 0;
    EACH (allocation, job.model->allocations)
        largest = max_size(largest, allocation->size);
    job.buffer = NEW(&context->arena, uint8_t, largest);
    job.reply = reply;
    struct feed feed;
    TRY(feed_open(context, job.model, NONE, job.optimizer->reference->perturbation, &feed));
    for (job.snapshot = 0; job.snapshot < SNAPSHOT_COUNT; job.snapshot++) {
        job.frame =
            job.snapshot ? 4 * job.model->frames.count + 1 : 0; /* drawn afresh, at the recorded scale */
        feed_set_frame(&feed, job.frame);
        for (size_t phase = 0; phase < job.model->phase_count; phase++)
            TRY(walk_frame(feed.session, snapshot_before, &job));
    }
    return THNEED_OK;
}

size_t place_in(index_list *list, struct arena *arena, size_t item)
{
    EACH (other, *list)
        if (*other == item)
            return INDEX_IN(*list, other);
    *APPEND(arena, *list) = item;
    return list->count - 1;
}

/* Gives their size. */
static size_t find_allocations(struct arena *arena, const thneed_model *model, const bool *is_constant,
                               struct hotspot *hotspot)
{
    size_t size = 0;
    for (size_t i = 0; i < hotspot->sequences.items[0].count; i++) {
        const struct command *command = &model->commands.items[hotspot->sequences.items[0].first + i];
        EACH_VIEW (view, command)
            if (!is_constant[model->views.items[view].allocation])
                place_in(&hotspot->allocations, arena, model->views.items[view].allocation);
    }
    EACH (allocation, hotspot->allocations)
        size += model->allocations.items[*allocation].size;
    return size;
}

/* A small launch, or one whose results are mostly clamped, may round otherwise and not show it in
 * two frames. */
static void plan_random_rounds(const struct optimizer *optimizer, const struct analyzed_model *analyzed,
                               struct arena *arena, struct hotspot *hotspot)
{
    const thneed_model *model = &analyzed->model;
    struct sequence sequence = hotspot->sequences.items[0];
    size_t written = 1;
    hotspot->holds_floats =
        memset(NEW(arena, bool, hotspot->allocations.count), true, hotspot->allocations.count);
    for (size_t i = sequence.first; i < sequence.first + sequence.count; i++) {
        const struct launch *launch = &model->commands.items[i].launch;
        if (!analyzed->effects.items[i].is_traced ||
            !relaxes_arithmetic(program_source_options(&model->programs.items[launch->program])))
            return;
        const struct kernel *kernel = read_kernel(optimizer->kernels, model, launch);
        if (!kernel)
            return;
        EACH (argument, launch->arguments) {
            const char *element = kernel->parameters.items[INDEX_IN(launch->arguments, argument)].element;
            ENUMERATE (index, allocation, hotspot->allocations)
                if (argument->kind == ARGUMENT_VIEW &&
                    model->views.items[argument->view].allocation == *allocation)
                    hotspot->holds_floats[index] &= element && strcmp(element, "float") == 0;
        }
        EACH (footprint, analyzed->effects.items[i].footprints)
            written += spans_size(footprint->writes);
    }
    hotspot->random_rounds = min_size(1 + RANDOM_RESULT_BYTES / written, MAX_RANDOM_ROUNDS);
}

thneed_status take_snapshots(const struct optimizer *optimizer, const struct analyzed_model *analyzed,
                             const bool *is_constant, struct arena *arena, hotspot_list *hotspots)
{
    const thneed_model *model = &analyzed->model;
    struct snapshot_job job = {optimizer, model, *hotspots,
                               .hotspot_at = NEW(arena, size_t, model->commands.count)};
    size_t count = 0;
    for (size_t size = 0; count < hotspots->count && size < MAX_SNAPSHOT_BYTES; count++) {
        size += SNAPSHOT_COUNT * find_allocations(arena, model, is_constant, &hotspots->items[count]);
        plan_random_rounds(optimizer, analyzed, arena, &hotspots->items[count]);
        job.hotspot_at[hotspots->items[count].sequences.items[0].first] = count + 1;
    }
    hotspots->count = count;
    struct bytes reply;
    double seconds = testbed_timeout(optimizer->testbed, model) +
                     8 * optimizer->testbed->frame_seconds * (double)model->phase_count;
    TRY(child_run(optimizer->testbed->device.choice, seconds, run_for_snapshots, &job, arena, &reply));
    for (size_t header[3]; REPLY_TAKE(&reply, header);) {
        struct hotspot *hotspot = &hotspots->items[header[0]];
        hotspot->frames[header[1]] = header[2];
        hotspot->snapshots[header[1]] = NEW(arena, struct bytes, hotspot->allocations.count);
        for (size_t i = 0; i < hotspot->allocations.count; i++)
            hotspot->snapshots[header[1]][i] = reply_take(&reply);
    }
    return THNEED_OK;
}
