// Running SQL for `firesteel sql`, from a script or from the shell.
#pragma once

#include "cli/output.h"

typedef struct {
    MemoryPool *pool;
    Session *session;
    Format format;
    bool timed, echoed;
} Runner;

// Prints the rows, or else the error.
Status run_statement(const Runner *runner, const char *sql);
// Reads statements from the terminal until the end of input, `exit` or `quit`.
void run_shell(const Runner *runner);

// From now on, Ctrl-C cancels the running statement instead of ending the program.
void catch_interrupts(void);
bool is_farewell(const char *statement);
