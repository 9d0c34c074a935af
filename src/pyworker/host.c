// Starts the interpreter that forks the workers. Its side is python/firesteel_worker/host.py.
#include "pyworker/process.h"

#include "base/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

// The workers' code, as a zip archive, so that the program needs no file beside it.
__asm__(".pushsection .rodata\n"
        "worker_archive: .incbin \"" WORKER_ARCHIVE "\"\n"
        "worker_archive_end:\n"
        ".popsection");
__attribute__((visibility("hidden"))) extern const char worker_archive[], worker_archive_end[];

enum { CONTROL_DESCRIPTOR = 3, ARCHIVE_DESCRIPTOR = 4, FIRST_SPARE_DESCRIPTOR = 5 };

static const char bootstrap[] = "import sys; sys.path.insert(0, '/proc/self/fd/4'); "
                                "from firesteel_worker.host import main; main(3)";

struct PythonHost {
    pthread_mutex_t mutex;
    pid_t process; // 0 until it is needed
    int control;
    const char *code;
};

typedef int Descriptor;

static void Descriptor_cleanup(const Descriptor *descriptor) {
    if (*descriptor >= 0)
        close(*descriptor);
}

// Out of the way of the numbers that the child's descriptors are to have.
static int moved_up(int descriptor) {
    AUTO(Descriptor) original = descriptor;
    return original < 0 ? -1 : fcntl(original, F_DUPFD_CLOEXEC, FIRST_SPARE_DESCRIPTOR);
}

static Status raise_no_worker(Ctx *ctx) {
    return raise_as(ctx, EXCEPTION_SPARK, E_UNNAMED, "Cannot start a Python worker: %s.",
                    strerror(errno));
}

// As in Spark, strings hash alike in every worker, and numeric libraries keep to one thread.
static char *const *host_environment(Arena *arena) {
    NameList entries = {0};
    for (char **entry = environ; *entry; entry++)
        list_push(arena, &entries, *entry);
    if (!getenv("PYTHONHASHSEED"))
        list_push(arena, &entries, "PYTHONHASHSEED=0");
    if (!getenv("OMP_NUM_THREADS"))
        list_push(arena, &entries, "OMP_NUM_THREADS=1");
    list_push(arena, &entries, NULL);
    return (char *const *)entries.items;
}

// What users print goes to our standard error, and the terminal's signals are ours alone.
static int spawn(Arena *arena, const char *program, const char *code, int control, int archive,
                 pid_t *process) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, control, CONTROL_DESCRIPTOR);
    posix_spawn_file_actions_adddup2(&actions, archive, ARCHIVE_DESCRIPTOR);
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSID);
    const char *words[] = {program, "-c", code, NULL};
    int problem = posix_spawnp(process, program, &actions, &attributes, (char *const *)words,
                               host_environment(arena));
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return problem;
}

static Status host_start(Ctx *ctx, PythonHost *host) {
    const char *named = getenv("PYSPARK_PYTHON"), *program = named && *named ? named : "python3";
    size_t size = (uintptr_t)worker_archive_end - (uintptr_t)worker_archive;
    AUTO(Descriptor) archive = moved_up(memfd_create("firesteel_worker", MFD_CLOEXEC));
    int ends[2];
    if (archive < 0 || write(archive, worker_archive, size) != (ssize_t)size ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return raise_no_worker(ctx);
    AUTO(Descriptor) theirs = moved_up(ends[1]);
    pid_t process;
    int problem = spawn(ctx->arena, program, host->code, theirs, archive, &process);
    if (problem != 0) {
        close(ends[0]);
        return raise_as(ctx, EXCEPTION_SPARK, E_UNNAMED,
                        "Cannot run %s: %s. Set PYSPARK_PYTHON to a Python that has PySpark.",
                        program, strerror(problem));
    }
    host->process = process;
    host->control = ends[0];
    return OK;
}

static void host_stop(PythonHost *host) {
    if (host->process == 0)
        return;
    close(host->control);
    while (waitpid(host->process, NULL, 0) < 0 && errno == EINTR)
        ;
    host->process = 0;
}

static bool send_descriptor(int control, int descriptor) {
    _Alignas(struct cmsghdr) char space[CMSG_SPACE(sizeof descriptor)] = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){"w", 1},
                             .msg_iovlen = 1,
                             .msg_control = space,
                             .msg_controllen = sizeof space};
    struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    *header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof descriptor), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(header), &descriptor, sizeof descriptor);
    return sendmsg(control, &message, MSG_NOSIGNAL) == 1;
}

// A host that has died is replaced.
static Status hand_over(Ctx *ctx, PythonHost *host, int socket) {
    LOCKED(&host->mutex);
    if (host->process != 0 && send_descriptor(host->control, socket))
        return OK;
    host_stop(host);
    TRY(host_start(ctx, host));
    return send_descriptor(host->control, socket) ? OK : raise_no_worker(ctx);
}

Status python_host_fork(Ctx *ctx, PythonHost *host, int *socket) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return raise_no_worker(ctx);
    AUTO(Descriptor) ours = ends[0], theirs = ends[1];
    TRY(hand_over(ctx, host, theirs));
    *socket = ours;
    ours = -1;
    return OK;
}

PythonHost *python_host_new(void) { return python_host_running(bootstrap); }

PythonHost *python_host_running(const char *code) {
    PythonHost *host = heap_allocate(sizeof *host);
    host->code = code;
    pthread_mutex_init(&host->mutex, NULL);
    return host;
}

void python_host_free(PythonHost *host) {
    host_stop(host);
    pthread_mutex_destroy(&host->mutex);
    free(host);
}
