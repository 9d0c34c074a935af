// The runner on Ray. One Python process is the engine's Ray driver, and each query has a socket to
// it. Closing the socket cancels the query's tasks and drops its pieces.
#include "cluster/cluster.h"
#include "cluster/link.h"
#include "cluster/runner.h"
#include "pyworker/process.h"

#include <unistd.h>

struct RayCluster {
    PythonHost *host;
    Str greeting;
};

typedef struct {
    Runner runner;
    Link link;
} RayRunner;

static Link *link_of(void *runner) { return &((RayRunner *)runner)->link; }

static Status append_frame(Ctx *ctx, PieceStore *store, uint64_t piece, Str frame) {
    return link_append(ctx, link_of(store), piece, frame);
}

static Status read_frame(Ctx *ctx, PieceStore *store, Arena *arena, uint64_t piece, uint64_t frame,
                         Str *out) {
    return link_read(ctx, link_of(store), arena, piece, frame, out);
}

static Status submit(Ctx *ctx, Runner *runner, const Assignment *task) {
    Text head = {ctx->arena};
    text_append(&head, WORDS(task->first_piece, task->piece_count, task->inputs.count));
    FOR_EACH (input, task->inputs)
        text_append(&head, WORDS(*input));
    return link_send(ctx, link_of(runner), LINK_SUBMIT, text_str(&head), task->fragment);
}

// Takes `count` words from the start of the answer.
static Status take_words(Ctx *ctx, Str *answer, uint64_t *words, size_t count) {
    size_t size = count * sizeof *words;
    TRY(wire_check(&(Wire){ctx, .is_damaged = answer->length < size}));
    memcpy(words, answer->data, size);
    *answer = str_slice(*answer, size, answer->length);
    return OK;
}

static Status await_task(Ctx *ctx, Runner *runner, Arena *arena, uint64_t *task, Str *outcome) {
    TRY(link_send(ctx, link_of(runner), LINK_WAIT, STR(""), STR("")));
    TRY(link_receive(ctx, link_of(runner), arena, LINK_DONE, outcome));
    return take_words(ctx, outcome, task, 1);
}

static Status forget(Ctx *ctx, Runner *runner, uint64_t first_piece, uint64_t count) {
    return link_send(ctx, link_of(runner), LINK_FORGET, WORDS(first_piece, count), STR(""));
}

static void close_runner(Runner *runner) { close(link_of(runner)->socket); }

static Status greet(Ctx *ctx, const RayCluster *cluster, Runner *runner) {
    Str answer;
    uint64_t words[2];
    TRY(link_send(ctx, link_of(runner), LINK_HELLO, cluster->greeting, STR("")));
    TRY(link_receive(ctx, link_of(runner), ctx->arena, LINK_HELLO, &answer));
    TRY(take_words(ctx, &answer, words, COUNT_OF(words)));
    runner->slots = MAX(words[0], 1);
    runner->memory = words[1];
    return OK;
}

Status ray_runner(Ctx *ctx, RayCluster *cluster, const atomic_bool *stopping, Runner **out) {
    int socket;
    TRY(python_host_fork(ctx, cluster->host, &socket));
    Runner runner = {{append_frame, read_frame}, 0, 0, submit, await_task, forget, close_runner};
    *out =
        &NEW(ctx->arena, RayRunner, runner, {socket, stopping, PTHREAD_MUTEX_INITIALIZER})->runner;
    if (greet(ctx, cluster, *out) == OK)
        return OK;
    close_runner(*out);
    return FAILED;
}

// ---- The cluster

// The engine's own program is what workers run, and one in a checkout uses that one's package.
static const char bootstrap[] =
    "import os, sys\n"
    "program = os.path.realpath(f'/proc/{os.getppid()}/exe')\n"
    "if os.path.basename(program) == 'firesteel':\n"
    "    os.environ.setdefault('FIRESTEEL_BINARY', program)\n"
    "    checkout = os.path.join(os.path.dirname(os.path.dirname(program)), 'python')\n"
    "    sys.path[:0] = [checkout] if os.path.isdir(checkout + '/firesteel') else []\n"
    "from firesteel.cluster.driver import main\n"
    "main(3)\n";

Status ray_cluster_new(Ctx *ctx, size_t memory_limit, RayCluster **out) {
    const char *address = setting_text(ctx, "firesteel.cluster");
    *out = NULL;
    if (!address)
        return OK;
    int64_t memory = setting_integer(ctx, "firesteel.cluster.task.memory");
    Text greeting = {ctx->arena};
    text_append(&greeting, WORDS((uint64_t)setting_integer(ctx, "firesteel.cluster.task.threads"),
                                 memory > 0 ? (uint64_t)memory : memory_limit, strlen(address)));
    text_add(&greeting, address);
    wire_put_settings(&greeting, ctx->settings->entries);
    *out = NEW(ctx->arena, RayCluster, python_host_running(bootstrap), text_str(&greeting));
    Runner *runner;
    TRY(ray_runner(ctx, *out, NULL, &runner));
    runner->close(runner);
    return OK;
}

void ray_cluster_free(RayCluster *cluster) {
    if (cluster)
        python_host_free(cluster->host);
}
