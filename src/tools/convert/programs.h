/* The format finds a program by its kernel's name, and has no build options. */
#pragma once

#include "tools/convert/lowering.h"

/* In its code or its options. */
bool program_mentions(const struct program *program, const char *word);
/* Gives a launch its program, and a name that no other program's kernel has. */
THNEED_CHECKED thneed_status add_launch(struct lowering *lowering, struct launch launch,
                                        const struct program *program);
/* Leaves each program a source without options, or else its one binary. If an option that relaxes arithmetic
 * is lost, *loss names it and its launch, and only a run can tell whether that matters. */
THNEED_CHECKED thneed_status flatten_programs(struct lowering *lowering, const char **loss);
