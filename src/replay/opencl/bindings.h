/* The caller's buffers and images at a session's ports. */
#pragma once

#include "replay/opencl/session.h"

void unbind_port(thneed_session *session, enum operation transfer, size_t port);
void bindings_release(thneed_session *session);
