#include "replay/core/session.h"

bool session_enter(thneed_session *session)
{
    if (!session)
        error_set("the session is NULL");
    else if (atomic_exchange(&session->is_in_call, true))
        error_set("the session is already in a call: it cannot be re-entered from its observer, or used by "
                  "two threads at once");
    else
        return true;
    return false;
}

thneed_status session_leave(thneed_session *session, thneed_status status)
{
    if (status == THNEED_ERROR_MEMORY && session->reports_memory) {
        struct device_facts facts;
        session->backend->describe(session, &facts);
        explain_memory_failure(session->model, &facts, &session->options);
    }
    session->is_in_call = false;
    return status;
}

thneed_status session_wait(thneed_session *session)
{
    thneed_status status = session->backend->wait(session);
    session->failed |= status != THNEED_OK;
    session->is_reading = false;
    return status;
}

thneed_status thneed_session_memory_report(const thneed_session *session, thneed_report_format format,
                                           char **report)
{
    if (!session)
        return memory_report(NULL, NULL, format, report);
    struct device_facts facts;
    session->backend->describe(session, &facts);
    return report_with_host(session->model, &facts, format, report);
}
