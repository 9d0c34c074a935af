#include "base/pages.h"

#include "base/thread.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { HUGE_PAGE_SIZE = 2 * 1024 * 1024 };

static void insert_run(Pages *pages, size_t index, PageRun run) {
    if (pages->free_count == pages->free_capacity) {
        pages->free_capacity = 2 * pages->free_capacity + 64;
        pages->free_runs = realloc(pages->free_runs, pages->free_capacity * sizeof run);
        if (!pages->free_runs)
            abort();
    }
    PageRun *at = pages->free_runs + index;
    memmove(at + 1, at, (pages->free_count++ - index) * sizeof run);
    *at = run;
}

static void remove_run(Pages *pages, size_t index) {
    PageRun *at = pages->free_runs + index;
    memmove(at, at + 1, (--pages->free_count - index) * sizeof *at);
}

void pages_init(Pages *pages, size_t size) {
    *pages = (Pages){.mutex = PTHREAD_MUTEX_INITIALIZER, .file = -1};
    if (size == 0)
        return;
    size = round_up(size, HUGE_PAGE_SIZE);
    char *mapping = mmap(NULL, size + HUGE_PAGE_SIZE, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED)
        return;
    pages->mapping = mapping;
    pages->base = mapping + (round_up((uintptr_t)mapping, HUGE_PAGE_SIZE) - (uintptr_t)mapping);
    pages->size = size;
    // The first pages stay small, so that a tiny query does not wait for a huge one to be zeroed.
    madvise(pages->base + HUGE_PAGE_SIZE, size - HUGE_PAGE_SIZE, MADV_HUGEPAGE);
    insert_run(pages, 0, (PageRun){0, size});
}

void pages_init_in_file(Pages *pages, int file, size_t size) {
    char *mapping = mmap(NULL, size + HUGE_PAGE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    *pages = (Pages){PTHREAD_MUTEX_INITIALIZER, .file = file, .is_full = mapping == MAP_FAILED};
    if (pages->is_full)
        return;
    pages->mapping = pages->base = mapping;
    pages->size = size;
    insert_run(pages, 0, (PageRun){0, size});
}

// The disk's blocks are taken first, since touching a page that cannot have one kills the process.
static bool grow_file(Pages *pages, size_t size) {
    if (pages->file < 0 || size <= pages->file_size)
        return true;
    if (posix_fallocate(pages->file, (off_t)pages->file_size, (off_t)(size - pages->file_size))) {
        pages->is_full = true;
        return false;
    }
    pages->file_size = size;
    return true;
}

void pages_destroy(Pages *pages) {
    if (pages->mapping)
        munmap(pages->mapping, pages->size + HUGE_PAGE_SIZE);
    free(pages->free_runs);
}

void *pages_take(Pages *pages, size_t size) {
    size = round_up(size, PAGE_RUN_UNIT);
    LOCKED(&pages->mutex);
    for (size_t i = 0; i < pages->free_count; i++) {
        PageRun *run = &pages->free_runs[i];
        if (run->size < size)
            continue;
        if (!grow_file(pages, run->start + size))
            return NULL;
        char *block = pages->base + run->start;
        *run = (PageRun){run->start + size, run->size - size};
        if (run->size == 0)
            remove_run(pages, i);
        return block;
    }
    return NULL;
}

static size_t first_run_after(const Pages *pages, size_t start) {
    size_t low = 0, high = pages->free_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (pages->free_runs[middle].start < start)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool pages_give_back(Pages *pages, void *block, size_t size) {
    PageRun run = {(uintptr_t)block - (uintptr_t)pages->base, round_up(size, PAGE_RUN_UNIT)};
    if (run.start >= pages->size)
        return false;
    LOCKED(&pages->mutex);
    size_t next = first_run_after(pages, run.start);
    PageRun *runs = pages->free_runs;
    if (next < pages->free_count && runs[next].start == run.start + run.size) {
        run.size += runs[next].size;
        remove_run(pages, next);
    }
    if (next > 0 && runs[next - 1].start + runs[next - 1].size == run.start)
        runs[next - 1].size += run.size;
    else
        insert_run(pages, next, run);
    return true;
}

void pages_trim(Pages *pages) {
    LOCKED(&pages->mutex);
    for (size_t i = 0; i < pages->free_count; i++) {
        PageRun run = pages->free_runs[i];
        size_t start = round_up(run.start, HUGE_PAGE_SIZE);
        size_t end = (run.start + run.size) / HUGE_PAGE_SIZE * HUGE_PAGE_SIZE;
        if (start < end)
            madvise(pages->base + start, end - start, MADV_DONTNEED);
    }
}

void pages_let_go(Pages *pages) {
    if (pages->mapping)
        madvise(pages->base, pages->size, MADV_DONTNEED);
}
