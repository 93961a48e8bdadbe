/* The memory report for a device, and what happens with it when memory runs out. In both, device may be
 * NULL, and gets the host's figures. */
#pragma once

#include "serialize/memory_report.h"

THNEED_CHECKED thneed_status report_with_host(const thneed_model *model, struct device_facts *device,
                                              thneed_report_format format, char **report);
/* Adds the report to the thread's last error, and writes the dump. */
void explain_memory_failure(const thneed_model *model, struct device_facts *device,
                            const thneed_session_options *options);
