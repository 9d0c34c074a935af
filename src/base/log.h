// Logging to standard error, at the level that `firesteel.log.level` sets.
#pragma once

#include "base/context.h"

typedef enum { LOG_DEBUG, LOG_INFO, LOG_WARN, LOG_ERROR, LOG_OFF } LogLevel;

bool log_enabled(const Settings *settings, LogLevel level);
void log_message(const Settings *settings, LogLevel level, const char *format, ...) PRINTF(3, 4);
