/* From tiles to a shared object. */
#pragma once

#include "compile/tile/tile.h"

struct machine {
    const char *triple, *cpu;
    struct processor processor;
};

extern const struct machine machines[INSTRUCTION_SET_COUNT];

/* Adds a struct routine by that name, which runs the launch tile by tile. */
void add_routine(const struct item *item, const struct tiled *tiled, const char *name);

/* Runs those passes on the module, and writes it into the folder under the name. */
THNEED_CHECKED thneed_status write_object(LLVMModuleRef module, const char *passes,
                                          const struct machine *machine, const char *folder,
                                          const char *name);
THNEED_CHECKED thneed_status link_objects(const char *folder, word_list names, const char *output);
