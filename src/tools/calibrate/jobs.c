#include "base/messages.h"
#include "tools/calibrate/parts.h"
#include "tools/tensors/tensors.h"

#include <pthread.h>
#include <string.h>

struct team {
    struct data_set *set;
    struct ranges *ranges;
    enum record_start start;

    pthread_mutex_t lock; /* over the data set, the ranges' totals, and all below */
    struct progress progress;
    size_t next_record;
    bool has_ended;
    size_t failed_record;
    thneed_status status;
    char failure[1024]; /* each thread has a last error of its own */
};

struct job {
    struct team *team;
    thneed_session *session;
    struct tensor_reader *reader;
    uint8_t **inputs;
    struct extremes *extremes; /* of the present record, for each row */
    struct channels *channels; /* of all its records, likewise */
    pthread_t thread;
    bool has_thread;
};

/* Records are handed out in order and always finished, so every earlier one still gets its turn to fail. */
static void note_failure(struct team *team, size_t record, thneed_status status)
{
    team->has_ended = true;
    if (status == THNEED_OK || record >= team->failed_record)
        return;
    team->failed_record = record;
    team->status = status;
    snprintf(team->failure, sizeof team->failure, "%s", thneed_last_error());
}

/* Under the lock. NONE when there are no more. */
static size_t take_record(struct job *job)
{
    struct team *team = job->team;
    if (team->has_ended)
        return NONE;
    thneed_status status = input_files_read(&team->set->inputs, team->next_record, &team->has_ended);
    if (status != THNEED_OK)
        note_failure(team, team->next_record, status);
    if (team->has_ended)
        return NONE;
    const port_list *ports = &job->session->model->inputs;
    for (size_t i = 0; i < ports->count; i++)
        if (job->inputs[i])
            memcpy(job->inputs[i], team->set->record[i], ports->items[i].info.size);
    return team->next_record++;
}

static void measure(struct job *job, size_t row, struct bytes bytes)
{
    thneed_type type = job->team->ranges->rows.items[row].type;
    struct extremes extremes = extremes_of(type, bytes);
    extremes_merge(&job->extremes[row], &extremes);
    channels_add(&job->channels[row], type, bytes);
}

static thneed_status measure_tensor(void *data, const struct tensor_value *value)
{
    struct job *job = data;
    const struct ranges *ranges = job->team->ranges;
    measure(job, ranges->row_of[INDEX_IN(ranges->analysis->tensors, value->tensor)], value->bytes);
    return THNEED_OK;
}

static thneed_status run_record(struct job *job, size_t record)
{
    ENUMERATE (index, row, job->team->ranges->rows) {
        job->extremes[index] = NO_EXTREMES;
        if (row->kind == ROW_INPUT)
            measure(job, index,
                    (struct bytes){job->inputs[row->input],
                                   job->session->model->inputs.items[row->input].info.size});
    }
    if (job->team->start == START_WITH_RESET && job->session->frame > 0)
        TRY(thneed_session_reset(job->session));
    job->session->frame = job->team->start == START_AT_OWN_FRAME ? record : 0;
    return tensor_reader_run(job->reader, measure_tensor, job);
}

static void *work(void *data)
{
    struct job *job = data;
    struct team *team = job->team;
    pthread_mutex_lock(&team->lock);
    for (size_t record; (record = take_record(job)) != NONE;) {
        pthread_mutex_unlock(&team->lock);
        thneed_status status = run_record(job, record);
        pthread_mutex_lock(&team->lock);
        if (status != THNEED_OK)
            error_prefix("record %zu", record);
        else
            status = ranges_add_record(team->ranges, job->extremes);
        if (status != THNEED_OK)
            note_failure(team, record, status);
        progress_update(&team->progress, team->ranges->record_count);
    }
    pthread_mutex_unlock(&team->lock);
    return NULL;
}

static thneed_status prepare_job(struct arena *arena, struct team *team, thneed_session *session,
                                 struct job *job)
{
    const port_list *ports = &session->model->inputs;
    *job = (struct job){team, session, .inputs = NEW(arena, uint8_t *, ports->count),
                        .extremes = NEW(arena, struct extremes, team->ranges->rows.count),
                        .channels = NEW(arena, struct channels, team->ranges->rows.count)};
    ENUMERATE (index, row, team->ranges->rows)
        job->channels[index] =
            channels_create(arena, row->channels.sizes, row->channels.rank, row->channels.axis);
    for (size_t i = 0; i < ports->count; i++)
        if (team->set->record[i])
            session->inputs[i] = job->inputs[i] = NEW(arena, uint8_t, ports->items[i].info.size);
    return tensor_reader_create(team->ranges->analysis, session, &job->reader);
}

/* The first job is the caller's own thread. If another cannot have one, the rest take its share. */
static void work_together(struct job *jobs, size_t count)
{
    for (size_t i = 1; i < count; i++)
        jobs[i].has_thread = pthread_create(&jobs[i].thread, NULL, work, &jobs[i]) == 0;
    work(&jobs[0]);
    for (size_t i = 1; i < count; i++)
        if (jobs[i].has_thread)
            pthread_join(jobs[i].thread, NULL);
}

thneed_status jobs_run(struct arena *arena, session_list sessions, enum record_start start,
                       struct data_set *set, struct ranges *ranges)
{
    size_t total = set->inputs.frame_count;
    struct team team = {set,
                        ranges,
                        start,
                        PTHREAD_MUTEX_INITIALIZER,
                        progress_start("records", total == NONE ? 0 : total),
                        .failed_record = NONE};
    struct job *jobs = NEW(arena, struct job, sessions.count);
    thneed_status status = THNEED_OK;
    for (size_t i = 0; i < sessions.count && status == THNEED_OK; i++)
        status = prepare_job(arena, &team, sessions.items[i], &jobs[i]);
    if (status == THNEED_OK)
        work_together(jobs, sessions.count);
    for (size_t i = 0; i < sessions.count; i++) {
        tensor_reader_destroy(jobs[i].reader);
        for (size_t row = 0; status == THNEED_OK && row < ranges->rows.count; row++)
            channels_merge(&ranges->rows.items[row].channels, &jobs[i].channels[row]);
    }
    return team.status == THNEED_OK ? status : FAIL(team.status, "%s", team.failure);
}
