#include "tools/data_set/data_set.h"

#include "base/messages.h"
#include "tools/data_set/containers.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { HDF5_SIGNATURE_SIZE = 8, SMALLEST_USER_BLOCK = 512 };

static const uint8_t HDF5_SIGNATURE[HDF5_SIGNATURE_SIZE] = {0x89, 'H', 'D', 'F', '\r', '\n', 0x1a, '\n'};

/* A series of files, of which one is open at a time: a folder's, or the one in FILE:/INNER. */
struct series {
    struct frame_container container;
    struct arena arena;
    const char *inner_path;
    word_list paths;
    size_t *frame_counts;
    size_t next, first_frame; /* the file after the open one, and where the open one starts in the series */
    struct port_file file;
    struct frame_source source;
};

/* The signature may follow a block of the user's, as in MATLAB's files. */
static bool is_hdf5_file(const struct frame_source *source)
{
    uint8_t bytes[HDF5_SIGNATURE_SIZE];
    for (off_t at = 0; pread(fileno(source->stream), bytes, sizeof bytes, at) == sizeof bytes;
         at = at ? 2 * at : SMALLEST_USER_BLOCK)
        if (memcmp(bytes, HDF5_SIGNATURE, sizeof bytes) == 0)
            return true;
    return false;
}

/* Reads only while the bytes still match, and keeps them for the first frame. */
static bool is_hdf5_pipe(struct frame_source *source)
{
    struct npy_lookahead *seen = &source->lookahead;
    while (memcmp(seen->data, HDF5_SIGNATURE, min_size(seen->size, HDF5_SIGNATURE_SIZE)) == 0) {
        if (seen->size >= HDF5_SIGNATURE_SIZE)
            return true;
        int byte = getc(source->stream);
        if (byte == EOF)
            break;
        seen->data[seen->size++] = (uint8_t)byte;
    }
    return false;
}

static thneed_status prepare_file(const struct port_file *file, const char *inner_path,
                                  struct frame_source *source)
{
    TRY(frame_source_open(file, source));
    bool is_regular = S_ISREG(source->facts.st_mode);
    if (is_regular && is_hdf5_file(source))
        return hdf5_frames_start(source, inner_path);
    if (inner_path)
        return FAIL(THNEED_ERROR_USAGE, "%s is not an HDF5 file, expected no :%s after it", source->name,
                    inner_path);
    return is_regular ? frame_source_start(source) : THNEED_OK;
}

static thneed_status open_member(struct series *series, size_t index)
{
    frame_source_close(&series->source);
    series->file.path = series->paths.items[index];
    return prepare_file(&series->file, series->inner_path, &series->source);
}

static thneed_status read_series(struct frame_container *container, size_t frame)
{
    struct series *series = (struct series *)container;
    if (series->next == 0 || frame - series->first_frame == series->source.frame_count) {
        series->first_frame = frame;
        TRY(open_member(series, series->next));
        if (series->source.frame_count != series->frame_counts[series->next++])
            return FAIL(THNEED_ERROR_IO, "%s has changed during the run", series->source.name);
    }
    bool ended;
    TRY(frame_source_read(&series->source, frame - series->first_frame, &ended));
    return ended ? FAIL(THNEED_ERROR_IO, "%s has changed during the run", series->source.name) : THNEED_OK;
}

static void destroy_series(struct frame_container *container)
{
    struct series *series = (struct series *)container;
    frame_source_close(&series->source);
    arena_free(&series->arena);
    free(series);
}

static bool is_folder(const char *path)
{
    struct stat facts;
    return !is_standard_stream(path) && stat(path, &facts) == 0 && S_ISDIR(facts.st_mode);
}

/* Every file is checked now, so that a bad one does not end the run after hours. */
static thneed_status prepare_series(const struct port_file *file, size_t path_length,
                                    struct frame_source *source)
{
    struct series *series = malloc(sizeof *series);
    if (!series)
        return FAIL_MEMORY();
    *series = (struct series){.container = {read_series, destroy_series},
                              .arena.exhausted = exit_out_of_memory,
                              .inner_path = file->path[path_length] ? file->path + path_length + 1 : NULL,
                              .file = *file};
    *source = (struct frame_source){
        .file = file, .name = file->path, .container = &series->container, .is_started = true};
    const char *path = arena_copy(&series->arena, file->path, path_length);
    if (is_folder(path))
        TRY(folder_list_data(&series->arena, path, &series->paths));
    else
        *APPEND(&series->arena, series->paths) = path;
    series->frame_counts = NEW(&series->arena, size_t, series->paths.count);
    for (size_t i = 0; i < series->paths.count; i++) {
        TRY(open_member(series, i));
        series->frame_counts[i] = series->source.frame_count;
        source->frame_count = add_sizes(source->frame_count, series->source.frame_count);
    }
    return THNEED_OK;
}

static thneed_status prepare_source(const struct port_file *file, struct frame_source *source)
{
    size_t length = measure_path(file->path);
    return file->path[length] || is_folder(file->path) ? prepare_series(file, length, source)
                                                       : prepare_file(file, NULL, source);
}

static thneed_status start_pipes(struct data_set *set)
{
    EACH (source, set->inputs.sources) {
        if (source->is_started)
            continue;
        TRY(frame_source_start(source));
        if (!source->array.stream && is_hdf5_pipe(source))
            return FAIL(THNEED_ERROR_USAGE, "%s is HDF5 in a pipe, expected a file: it is not read in order",
                        source->name);
    }
    return THNEED_OK;
}

static void report_unused_datasets(const thneed_model *model, const struct data_set *set)
{
    EACH (source, set->inputs.sources) {
        const struct frame_container *container = source->container;
        bool is_series = container && container->read == read_series;
        const struct frame_source *file = is_series ? &((const struct series *)container)->source : source;
        ENUMERATE (index, port, model->inputs) {
            const char *name = port->info.name;
            if (port->info.optional && !set->record[index] && hdf5_frames_offer(file, name))
                report("%s is optional, and keeps its recorded value: add %s=%s to use that dataset", name,
                       name, source->file->path);
        }
    }
}

thneed_status data_set_open(struct arena *arena, const thneed_model *model, word_list words, bool close_loops,
                            size_t limit, struct data_set *set)
{
    TRY(port_files_assign(arena, model, INPUTS, close_loops, words, &set->files));
    EACH (file, set->files) {
        if (!file->path)
            return FAIL(THNEED_ERROR_USAGE, "there is no data for %s, expected DATASET or NAME=DATASET",
                        port_file_names(arena, file));
        if (!file->ports.count)
            return FAIL(THNEED_ERROR_USAGE, "the model has no required input for %s to feed, expected %s",
                        file->path, "NAME=DATASET for an optional one, or --frames N and no DATASET");
    }
    TRY(input_files_open(prepare_source, arena, set->files, limit, &set->inputs));
    TRY(start_pipes(set));
    TRY(input_files_start(&set->inputs));
    set->record = NEW(arena, const uint8_t *, model->inputs.count);
    for (size_t i = 0; i < model->inputs.count; i++)
        set->record[i] = port_files_locate(set->files, &model->inputs.items[i].info);
    report_unused_datasets(model, set);
    return THNEED_OK;
}
