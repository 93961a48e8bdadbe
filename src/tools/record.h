/* Running an app with the shim. */
#pragma once

#include "base/arena.h"

/* Waits for the model even if the app is killed. Gives the app's exit status, or 1 if that succeeded and no
 * model was written. The arena must end the process when it is exhausted. */
int record_app(struct arena *arena, const char *output, char **command);
