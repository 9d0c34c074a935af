#include "task/thread_pool.h"

#include "base/memory.h"
#include "base/thread.h"

#include <stdatomic.h>
#include <stdlib.h>

struct ThreadPool {
    pthread_mutex_t mutex;
    pthread_cond_t has_work;
    Work *first, **last;
    _Atomic size_t waiting;
    size_t size, started, idle;
    bool stopping;
    pthread_t threads[];
};

ThreadPool *thread_pool_new(size_t thread_count) {
    ThreadPool *pool = heap_allocate(sizeof *pool + thread_count * sizeof(pthread_t));
    pthread_mutex_init(&pool->mutex, NULL);
    pthread_cond_init(&pool->has_work, NULL);
    pool->last = &pool->first;
    pool->size = thread_count;
    return pool;
}

void thread_pool_free(ThreadPool *pool) {
    if (!pool)
        return;
    pthread_mutex_lock(&pool->mutex);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->has_work);
    pthread_mutex_unlock(&pool->mutex);
    for (size_t i = 0; i < pool->started; i++)
        pthread_join(pool->threads[i], NULL);
    pthread_cond_destroy(&pool->has_work);
    free(pool);
}

size_t thread_pool_size(const ThreadPool *pool) { return pool->size; }

static Work *unlink_work(ThreadPool *pool, Work **link) {
    Work *work = *link;
    *link = work->next;
    if (!work->next)
        pool->last = link;
    pool->waiting--;
    return work;
}

static Work *wait_for_work(ThreadPool *pool) {
    LOCKED(&pool->mutex);
    pool->idle++;
    while (!pool->first && !pool->stopping)
        pthread_cond_wait(&pool->has_work, &pool->mutex);
    pool->idle--;
    return pool->first ? unlink_work(pool, &pool->first) : NULL;
}

static void *serve(void *pool) {
    for (Work *work; (work = wait_for_work(pool));)
        work->run(work);
    return NULL;
}

void thread_pool_submit(ThreadPool *pool, Work *work) {
    LOCKED(&pool->mutex);
    work->next = NULL;
    *pool->last = work;
    pool->last = &work->next;
    if (++pool->waiting > pool->idle && pool->started < pool->size)
        pool->started += thread_start(&pool->threads[pool->started], serve, pool);
    if (pool->started == 0)
        abort(); // with no thread at all, every query would hang
    pthread_cond_signal(&pool->has_work);
}

bool thread_pool_withdraw(ThreadPool *pool, Work *work) {
    LOCKED(&pool->mutex);
    for (Work **link = &pool->first; *link; link = &(*link)->next)
        if (*link == work)
            return unlink_work(pool, link);
    return false;
}

bool thread_pool_has_waiting_work(const ThreadPool *pool) {
    return atomic_load_explicit(&pool->waiting, memory_order_relaxed) > 0;
}
