/* How the tools open a model, its analysis and its sessions. */
#pragma once

#include "analysis/analysis.h"
#include "base/messages.h"

/* The model's arena ends the process when it is exhausted. */
THNEED_CHECKED thneed_status load_model(const char *path, thneed_model **model);
/* For the tools whose results are values that the model computes. */
void repeat_warnings(const thneed_model *model);
/* Fails unless frames can run one after another without the app's help. */
THNEED_CHECKED thneed_status check_loops(const thneed_model *model, const char *path, bool closes_loops);
THNEED_CHECKED thneed_status check_has_no_host_step(const thneed_model *model, const char *path);
/* analyze_model, with its reservations on stderr. */
THNEED_CHECKED thneed_status analyze_with_notes(struct arena *arena, const thneed_model *model,
                                                const char *device, struct analysis *analysis);
/* A session that logs to stderr, and delivers every output into memory of its own: session->outputs. */
THNEED_CHECKED thneed_status open_session(const thneed_model *model, thneed_session_options options,
                                          thneed_session **session);
THNEED_CHECKED thneed_status require_app_weights(const thneed_model *model);
