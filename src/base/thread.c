#include "base/thread.h"

#include <time.h>

#ifdef __SANITIZE_THREAD__
enum { STACK_SIZE = 4 * 1024 * 1024 }; // it cannot record more than 65,535 frames
#elif defined(FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
enum { STACK_SIZE = 2 * 1024 * 1024 }; // AddressSanitizer clears all of it for each new thread
#else
enum { STACK_SIZE = 128 * 1024 * 1024 };
#endif

bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    bool started = pthread_create(thread, &attributes, run, argument) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

// A quarter is held back, for recursions that are bounded by one that was checked. It is a
// quarter of what is left, because a host's thread-local data may take most of a small stack.
static uintptr_t find_stack_floor(void) {
    pthread_attr_t attributes;
    void *bottom = NULL;
    size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return 1;
    pthread_attr_getstack(&attributes, &bottom, &size);
    pthread_attr_destroy(&attributes);
    size_t left = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)bottom;
    return (uintptr_t)bottom + MIN(left, size) / 4;
}

bool stack_is_low(void) {
    static _Thread_local uintptr_t floor;
    if (unlikely(floor == 0))
        floor = find_stack_floor();
    return (uintptr_t)__builtin_frame_address(0) < floor;
}

static int64_t read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

int64_t clock_nanoseconds(void) { return read_clock(CLOCK_MONOTONIC); }
int64_t clock_epoch_microseconds(void) { return read_clock(CLOCK_REALTIME) / 1000; }
