// firesteel worker, which Ray's tasks start.
#include "session/worker.h"
#include "api/plugin/load.h"
#include "cli/options.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const char usage[] =
    "Usage: firesteel worker [OPTIONS]\n"
    "\n"
    "Runs the tasks of a cluster, which come through a socket on standard input. Ray's workers\n"
    "start it by themselves.\n"
    "\n" COMMON_USAGE;

int run_worker(Arguments *arguments) {
    EngineOptions options = {.extend = plugins_load};
    arguments->usage = usage;
    while (*arguments->next)
        take_common_flag(arguments, &options);
    struct stat input;
    if (fstat(STDIN_FILENO, &input) != 0 || !S_ISSOCK(input.st_mode))
        exit_with(EXIT_USAGE, "worker: standard input is not a socket; try --help");
    signal(SIGPIPE, SIG_IGN);
    MemoryPool *pool = pool_new(SIZE_MAX / 2);
    Ctx ctx = {arena_create(pool), pool};
    if (worker_serve(&ctx, options, STDIN_FILENO) != OK)
        exit_with(EXIT_FAILURE, "%s", ctx.error.message);
    arena_release(ctx.arena);
    pool_free(pool);
    return EXIT_SUCCESS;
}
