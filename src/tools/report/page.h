/* The report as one file: its markup, style and scripts, with the data inside. */
#pragma once

#include "base/file.h"

#include <cjson/cJSON.h>

THNEED_CHECKED thneed_status page_write(const cJSON *data, struct pending_file *file);
