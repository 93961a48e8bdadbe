/* Hands a model to the back end that will run it. */
#include "replay/core/session.h"
#include "replay/cpu/backend.h"
#include "replay/opencl/backend.h"

#include <string.h>

/* A program built against another version has a shorter or a longer struct. */
static thneed_status read_options(const thneed_session_options *given, thneed_session_options *options)
{
    *options = (thneed_session_options){0};
    if (!given)
        return THNEED_OK;
    if (given->struct_size < sizeof given->struct_size)
        return FAIL(THNEED_ERROR_USAGE, "the options' struct_size is not set");
    size_t known = min_size(given->struct_size, sizeof *options);
    if (!bytes_all_equal((struct bytes){(const uint8_t *)given + known, given->struct_size - known}, 0))
        return FAIL(THNEED_ERROR_UNSUPPORTED,
                    "the options use a field that needs a newer version than " THNEED_VERSION);
    memcpy(options, given, known);
    return THNEED_OK;
}

thneed_status thneed_session_create(const thneed_model *model, const thneed_session_options *given,
                                    thneed_session **session)
{
    if (!model || !session)
        return FAIL(THNEED_ERROR_USAGE, "thneed_session_create was given NULL");
    *session = NULL;
    thneed_session_options options;
    TRY(read_options(given, &options));
    bool names_objects = options.queue || options.context || options.device_id;
    if (!names_objects && cpu_is_chosen(model, options.device))
        return cpu_session_open(model, &options, session);
    if (names_objects || options.device || !model->machine_code.count)
        return opencl_session_open(model, &options, session);
    TRY_WITHIN(opencl_session_open(model, &options, session),
               "the model's machine code does not suit this CPU");
    write_log(&options, "the model's machine code does not suit this CPU, so it runs on %s",
              (*session)->device->device);
    return THNEED_OK;
}
