/* What a session needs from whatever runs its kernels. Arguments and the order of calls are checked above. */
#pragma once

#include "serialize/memory_report.h"

/* A box in the memory that an allocation or a view has in the present frame. */
struct location {
    bool is_view;
    size_t index;
    struct box box;
};

/* Commands, reads and writes take effect in the order in which they are enqueued. */
struct backend {
    /* Makes the memory that is missing, with its bytes before the first frame, and the kernels. */
    thneed_status (*allocate)(thneed_session *session);
    /* Waits for enqueued frames, and frees the kernels, and all memory or only the working memory. */
    void (*release)(thneed_session *session, bool all);
    /* After the last release, also of a half-built session: frees what is left of the back end's part. */
    void (*close)(thneed_session *session);

    /* A stage follows, and then a wait, so the device need not start before that. */
    thneed_status (*hold)(thneed_session *session);
    /* The command is the model's at that index, with the present frame's sizes and offsets. */
    thneed_status (*enqueue)(thneed_session *session, size_t index, const struct command *command);
    thneed_status (*wait)(thneed_session *session);
    /* After a failure, whose message it keeps: waits until nothing uses the caller's memory. */
    void (*drain)(thneed_session *session);

    /* The host's side is tightly packed. Only allocations are written. */
    thneed_status (*read)(thneed_session *session, struct location from, void *bytes, bool waits);
    thneed_status (*write)(thneed_session *session, struct location to, const void *bytes, bool waits);

    /* Lets go of the caller's object at the port that transfers of this kind name. NULL if the back end
     * has no objects. */
    void (*unbind)(thneed_session *session, enum operation transfer, size_t port);
    /* Fills in all but the host's figures. */
    void (*describe)(const thneed_session *session, struct device_facts *facts);
};
