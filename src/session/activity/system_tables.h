// The database `firesteel`: the engine's activity, as tables.
#pragma once

#include "catalog/temporary.h"
#include "session/activity/activity.h"
#include "sources/source.h"

#define SYSTEM_DATABASE "firesteel"

// A TempView for each table. Whoever scans one gets their own rows, as they are at that moment.
TemporarySet *system_views_new(Ctx *ctx, Engine *engine);
bool source_is_system(const TableSource *source);

// The rows, flat and in ctx->arena. Each column is a STRING, BOOLEAN, BIGINT, DOUBLE or TIMESTAMP.
// False if there is no table of that name.
bool system_table_read(Ctx *ctx, Engine *engine, const char *name, Outlook outlook,
                       FieldList *fields, Batch *out);
