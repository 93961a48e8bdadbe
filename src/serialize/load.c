/* Tells by its content what a file is, and hands it to its reader. */
#include "serialize/journal/journal.h"
#include "serialize/model/format.h"
#include "serialize/openpilot/openpilot.h"

#include <stdlib.h>
#include <string.h>

static bool has_at(struct bytes file, size_t offset, const char *text)
{
    return file.size >= offset + strlen(text) && memcmp(file.data + offset, text, strlen(text)) == 0;
}

/* What people take for a model, and what to do instead. */
static const char *name_stranger(struct bytes file)
{
    const uint8_t *start = file.data;
    if (has_at(file, 0, "version https://git-lfs"))
        return "a Git LFS pointer. Fetch the file itself with git lfs pull";
    if (has_at(file, 0, JOURNAL_MAGIC))
        return "a capture's journal. Make a model of it with thneed distill";
    if (has_at(file, 0, "PK\3\4"))
        return "a zip archive, as PyTorch saves its pickles. Capture an app that runs it";
    if (file.size > 2 && start[0] == 0x80 && start[1] >= 2 && start[1] <= 5)
        return "a Python pickle. Capture an app that runs it";
    /* The version of its format, and then another of its first fields. */
    if (file.size > 2 && start[0] == 0x08 && start[1] < 0x20 && start[2] &&
        strchr("\x12\x1a\x22\x28\x32\x3a\x42", start[2]))
        return "an ONNX file. Capture an app that runs it";
    return NULL;
}

static thneed_status read_any(struct bytes file, thneed_model *model)
{
    if (file.size == 0)
        return FAIL(THNEED_ERROR_FORMAT, "the file is empty, expected a thneed model");
    if (memcmp(file.data, FORMAT_MAGIC, min_size(file.size, strlen(FORMAT_MAGIC))) == 0) {
        model->file.has_checksum = true;
        return model_read(file, model);
    }
    if (looks_like_openpilot(file)) {
        TRY_WITHIN(openpilot_read(file, model), "as openpilot's format");
        return THNEED_OK;
    }
    const char *stranger = name_stranger(file);
    if (stranger)
        return FAIL(THNEED_ERROR_FORMAT, "it is not a thneed model, but %s", stranger);
    return FAIL(
        THNEED_ERROR_FORMAT,
        "it is not a thneed model: expected the magic bytes \\x89THNEED\\n, or openpilot's JSON header");
}

static thneed_status copy_file(const char *path, struct mapped_file *copy)
{
    struct mapped_file original;
    TRY(file_map(path, &original));
    thneed_status status = file_map_copy(original.bytes, copy);
    file_unmap(&original);
    return status;
}

typedef thneed_status file_opener(const char *path, struct mapped_file *file);

/* From the path, or else from the bytes. */
static thneed_status load(file_opener *open_file, const char *path, struct bytes bytes, thneed_model **loaded)
{
    if ((!path && !bytes.data) || !loaded)
        return FAIL(THNEED_ERROR_USAGE, "a model cannot be loaded from NULL, or into NULL");
    *loaded = NULL;
    thneed_model *model = calloc(1, sizeof *model);
    if (!model)
        return FAIL_MEMORY();
    thneed_status status = path ? open_file(path, &model->file) : file_map_copy(bytes, &model->file);
    if (status == THNEED_OK)
        status = read_any(model->file.bytes, model);
    if (status != THNEED_OK) {
        thneed_model_destroy(model);
        return FAIL_WITHIN(status, "loading %s", path ? path : "a model from memory");
    }
    *loaded = model;
    return THNEED_OK;
}

thneed_status thneed_model_load(const char *path, thneed_model **model)
{
    return load(file_map, path, (struct bytes){0}, model);
}

thneed_status thneed_model_load_copy(const char *path, thneed_model **model)
{
    return load(copy_file, path, (struct bytes){0}, model);
}

thneed_status thneed_model_load_memory(const void *data, size_t size, thneed_model **model)
{
    return load(NULL, NULL, (struct bytes){data, size}, model);
}
