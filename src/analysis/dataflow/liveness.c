#include "analysis/dataflow/dataflow.h"
#include "base/table.h"
#include "graph/variation.h"

#include <string.h>

static void add_paths(struct arena *arena, struct liveness *liveness, size_t entry)
{
    const thneed_model *model = &liveness->cells.analyzed->model;
    struct table seen = {0};
    EACH (command, model->commands)
        if (command->entry == entry && command->phase && table_get(&seen, command->phase) == NONE) {
            table_set(&seen, arena, command->phase, 0);
            *APPEND(arena, liveness->paths) = (struct path){entry, command->phase};
        }
    if (seen.count < model->phase_count)
        *APPEND(arena, liveness->paths) = (struct path){entry, 0};
}

/* An allocation begins a frame with what the next in its rotation held at the end of the last. */
static void carry_backwards(struct liveness *liveness)
{
    const struct cells *cells = &liveness->cells;
    memcpy(liveness->at_end, liveness->at_start, cells->count);
    EACH (rotation, cells->analyzed->model.rotations)
        for (size_t i = 0; i < rotation->count; i++) {
            struct span taker = cells->of_allocation[rotation->items[i]];
            struct span giver = cells->of_allocation[rotation->items[(i + 1) % rotation->count]];
            /* The rotation rests in frames without its entry point. */
            bool may_rest = cells->analyzed->model.entries.count > 1;
            for (size_t cell = 0; cell < span_size(taker); cell++)
                liveness->at_end[giver.start + cell] = liveness->at_start[taker.start + cell] ||
                                                       (may_rest && liveness->at_start[giver.start + cell]);
        }
}

static void step_backwards(const access_list *accesses, bool *is_live)
{
    EACH (access, *accesses)
        cells_mark(is_live, access->overwrites, false);
    EACH (access, *accesses)
        cells_mark(is_live, access->reads, true);
}

/* Gives whether it has found more to be needed or live. */
static bool scan_frame(struct liveness *liveness, struct path path, bool *is_live)
{
    const struct cells *cells = &liveness->cells;
    const thneed_model *model = &cells->analyzed->model;
    bool has_grown = false;
    memcpy(is_live, liveness->at_end, cells->count);
    for (size_t command = model->commands.count; command-- > 0;) {
        if (!is_on_path(&model->commands.items[command], path))
            continue;
        EACH (access, cells->accesses[command])
            if (!liveness->is_needed[command] && cells_any(is_live, access->writes, true))
                liveness->is_needed[command] = has_grown = true;
        if (liveness->is_needed[command])
            step_backwards(&cells->accesses[command], is_live);
    }
    for (size_t cell = 0; cell < cells->count; cell++)
        if (is_live[cell] && !liveness->at_start[cell])
            liveness->at_start[cell] = has_grown = true;
    return has_grown;
}

/* The format has no empty stages, and callers count on their number. Gives whether one was empty. */
static bool fill_an_empty_stage(struct liveness *liveness)
{
    const thneed_model *model = &liveness->cells.analyzed->model;
    for (size_t first = 0, end = 0; first < model->commands.count; first = end) {
        while (end < model->commands.count &&
               model->commands.items[end].stage == model->commands.items[first].stage)
            end++;
        if (!memchr(liveness->is_needed + first, true, end - first))
            return liveness->is_needed[first] = true;
    }
    return false;
}

/* It starts from nothing and grows, so commands that only feed each other never become needed. */
struct liveness liveness_find(struct arena *arena, const struct analyzed_model *analyzed,
                              const bool *may_drop)
{
    const thneed_model *model = &analyzed->model;
    struct cells cells = cells_cut(arena, analyzed);
    struct liveness liveness = {cells, .is_needed = NEW(arena, bool, model->commands.count),
                                NEW(arena, bool, cells.count), NEW(arena, bool, cells.count)};
    for (size_t entry = 0; entry < entry_count(model); entry++)
        add_paths(arena, &liveness, entry);
    for (size_t i = 0; i < model->commands.count; i++)
        liveness.is_needed[i] = !may_drop || !may_drop[i] || model->commands.items[i].operation == OP_READ ||
                                analyzed->effects.items[i].is_pinned;
    for (size_t cell = 0; cell < cells.count; cell++)
        liveness.at_start[cell] = cells.items[cell].role == ROLE_STATE;
    bool *is_live = NEW(arena, bool, cells.count);
    for (bool has_grown = true; has_grown || fill_an_empty_stage(&liveness);) {
        has_grown = false;
        carry_backwards(&liveness);
        EACH (path, liveness.paths)
            has_grown |= scan_frame(&liveness, *path, is_live);
    }
    return liveness;
}

struct tally {
    const struct cell *cells;
    bool *is_live;
    size_t bytes;
};

static void set_live(struct tally *tally, size_t cell, bool is_live)
{
    if (tally->is_live[cell] != is_live && tally->cells[cell].role == ROLE_SCRATCH)
        tally->bytes += is_live ? tally->cells[cell].size : -tally->cells[cell].size;
    tally->is_live[cell] = is_live;
}

static void set_reads_live(struct tally *tally, const access_list *accesses)
{
    EACH (access, *accesses)
        EACH_CELL (cell, access->reads)
            set_live(tally, cell, true);
}

/* While a command runs, both what it reads and what it leaves are live. */
static size_t peak_on_path(const struct liveness *liveness, struct path path, struct tally *tally)
{
    const struct cells *cells = &liveness->cells;
    const thneed_model *model = &cells->analyzed->model;
    for (size_t cell = 0; cell < cells->count; cell++)
        set_live(tally, cell, liveness->at_end[cell]);
    size_t peak = tally->bytes;
    for (size_t command = model->commands.count; command-- > 0;) {
        if (!is_on_path(&model->commands.items[command], path))
            continue;
        set_reads_live(tally, &cells->accesses[command]);
        peak = max_size(peak, tally->bytes);
        EACH (access, cells->accesses[command])
            EACH_CELL (cell, access->overwrites)
                set_live(tally, cell, false);
        set_reads_live(tally, &cells->accesses[command]);
    }
    return peak;
}

size_t peak_live_bytes(struct arena *arena, const struct analyzed_model *analyzed)
{
    struct arena scratch = {.exhausted = arena->exhausted};
    struct liveness liveness = liveness_find(&scratch, analyzed, NULL);
    struct tally tally = {liveness.cells.items, NEW(&scratch, bool, liveness.cells.count), 0};
    size_t peak = 0;
    EACH (path, liveness.paths)
        peak = max_size(peak, peak_on_path(&liveness, *path, &tally));
    arena_free(&scratch);
    return peak;
}
