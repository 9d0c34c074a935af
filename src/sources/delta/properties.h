// The properties of a Delta table.
#pragma once

#include "formats/options.h"

#define PROPERTY_APPEND_ONLY "delta.appendOnly"
#define PROPERTY_CHANGE_FEED "delta.enableChangeDataFeed"
#define PROPERTY_COMMIT_TIMES "delta.enableInCommitTimestamps"
#define PROPERTY_COMMIT_TIMES_SINCE "delta.inCommitTimestampEnablementVersion"
#define PROPERTY_COMMIT_TIMES_FROM "delta.inCommitTimestampEnablementTimestamp"
#define PROPERTY_DELETION_VECTORS "delta.enableDeletionVectors"
#define PROPERTY_FILE_RETENTION "delta.deletedFileRetentionDuration"
#define PROPERTY_LOG_RETENTION "delta.logRetentionDuration"
#define PROPERTY_MAPPING "delta.columnMapping.mode"
#define PROPERTY_LAST_ID "delta.columnMapping.maxColumnId"
#define PROPERTY_TYPE_WIDENING "delta.enableTypeWidening"
#define PROPERTY_READER_VERSION "delta.minReaderVersion"
#define PROPERTY_WRITER_VERSION "delta.minWriterVersion"
#define PREFIX_CONSTRAINT "delta.constraints."
#define PREFIX_FEATURE "delta.feature."

enum { MILLIS_PER_HOUR = 3600 * 1000, MILLIS_PER_DAY = 24 * MILLIS_PER_HOUR };

bool property_is_on(SettingList properties, const char *key);
int64_t property_integer(SettingList properties, const char *key, int64_t otherwise);
// One of the two retentions, or its default, in milliseconds.
Status property_duration(Ctx *ctx, SettingList properties, const char *key, int64_t *out);
// A NULL value removes it. Delta's own keys match in any letter case.
void property_put(Arena *arena, SettingList *properties, const char *key, const char *value);
// The same for a user's, which is checked.
Status property_set(Ctx *ctx, SettingList *properties, Setting property);
// Those that the session gives each new table.
Status properties_by_default(Ctx *ctx, SettingList *out);
