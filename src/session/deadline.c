#include "session/deadline.h"

#include "base/memory.h"
#include "base/thread.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <time.h>

struct Deadline {
    struct timespec time;
    atomic_bool *flag, has_passed;
    sem_t is_over; // the query
    pthread_t timer;
    bool has_timer;
};

static void *wait_for_deadline(void *argument) {
    Deadline *deadline = argument;
    int failure;
    do
        failure = sem_clockwait(&deadline->is_over, CLOCK_MONOTONIC, &deadline->time);
    while (failure && errno == EINTR);
    if (failure)
        *deadline->flag = deadline->has_passed = true;
    return NULL;
}

Deadline *deadline_new(int64_t milliseconds, atomic_bool *flag) {
    if (milliseconds <= 0)
        return NULL;
    Deadline *deadline = heap_allocate(sizeof *deadline);
    deadline->flag = flag;
    int64_t due = clock_nanoseconds() + MIN(milliseconds, INT64_MAX / 2000000) * 1000000;
    deadline->time = (struct timespec){due / 1000000000, due % 1000000000};
    sem_init(&deadline->is_over, 0, 0);
    deadline->has_timer = pthread_create(&deadline->timer, NULL, wait_for_deadline, deadline) == 0;
    if (!deadline->has_timer)
        *flag = true;
    return deadline;
}

void deadline_free(Deadline *deadline) {
    if (!deadline)
        return;
    sem_post(&deadline->is_over);
    if (deadline->has_timer)
        pthread_join(deadline->timer, NULL);
    sem_destroy(&deadline->is_over);
    free(deadline);
}

bool deadline_has_passed(const Deadline *deadline) { return deadline && deadline->has_passed; }
