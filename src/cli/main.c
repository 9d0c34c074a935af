// The firesteel program.
#include "base/thread.h"
#include "cli/options.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

static const char usage[] = "Usage: firesteel COMMAND [OPTIONS]\n"
                            "\n"
                            "Apache Spark's API without the JVM.\n"
                            "\n"
                            "  sql        run Spark SQL, or open a shell\n"
                            "  submit     run a PySpark script\n"
                            "  compare    run one on Apache Spark too, and compare the results\n"
                            "  server     serve Spark Connect\n"
                            "  substrait  run, check or write a Substrait plan\n"
                            "  functions  list the built-in functions as JSON\n"
                            "  --version  show the version\n"
                            "\n"
                            "Each command takes --help.\n";

typedef struct {
    Arguments arguments;
    int status;
} Program;

static int run_command(Arguments *arguments) {
    if (take_flag(arguments, "sql"))
        return run_sql(arguments);
    if (take_flag(arguments, "submit"))
        return run_in_python(arguments, "submit");
    if (take_flag(arguments, "compare"))
        return run_in_python(arguments, "compare");
    if (take_flag(arguments, "server"))
        return run_server(arguments);
    if (take_flag(arguments, "worker"))
        return run_worker(arguments);
    if (take_flag(arguments, "substrait"))
        return run_substrait(arguments);
    if (take_flag(arguments, "functions"))
        return run_functions(arguments);
    if (take_flag(arguments, "--version"))
        return puts("firesteel " FIRESTEEL_VERSION) == EOF;
    if (take_flag(arguments, "-h --help help"))
        return fputs(usage, stdout) == EOF;
    if (*arguments->next)
        fprintf(stderr, "firesteel: unknown command '%s'\n\n", *arguments->next);
    fputs(usage, stderr);
    return EXIT_USAGE;
}

static void *program_run(void *argument) {
    Program *program = argument;
    program->status = run_command(&program->arguments);
    return NULL;
}

int main(int count, char **words) {
    MemoryPool *pool = pool_new(SIZE_MAX / 2);
    Program program = {{.arena = arena_create(pool), .next = words + (count > 0)}};
    pthread_t thread; // planning needs a deeper stack than the first thread has
    if (!thread_start(&thread, program_run, &program))
        exit_with(EXIT_FAILURE, "cannot start a thread");
    sigset_t all; // this thread only waits, so signals are for the others
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    pthread_join(thread, NULL);
    arena_release(program.arguments.arena);
    pool_free(pool);
    return program.status;
}
