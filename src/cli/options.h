// Reading the command line, and the flags that all of the program's commands share.
#pragma once

#include "session/session.h"

enum { EXIT_USAGE = 2 };

// The arguments that have not been read yet. A mistake in them ends the program.
typedef struct {
    Arena *arena;
    char **next;
    const char *usage;
} Arguments;

_Noreturn void exit_with(int status, const char *format, ...) PRINTF(2, 3);

// Each takes the next argument if it is one of `names`, which are separated by spaces. A value is
// the argument after its flag, or follows an equals sign.
bool take_flag(Arguments *arguments, const char *names);
bool take_value(Arguments *arguments, const char *names, const char **out);
bool take_number(Arguments *arguments, const char *names, long least, long most, long *out);
// Takes a flag that every command has, or else ends the program.
void take_common_flag(Arguments *arguments, EngineOptions *options);

// KEY=VALUE
void add_setting(Arena *arena, EngineOptions *options, const char *assignment);
// The whole of a file, or of standard input for "-".
Str read_bytes_or_exit(Arena *arena, const char *path);
const char *read_file_or_exit(Arena *arena, const char *path);
Engine *engine_or_exit(Arena *arena, const EngineOptions *options);

// The commands. Each returns the program's exit status.
int run_functions(Arguments *arguments);
int run_server(Arguments *arguments);
int run_sql(Arguments *arguments);
int run_in_python(Arguments *arguments, const char *command);
int run_substrait(Arguments *arguments);
int run_worker(Arguments *arguments);

#define COMMON_USAGE                                                                               \
    "  --threads N            threads to run queries on (default: one for each core)\n"            \
    "  --memory-limit SIZE    such as 4g (default: four fifths of the machine's)\n"                \
    "  --cluster WHERE        run large queries on Ray: local:N or ray://HOST:PORT\n"              \
    "  -c, --conf KEY=VALUE   a setting that each session starts with; repeatable\n"               \
    "  --properties-file FILE settings, one KEY VALUE or KEY=VALUE to a line\n"                    \
    "  --plugin FILE          a plug-in to load; repeatable\n"                                     \
    "  -h, --help             show this\n"
