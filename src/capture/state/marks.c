#include "capture/state/marks.h"

#include "capture/state/held.h"
#include "capture/state/recording.h"
#include "graph/model.h"
#include "thneed_marks.h"

struct open_frame {
    uint32_t number, name; /* the former is 0 between frames */
};

static struct open_frame latest;
static uint32_t frame_count;
static _Thread_local struct open_frame own;
static _Thread_local bool has_own;

void add_frame_mark(struct record_command *record)
{
    record->marked_frame = (has_own ? own : latest).number;
    record->frame_name = (has_own ? own : latest).name;
}

static void mark_port(struct record_port_mark fields, size_t rank, const size_t *shape)
{
    struct {
        struct record_port_mark fields;
        uint64_t shape[MAX_RANK];
    } record = {.fields = fields};
    rank = shape && rank <= MAX_RANK ? rank : 0;
    for (size_t axis = 0; axis < rank; axis++)
        record.shape[axis] = shape[axis];
    append_in_turn(RECORD_PORT_MARK, &record, sizeof fields + rank * sizeof *record.shape);
}

THNEED_API thneed_marker thneed_capture_mark;

void thneed_capture_mark(thneed_mark_kind kind, const char *name, const void *data, size_t size,
                         thneed_type type, size_t rank, const size_t *shape)
{
    if (settings()->passive || recorder_is_over())
        return;
    uint64_t hash = data ? hash_bytes(0, (struct bytes){data, size}) : 0;
    if (!recorder_enter())
        return;
    uint64_t text = record_text(name ? name : "");
    if (kind == THNEED_MARK_BEGIN) {
        frame_count = frame_count % UINT32_MAX + 1;
        own = latest = (struct open_frame){frame_count, (uint32_t)text};
        has_own = true;
    } else if (kind == THNEED_MARK_END) {
        latest = latest.number == own.number || !has_own ? (struct open_frame){0} : latest;
        own = (struct open_frame){0};
    } else {
        mark_port((struct record_port_mark){text, kind == THNEED_MARK_OUTPUT, type, size, hash}, rank, shape);
    }
    recorder_leave();
}
