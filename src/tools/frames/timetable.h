/* Files of frames for a model whose frames differ: in their entry points, or in the length of an output. */
#pragma once

#include "graph/variation.h"
#include "tools/frames/frames.h"

struct timetable {
    const thneed_model *model;
    struct schedule schedule;   /* the model's, or the one frame that the user has chosen */
    entry_set *port_entries[2]; /* for each direction and port */
};

/* The chosen entry points may be NULL. The arena must not give NULL. */
THNEED_CHECKED thneed_status timetable_create(struct arena *arena, const thneed_model *model,
                                              const char *chosen, struct timetable *timetable);
/* For each port, whether no frame has it, or the other flag is set. Those flags may be NULL. */
const bool *timetable_unused(struct arena *arena, const struct timetable *timetable, enum direction direction,
                             const bool *others);
/* Gives lengths to the files that need them. */
void timetable_prepare(struct arena *arena, const struct timetable *timetable, enum direction direction,
                       port_file_list files);
/* For inputs before the frame, and for outputs after it. */
void timetable_set_lengths(const struct timetable *timetable, const thneed_session *session, size_t frame,
                           enum direction direction, port_file_list files);
/* Whether frames go on taking from the file after those that come only once. */
bool timetable_keeps_reading(const struct timetable *timetable, const struct port_file *file);
