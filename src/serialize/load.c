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
    enum { TELLING_SIZE = 64 };
    TRY(file_copy_up_to(&model->file, TELLING_SIZE));
    if (file.size == 0)
        return FAIL(THNEED_ERROR_FORMAT, "the file is empty, expected a thneed model");
    if (memcmp(file.data, FORMAT_MAGIC, min_size(file.size, strlen(FORMAT_MAGIC))) == 0)
        return model_read(file, model);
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

/* From the path, or else from the bytes. */
static thneed_status load(const char *path, struct bytes bytes, thneed_model **loaded)
{
    if ((!path && !bytes.data) || !loaded)
        return FAIL(THNEED_ERROR_USAGE, "a model cannot be loaded from NULL, or into NULL");
    *loaded = NULL;
    thneed_model *model = calloc(1, sizeof *model);
    if (!model)
        return FAIL_MEMORY();
    thneed_status status = path ? file_copy_begin(path, &model->file) : file_copy_bytes(bytes, &model->file);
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
    return load(path, (struct bytes){0}, model);
}

thneed_status thneed_model_load_copy(const char *path, thneed_model **model)
{
    return thneed_model_load(path, model);
}

thneed_status thneed_model_load_memory(const void *data, size_t size, thneed_model **model)
{
    return load(NULL, (struct bytes){data, size}, model);
}
