#pragma once

#include "graph/naming.h"

/* Gives each port the name, type and shape of the one value in the ONNX file that suits it. */
THNEED_CHECKED thneed_status describe_ports_like(thneed_model *model, const char *path);
