/* What the fuzz targets share. Each is a program of its own, under libFuzzer or under run_files.c. */
#pragma once

#include "graph/model.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Reports a finding, and aborts. */
_Noreturn void fail_check(const char *condition, const char *file, int line);
#define CHECK(condition) ((condition) ? (void)0 : fail_check(#condition, __FILE__, __LINE__))

/* The verdict on an input: a failure must come with one line that says why. run_files.c prints it. */
void conclude(thneed_status status);
extern thneed_status last_verdict;

typedef thneed_status model_reader(struct bytes file, thneed_model *model);
/* What is accepted must be valid, give both memory reports, and be the same after writing and reading. */
void try_model(model_reader *read, struct bytes file);
/* The caller frees the bytes. */
struct bytes write_to_memory(const thneed_model *model);
