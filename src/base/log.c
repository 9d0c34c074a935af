#include "base/log.h"

#include "base/settings.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>

static const char *const level_names[] = {"DEBUG", "INFO", "WARN", "ERROR", "OFF"};

bool log_enabled(const Settings *settings, LogLevel level) {
    const char *wanted = settings ? settings_get(settings, "firesteel.log.level") : NULL;
    for (LogLevel least = LOG_DEBUG; wanted && least <= LOG_OFF; least++)
        if (name_equal_ignoring_case(wanted, level_names[least]))
            return level >= least;
    return level >= LOG_WARN;
}

void log_message(const Settings *settings, LogLevel level, const char *format, ...) {
    if (!log_enabled(settings, level))
        return;
    time_t now = time(NULL);
    struct tm parts;
    char stamp[32];
    strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &parts));
    va_list arguments;
    va_start(arguments, format);
    flockfile(stderr);
    fprintf(stderr, "%s %s ", stamp, level_names[level]);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    funlockfile(stderr);
    va_end(arguments);
}
