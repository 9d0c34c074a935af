// Threads and clocks.
#pragma once

#include "base/core.h"

#include <pthread.h>

// Starts a thread with a stack deep enough to plan on. Its pages cost nothing until touched.
bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument);
// Whether the calling thread is near the end of its stack.
bool stack_is_low(void);

int64_t clock_nanoseconds(void);        // monotonic
int64_t clock_epoch_microseconds(void); // the time of day

// `LOCKED(&mutex);` holds the mutex until the end of the block.
#define LOCKED(mutex)                                                                              \
    __attribute__((cleanup(mutex_leave), unused)) pthread_mutex_t *held_ = mutex_enter(mutex)

static inline pthread_mutex_t *mutex_enter(pthread_mutex_t *mutex) {
    pthread_mutex_lock(mutex);
    return mutex;
}

static inline void mutex_leave(pthread_mutex_t **mutex) { pthread_mutex_unlock(*mutex); }
