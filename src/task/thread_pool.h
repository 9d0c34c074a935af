// The engine's threads, which all queries share.
#pragma once

#include "base/core.h"

typedef struct ThreadPool ThreadPool;

// A piece of work, embedded in whatever it works on. It is queued at most once at a time.
typedef struct Work {
    void (*run)(struct Work *work);
    struct Work *next;
} Work;

// Threads start when work first needs them.
ThreadPool *thread_pool_new(size_t thread_count);
void thread_pool_free(ThreadPool *pool); // after all work is done
size_t thread_pool_size(const ThreadPool *pool);
// First come, first served.
void thread_pool_submit(ThreadPool *pool, Work *work);
// Takes work back; false if it has started.
bool thread_pool_withdraw(ThreadPool *pool, Work *work);
bool thread_pool_has_waiting_work(const ThreadPool *pool);
