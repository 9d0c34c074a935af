#include "exec/spill/paged.h"

#include "exec/spill/file.h"

#include <unistd.h>

enum { PAGE_OUT_MICROSECONDS = 3000 };

// Pages that the process has touched count as its memory until it lets go of them, which it may do
// at any moment. So it holds no more than the workers can touch between two rounds.
static void *page_out(void *argument) {
    Paged *paged = argument;
    while (!paged->closing) {
        usleep(PAGE_OUT_MICROSECONDS);
        pool_page_out(paged->pool);
    }
    return NULL;
}

Status paged_open(Job *job, Paged *paged) {
    Ctx *ctx = job_context(job);
    TRY(spill_open(ctx, &paged->descriptor));
    pool_trim(ctx->pool);
    paged->pool = pool_new_in_file(paged->descriptor);
    paged->has_pager = thread_start(&paged->pager, page_out, paged);
    if (!paged->has_pager)
        return raise_error(ctx, E_INTERNAL_ERROR, "The system refused a thread for the query.");
    return OK;
}

void Paged_cleanup(Paged *paged) {
    if (!paged->pool)
        return;
    paged->closing = true;
    if (paged->has_pager)
        pthread_join(paged->pager, NULL);
    pool_free(paged->pool);
    close(paged->descriptor);
}
