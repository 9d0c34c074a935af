// firesteel submit and firesteel compare, which hand over to the Python package.
#include "cli/options.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

static const char *python_program(void) {
    const char *program = getenv("PYSPARK_DRIVER_PYTHON");
    if (!program || !*program)
        program = getenv("PYSPARK_PYTHON");
    return program && *program ? program : "python3";
}

// A program that was built in a checkout uses that checkout's package, installed or not.
static void add_checkout_to_python_path(Arena *arena, const char *program) {
    Str folder = {program, (size_t)(strrchr(program, '/') - program)};
    const char *packages = arena_printf(arena, "%.*s/../python", STR_ARGUMENTS(folder));
    if (access(arena_printf(arena, "%s/firesteel/submit.py", packages), R_OK) != 0)
        return;
    const char *path = getenv("PYTHONPATH");
    setenv("PYTHONPATH", path && *path ? arena_printf(arena, "%s:%s", packages, path) : packages,
           1);
}

int run_in_python(Arguments *arguments, const char *command) {
    Arena *arena = arguments->arena;
    char program[PATH_MAX];
    if (realpath("/proc/self/exe", program)) {
        setenv("FIRESTEEL_BINARY", program, 1);
        add_checkout_to_python_path(arena, program);
    }
    NameList words = LIST_OF(arena, NameList, python_program(), "-m", "firesteel", command);
    while (*arguments->next)
        list_push(arena, &words, *arguments->next++);
    list_push(arena, &words, NULL);
    execvp(words.items[0], (char *const *)words.items);
    exit_with(EXIT_FAILURE, "cannot run %s: %s; set PYSPARK_PYTHON to a Python that has PySpark",
              words.items[0], strerror(errno));
}
