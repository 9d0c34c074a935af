#include "server/workers.h"

#include "base/memory.h"
#include "base/thread.h"

#include <stdlib.h>

enum { MAX_WORKERS = 1024 };

typedef struct Worker {
    Workers *workers;
    pthread_t thread;
    pthread_cond_t wake;
    void (*run)(void *); // NULL while idle
    void *argument;
    struct Worker *next, *next_idle;
} Worker;

struct Workers {
    pthread_mutex_t lock;
    Worker *all;
    Worker *idle; // the latest first, since its stack is warm
    size_t count;
    bool is_closing;
};

Workers *workers_new(void) {
    Workers *workers = heap_allocate(sizeof *workers);
    pthread_mutex_init(&workers->lock, NULL);
    return workers;
}

static bool wait_for_job(Worker *worker) {
    Workers *workers = worker->workers;
    LOCKED(&workers->lock);
    worker->run = NULL;
    worker->next_idle = workers->idle;
    workers->idle = worker;
    while (!worker->run && !workers->is_closing)
        pthread_cond_wait(&worker->wake, &workers->lock);
    return worker->run != NULL;
}

static void *work(void *argument) {
    Worker *worker = argument;
    do
        worker->run(worker->argument);
    while (wait_for_job(worker));
    return NULL;
}

static bool add_worker(Workers *workers, void (*run)(void *), void *argument) {
    Worker *worker = heap_allocate(sizeof *worker);
    *worker = (Worker){workers, .wake = PTHREAD_COND_INITIALIZER, .run = run, .argument = argument,
                       .next = workers->all};
    if (workers->count == MAX_WORKERS || !thread_start(&worker->thread, work, worker)) {
        free(worker);
        return false;
    }
    workers->all = worker;
    workers->count++;
    return true;
}

bool workers_run(Workers *workers, void (*run)(void *), void *argument) {
    LOCKED(&workers->lock);
    Worker *worker = workers->idle;
    if (workers->is_closing)
        return false;
    if (!worker)
        return add_worker(workers, run, argument);
    workers->idle = worker->next_idle;
    worker->run = run;
    worker->argument = argument;
    pthread_cond_signal(&worker->wake);
    return true;
}

static void begin_closing(Workers *workers) {
    LOCKED(&workers->lock);
    workers->is_closing = true;
    for (Worker *worker = workers->all; worker; worker = worker->next)
        pthread_cond_signal(&worker->wake);
}

void workers_free(Workers *workers) {
    begin_closing(workers);
    for (Worker *worker = workers->all; worker; worker = worker->next)
        pthread_join(worker->thread, NULL);
    for (Worker *worker = workers->all, *next; worker; worker = next) {
        next = worker->next;
        pthread_cond_destroy(&worker->wake);
        free(worker);
    }
    pthread_mutex_destroy(&workers->lock);
    free(workers);
}
