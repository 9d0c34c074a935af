#include "session/janitor.h"

#include "base/thread.h"

#include <stdlib.h>
#include <time.h>

enum { IDLE_SECONDS = 30 };

struct Janitor {
    MemoryPool *pool;
    pthread_t thread;
    bool has_thread;
    pthread_mutex_t mutex;
    pthread_cond_t wake;
    size_t running; // queries
    uint64_t ended; // queries, ever
    bool parked;    // nothing has ended since the last trim, so there is no reason to look
    bool stopping;
};

static void janitor_sleep(Janitor *janitor) {
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += IDLE_SECONDS;
    pthread_cond_clockwait(&janitor->wake, &janitor->mutex, CLOCK_MONOTONIC, &deadline);
}

static void *janitor_run(void *argument) {
    Janitor *janitor = argument;
    LOCKED(&janitor->mutex);
    while (!janitor->stopping) {
        if (janitor->parked) {
            pthread_cond_wait(&janitor->wake, &janitor->mutex);
            continue;
        }
        uint64_t ended = janitor->ended;
        janitor_sleep(janitor);
        janitor->parked = janitor->running == 0 && janitor->ended == ended;
        if (janitor->parked)
            pool_trim(janitor->pool);
    }
    return NULL;
}

Janitor *janitor_new(MemoryPool *pool) {
    Janitor *janitor = heap_allocate(sizeof *janitor);
    *janitor = (Janitor){.pool = pool,
                         .mutex = PTHREAD_MUTEX_INITIALIZER,
                         .wake = PTHREAD_COND_INITIALIZER,
                         .parked = true};
    // Without a thread the pages are merely kept.
    janitor->has_thread = pthread_create(&janitor->thread, NULL, janitor_run, janitor) == 0;
    return janitor;
}

static void janitor_stop(Janitor *janitor) {
    LOCKED(&janitor->mutex);
    janitor->stopping = true;
    pthread_cond_signal(&janitor->wake);
}

void janitor_free(Janitor *janitor) {
    janitor_stop(janitor);
    if (janitor->has_thread)
        pthread_join(janitor->thread, NULL);
    pthread_cond_destroy(&janitor->wake);
    pthread_mutex_destroy(&janitor->mutex);
    free(janitor);
}

void janitor_work_began(Janitor *janitor) {
    LOCKED(&janitor->mutex);
    janitor->running++;
}

void janitor_work_ended(Janitor *janitor) {
    LOCKED(&janitor->mutex);
    janitor->running--;
    janitor->ended++;
    if (janitor->parked)
        pthread_cond_signal(&janitor->wake);
    janitor->parked = false;
}
