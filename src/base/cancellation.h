/* A thread that is cancelled in a call of ours would leave a lock taken, or a record half written. */
#pragma once

#include <pthread.h>

#ifdef __BIONIC__ /* which cancels no threads */
#define UNCANCELLABLE (void)0
#else
static inline int forbid_cancellation(void)
{
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    return state;
}

static inline void restore_cancellation(int *state)
{
    pthread_setcancelstate(*state, state);
}

/* Until the end of the block. */
#define UNCANCELLABLE                                                                                        \
    __attribute__((cleanup(restore_cancellation), unused)) int cancel_state = forbid_cancellation()
#endif
