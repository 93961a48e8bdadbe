#include "base/temporary.h"
#include "tools/calibrate/parts.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_BLOCK_SIZE = 8 << 20, MAX_BLOCK_RECORDS = 4096 };

void history_add_column(struct arena *arena, struct history *history, size_t width)
{
    *APPEND(arena, history->columns) = (struct history_column){width, history->record_size};
    history->record_size += 2 * width;
}

static size_t block_size(const struct history *history)
{
    return history->block_records * history->record_size;
}

void history_start(struct arena *arena, struct history *history)
{
    size_t fitting = MAX_BLOCK_SIZE / max_size(history->record_size, 1);
    history->block_records = min_size(max_size(fitting, 1), MAX_BLOCK_RECORDS);
    history->block = NEW(arena, uint8_t, block_size(history));
    history->descriptor = -1;
}

static thneed_status fail_to_keep(void)
{
    return FAIL(THNEED_ERROR_IO,
                "cannot keep the records' extremes in %s: %s; set TMPDIR, or use --percentiles none",
                temporary_root(), strerror(errno));
}

static thneed_status open_file(struct history *history)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/thneed-XXXXXX", temporary_root());
    history->descriptor = mkostemp(path, O_CLOEXEC);
    return history->descriptor >= 0 && unlink(path) == 0 ? THNEED_OK : fail_to_keep();
}

static thneed_status spill_block(struct history *history)
{
    if (history->descriptor < 0)
        TRY(open_file(history));
    for (size_t done = 0; done < block_size(history);) {
        ssize_t written = write(history->descriptor, history->block + done, block_size(history) - done);
        if (written < 0)
            return fail_to_keep();
        done += (size_t)written;
    }
    return THNEED_OK;
}

static void store_key(uint8_t *bytes, size_t width, int64_t key)
{
    for (size_t i = 0; i < width; i++)
        bytes[i] = (uint8_t)((uint64_t)key >> 8 * i);
}

static int64_t load_key(const uint8_t *bytes, size_t width)
{
    uint64_t bits = bytes[width - 1] & 0x80 ? UINT64_MAX : 0;
    for (size_t i = width; i-- > 0;)
        bits = bits << 8 | bytes[i];
    return (int64_t)bits;
}

thneed_status history_append(struct history *history, const struct extremes *record)
{
    if (history->record_size == 0)
        return THNEED_OK;
    size_t place = history->record_count % history->block_records;
    if (place == 0 && history->record_count > 0)
        TRY(spill_block(history));
    EACH (column, history->columns) {
        const struct extremes *extremes = &record[INDEX_IN(history->columns, column)];
        uint8_t *pair = history->block + column->offset * history->block_records + place * 2 * column->width;
        store_key(pair, column->width, extremes_exist(extremes) ? extremes->low : 1);
        store_key(pair + column->width, column->width, extremes_exist(extremes) ? extremes->high : 0);
    }
    history->record_count++;
    return THNEED_OK;
}

thneed_status history_read(const struct history *history, size_t column, int64_t *lows, int64_t *highs,
                           size_t *count)
{
    uint8_t spilled[sizeof(int64_t) * 2 * MAX_BLOCK_RECORDS];
    size_t width = history->columns.items[column].width;
    size_t start = history->columns.items[column].offset * history->block_records;
    *count = 0;
    for (size_t first = 0; first < history->record_count; first += history->block_records) {
        size_t left = history->record_count - first,
               size = min_size(left, history->block_records) * 2 * width;
        bool is_spilled = left > history->block_records;
        off_t offset = (off_t)first * (off_t)history->record_size + (off_t)start;
        if (is_spilled && pread(history->descriptor, spilled, size, offset) != (ssize_t)size)
            return fail_to_keep();
        const uint8_t *pairs = is_spilled ? spilled : history->block + start;
        for (size_t at = 0; at < size; at += 2 * width) {
            lows[*count] = load_key(pairs + at, width);
            highs[*count] = load_key(pairs + at + width, width);
            *count += lows[*count] <= highs[*count];
        }
    }
    return THNEED_OK;
}

void history_close(struct history *history)
{
    if (history->block_records && history->descriptor >= 0)
        close(history->descriptor);
    history->descriptor = -1;
}
