#pragma once

#include "serialize/journal/journal.h"

#include <CL/cl.h>

/* Fills in the calling thread, the queue and its device. Asks the driver, and takes the lock itself. */
void describe_queue(cl_command_queue queue, struct record_command *record);
