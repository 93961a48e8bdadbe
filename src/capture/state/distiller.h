/* The shim's end of the distiller, which runs as a process of its own. */
#pragma once

#include <stdbool.h>

/* Says why on stderr, if it fails. */
bool distiller_start(const char *journal_path);
/* Of several apps with one output path, the first to call this gets it. */
void distiller_claim_output(void);
/* Never blocks. Also true once the distiller is gone. */
bool distiller_has_enough(void);
/* Tells it that the journal is complete, or that it was cut short. */
void distiller_notify_end(bool cut_short);
void distiller_wait(void);
/* In a forked child, whose copy of the connection would keep the distiller waiting. */
void distiller_disconnect(void);
