#include "exec/outbox.h"

#include "base/thread.h"

#include <stdlib.h>

enum { BUFFERED_BYTES = 16 * 1024 * 1024 };

typedef struct Parcel {
    Arena *arena; // holds the parcel too
    Batch batch;
    struct Parcel *next;
} Parcel;

// What one morsel has produced and the reader has not taken.
typedef struct {
    Parcel *first, *last;
    bool complete;
} Queue;

struct Outbox {
    Job *job;
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    uint64_t morsel; // the one that is being read
    Queue *queues;   // a ring, by morsel
    size_t capacity;
    size_t bytes;
    bool has_blocked, ended;
    Status status;
    Parcel *lent;
};

Outbox *outbox_new(Job *job) {
    Outbox *outbox = heap_allocate(sizeof *outbox);
    *outbox = (Outbox){job, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    return outbox;
}

static void free_parcels(Parcel *parcel) {
    for (Parcel *next; parcel; parcel = next) {
        next = parcel->next;
        arena_release(parcel->arena);
    }
}

void outbox_free(Outbox *outbox) {
    for (size_t i = 0; i < outbox->capacity; i++)
        free_parcels(outbox->queues[i].first);
    free_parcels(outbox->lent);
    free(outbox->queues);
    free(outbox);
}

static Queue *queue_of(Outbox *outbox, uint64_t morsel) {
    if (morsel - outbox->morsel >= outbox->capacity) {
        size_t capacity = 2 * (morsel - outbox->morsel) + 8;
        Queue *queues = heap_allocate(capacity * sizeof *queues);
        for (uint64_t at = outbox->morsel; at < outbox->morsel + outbox->capacity; at++)
            queues[at % capacity] = outbox->queues[at % outbox->capacity];
        free(outbox->queues);
        outbox->queues = queues;
        outbox->capacity = capacity;
    }
    return &outbox->queues[morsel % outbox->capacity];
}

static Status outbox_consume(Task *task, const Batch *in) {
    Outbox *outbox = task->shared;
    Parcel *parcel = NULL;
    if (in->count > 0) {
        Arena *arena = arena_create(task->ctx->pool);
        parcel = NEW(arena, Parcel, arena, batch_copy(arena, in));
    }
    LOCKED(&outbox->mutex);
    Queue *queue = queue_of(outbox, in->morsel);
    if (parcel) {
        *(queue->first ? &queue->last->next : &queue->first) = parcel;
        queue->last = parcel;
        outbox->bytes += arena_size(parcel->arena);
    }
    bool is_being_read = in->morsel == outbox->morsel;
    if (is_being_read)
        pthread_cond_signal(&outbox->changed);
    // The reader must never be left waiting for a worker that is waiting for it.
    if (outbox->bytes > BUFFERED_BYTES && (!is_being_read || queue->first)) {
        task->flow = FLOW_BLOCKED;
        outbox->has_blocked = true;
    }
    return OK;
}

static Status outbox_end_morsel(Task *task, uint64_t morsel) {
    Outbox *outbox = task->shared;
    LOCKED(&outbox->mutex);
    queue_of(outbox, morsel)->complete = true;
    if (morsel == outbox->morsel)
        pthread_cond_signal(&outbox->changed);
    return OK;
}

Sink outbox_sink(Outbox *outbox) {
    static const SinkOps ops = {.consume = outbox_consume, .end_morsel = outbox_end_morsel};
    return (Sink){&ops, outbox};
}

void outbox_end(Outbox *outbox, Status status) {
    LOCKED(&outbox->mutex);
    outbox->ended = true;
    outbox->status = status;
    pthread_cond_signal(&outbox->changed);
}

static void unblock_workers(Outbox *outbox) {
    if (outbox->has_blocked)
        job_wake(outbox->job);
    outbox->has_blocked = false;
}

// Passes over the morsels that are done with. Returns whether the reader need not wait.
static bool has_news(Outbox *outbox) {
    while (outbox->status == OK) {
        Queue *queue = queue_of(outbox, outbox->morsel);
        if (queue->first || !queue->complete)
            return queue->first || outbox->ended;
        *queue = (Queue){0};
        outbox->morsel++;
    }
    return true;
}

bool outbox_wait(Outbox *outbox, int64_t deadline) {
    struct timespec time = {deadline / 1000000000, deadline % 1000000000};
    LOCKED(&outbox->mutex);
    while (!has_news(outbox)) {
        unblock_workers(outbox);
        if (pthread_cond_clockwait(&outbox->changed, &outbox->mutex, CLOCK_MONOTONIC, &time) != 0)
            return false;
    }
    return true;
}

static Parcel *take_parcel(Outbox *outbox) {
    Queue *queue = queue_of(outbox, outbox->morsel);
    Parcel *parcel = outbox->status == OK ? queue->first : NULL;
    if (parcel) {
        queue->first = parcel->next;
        parcel->next = NULL;
    }
    return parcel;
}

Status outbox_next(Outbox *outbox, Batch *out) {
    free_parcels(outbox->lent);
    LOCKED(&outbox->mutex);
    while (!has_news(outbox)) {
        unblock_workers(outbox);
        pthread_cond_wait(&outbox->changed, &outbox->mutex);
    }
    outbox->lent = take_parcel(outbox);
    *out = outbox->lent ? outbox->lent->batch : (Batch){0};
    if (outbox->lent)
        outbox->bytes -= arena_size(outbox->lent->arena);
    if (outbox->bytes < BUFFERED_BYTES / 2)
        unblock_workers(outbox);
    return outbox->status;
}

Arena *outbox_batch_arena(const Outbox *outbox) { return outbox->lent->arena; }
