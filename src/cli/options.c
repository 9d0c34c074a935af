#include "cli/options.h"

#include "api/plugin/load.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void exit_with(int status, const char *format, ...) {
    va_list values;
    va_start(values, format);
    fputs("firesteel: ", stderr);
    vfprintf(stderr, format, values);
    fputc('\n', stderr);
    va_end(values);
    fflush(NULL);
    _Exit(status); // other threads may be running, so no exit handlers
}

static bool is_one_of(Str flag, const char *names) {
    for (const char *end = names; *end; names = end + 1) {
        end = strchrnul(names, ' ');
        if (str_equal(flag, (Str){names, (size_t)(end - names)}))
            return true;
    }
    return false;
}

bool take_flag(Arguments *arguments, const char *names) {
    if (!*arguments->next || !is_one_of(str_of(*arguments->next), names))
        return false;
    arguments->next++;
    return true;
}

bool take_value(Arguments *arguments, const char *names, const char **out) {
    const char *argument = *arguments->next;
    size_t length = strcspn(argument, "=");
    if (!is_one_of((Str){argument, length}, names))
        return false;
    *out = argument[length] ? argument + length + 1 : *++arguments->next;
    if (!*out)
        exit_with(EXIT_USAGE, "%s needs a value", argument);
    arguments->next++;
    return true;
}

bool take_number(Arguments *arguments, const char *names, long least, long most, long *out) {
    const char *text;
    if (!take_value(arguments, names, &text))
        return false;
    char *end;
    *out = strtol(text, &end, 10);
    if (end == text || *end || *out < least || *out > most)
        exit_with(EXIT_USAGE, "%s must be a number from %ld to %ld, not '%s'", names, least, most,
                  text);
    return true;
}

Str read_bytes_or_exit(Arena *arena, const char *path) {
    enum { CHUNK = 1 << 16 };
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    Text text = {arena};
    while (file && !feof(file) && !ferror(file)) {
        size_t count = fread(text_room(&text, CHUNK), 1, CHUNK, file);
        text.length += count;
    }
    if (!file || ferror(file))
        exit_with(EXIT_FAILURE, "cannot read %s: %s", path, strerror(errno));
    if (file != stdin)
        fclose(file);
    return (Str){text_finish(&text), text.length};
}

const char *read_file_or_exit(Arena *arena, const char *path) {
    Str text = read_bytes_or_exit(arena, path);
    if (memchr(text.data, '\0', text.length))
        exit_with(EXIT_FAILURE, "%s is not a text file", path);
    return text.data;
}

void add_setting(Arena *arena, EngineOptions *options, const char *assignment) {
    const char *equals = strchr(assignment, '=');
    if (!equals)
        exit_with(EXIT_USAGE, "a setting is KEY=VALUE, not '%s'", assignment);
    Str key = {assignment, (size_t)(equals - assignment)};
    list_push(arena, &options->settings,
              (Setting){str_copy(arena, key), name_copy(arena, equals + 1)});
}

// They go first, so that --conf wins wherever it stands.
static void add_properties(Arena *arena, EngineOptions *options, const char *path) {
    SettingList settings = {0};
    for (const char *line = read_file_or_exit(arena, path); *line;) {
        line += strspn(line, " \t\r\n");
        Str key = {line, strcspn(line, " \t=:\r\n")};
        const char *start = line + key.length + strspn(line + key.length, " \t=:");
        Str value = {start, strcspn(start, "\r\n")};
        line = start + value.length;
        while (value.length > 0 && ascii_is_space(value.data[value.length - 1]))
            value.length--;
        if (key.length > 0 && key.data[0] != '#' && key.data[0] != '!')
            list_push(arena, &settings, (Setting){str_copy(arena, key), str_copy(arena, value)});
    }
    list_extend(arena, &settings, options->settings);
    options->settings = settings;
}

// local[4] asks for four threads.
static void apply_master(EngineOptions *options, const char *master) {
    if (!name_starts_with(master, "local"))
        exit_with(EXIT_USAGE, "--master %s: only local, local[N] and local[*] are supported",
                  master);
    const char *bracket = strchr(master, '[');
    size_t threads = bracket ? strtoul(bracket + 1, NULL, 10) : 1;
    options->threads = MIN(threads, ENGINE_MOST_THREADS);
}

void take_common_flag(Arguments *arguments, EngineOptions *options) {
    Arena *arena = arguments->arena;
    const char *flag = *arguments->next, *value;
    long threads;
    int64_t size;
    if (take_flag(arguments, "-h -H --help")) {
        fputs(arguments->usage, stdout);
        fflush(stdout);
        _Exit(EXIT_SUCCESS);
    } else if (take_number(arguments, "--threads", 1, ENGINE_MOST_THREADS, &threads)) {
        options->threads = (size_t)threads;
    } else if (take_value(arguments, "--memory-limit", &value)) {
        if (!parse_byte_size(value, &size) || size < ENGINE_LEAST_MEMORY)
            exit_with(EXIT_USAGE, "--memory-limit must be a size of 1m or more, not '%s'", value);
        options->memory_limit = (size_t)size;
    } else if (take_value(arguments, "-c --conf --hiveconf", &value)) {
        add_setting(arena, options, value);
    } else if (take_value(arguments, "--cluster", &value)) {
        add_setting(arena, options, arena_printf(arena, "firesteel.cluster=%s", value));
    } else if (take_value(arguments, "--plugin", &value)) {
        char whole[PATH_MAX]; // a cluster's workers start in another folder
        list_push(arena, &options->plugins,
                  realpath(value, whole) ? name_copy(arena, whole) : value);
    } else if (take_value(arguments, "--properties-file", &value)) {
        add_properties(arena, options, value);
    } else if (take_value(arguments, "--master", &value)) {
        apply_master(options, value);
    } else if (take_value(arguments, "--name", &value)) {
        add_setting(arena, options, arena_printf(arena, "spark.app.name=%s", value));
    } else if (take_value(arguments, "--jars --packages --repositories --driver-class-path",
                          &value)) {
        fprintf(stderr, "firesteel: ignoring %s, as there is no JVM to load classes into\n", flag);
    } else if (!take_value(arguments,
                           "--deploy-mode --driver-cores --driver-java-options --driver-memory "
                           "--executor-cores --executor-memory --num-executors --queue "
                           "--total-executor-cores",
                           &value)) { // these size a JVM cluster
        exit_with(EXIT_USAGE, "unknown argument '%s'; try --help", flag);
    }
}

Engine *engine_or_exit(Arena *arena, const EngineOptions *options) {
    Error error = {0};
    Engine *engine;
    EngineOptions extended = *options;
    extended.extend = plugins_load;
    if (engine_new(&extended, &error, &engine) != OK)
        exit_with(EXIT_USAGE, "%s", error_describe(arena, &error));
    return engine;
}
