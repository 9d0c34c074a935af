// Runs of pages, cut from one stretch of address space and reused lowest first.
//
// A fresh page costs about ten times a reused one. Unlike free lists by size, first fit lets any
// freed memory serve any later request, so the process grows only to the peak of what was in use.
#pragma once

#include "base/core.h"

#include <pthread.h>
#include <stdatomic.h>

enum { PAGE_RUN_UNIT = 32 * 1024 };

typedef struct {
    size_t start, size;
} PageRun;

typedef struct {
    pthread_mutex_t mutex;
    char *mapping, *base;
    size_t size;
    PageRun *free_runs; // sorted, and never adjacent
    size_t free_count, free_capacity;
    int file;            // that the pages are kept in, or -1
    size_t file_size;    // as much as has ever been taken
    atomic_bool is_full; // the file's disk
} Pages;

// Where the system refuses that much address space, every pages_take gives NULL.
void pages_init(Pages *pages, size_t size);
void pages_init_in_file(Pages *pages, int file, size_t size);
void pages_destroy(Pages *pages);
void *pages_take(Pages *pages, size_t size);
// False if the block is not from here.
bool pages_give_back(Pages *pages, void *block, size_t size);
void pages_trim(Pages *pages);
// Leaves the contents of a file's pages to the system, until they are touched again.
void pages_let_go(Pages *pages);
