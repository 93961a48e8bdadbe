/* An app's frames. Both files are held in memory, so the pointers stay valid for non-blocking transfers. */
#ifndef APPS_FRAMES_H
#define APPS_FRAMES_H

#include "app.h"

enum { MOST_SLOTS = 6 };

/* The sizes of a frame's inputs and outputs, in order. Unused places are zero. */
typedef struct {
    size_t inputs[MOST_SLOTS];
    size_t outputs[MOST_SLOTS];
    bool gives_less; /* in some frames */
} Layout;

extern size_t frame_count;
/* The current frame's number, from 0. */
extern size_t frame;

/* Prints the JSON members "inputs" and "outputs". */
void print_layout(const Layout *layout);

/* An app without inputs runs one frame for each byte of the file. */
void load_frames(const Layout *layout, const char *path);
/* Fails unless the app took and emitted just what its layout says. */
void save_frames(const char *path);

/* Waits for the file that APP_AWAITS names, if it is set. From then on the shim only watches the app. */
void await_model(void);
enum { AWAITING_FRAME = 40 };
/* Does that after AWAITING_FRAME. Sleeps for APP_PAUSE microseconds, or a 16th of that once the file
 * APP_HURRIES_ON exists.
 */
bool next_frame(void);
/* The next bytes of the input. */
const void *take(size_t size);
cl_uint take_uint(void);
/* Room for the next bytes of the output. */
void *emit(size_t size);

/* Blocking transfers of the next block. */
void feed(cl_mem memory);
void collect(cl_mem memory);

#endif
