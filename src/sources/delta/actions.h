// The actions that a Delta log is made of, and their JSON. The names and rules are those of
// PROTOCOL.md in github.com/delta-io/delta. Times are milliseconds since 1970.
#pragma once

#include "base/settings.h"
#include "encoding/json_object.h"

// From these versions on, a protocol lists its features.
enum { READER_WITH_FEATURES = 3, WRITER_WITH_FEATURES = 7 };

typedef struct {
    int64_t reader_version, writer_version;
    NameList reader_features, writer_features;
} DeltaProtocol;

typedef struct {
    const char *id, *name, *description;
    const char *schema; // JSON
    NameList partition_columns;
    SettingList configuration;
    int64_t created_at;
} DeltaMetadata;

typedef struct {
    const char *storage, *location;
    int64_t offset; // or -1
    int64_t size, cardinality;
} DeletionVector;

// An add, a remove or a cdc.
typedef struct {
    const char *uri;  // as the log has it
    const char *path; // resolved
    SettingList partition_values, tags;
    int64_t size; // a remove may have -1, and then no partition values either
    int64_t time; // of its making or its removal
    bool changes_data;
    const char *statistics; // JSON, or NULL
    int64_t row_count;      // or -1
    const DeletionVector *deleted;
} DeltaFile;

typedef LIST(const DeltaFile *) DeltaFileList;

// How far an application has come.
typedef struct {
    const char *application;
    int64_t version, time; // the time may be -1
} DeltaProgress;

// A commit, a part of a checkpoint, or the state of a table. What is absent is zero.
typedef struct {
    const char *info; // the commitInfo, as JSON
    const DeltaProtocol *protocol;
    const DeltaMetadata *metadata;
    DeltaFileList added, removed, change_data;
    LIST(DeltaProgress) progress;
    SettingList domains; // NULL is a removal
    NameList sidecars;
} DeltaActions;

typedef struct {
    const char *root; // of the table
    const char *path; // of the text, for errors
    Arena *scratch;
    DeltaActions *actions; // in ctx->arena; they borrow nothing
} ActionParser;

// Adds the actions on any number of lines.
Status delta_parse_actions(Ctx *ctx, const ActionParser *parser, Str text);
// One line for each. `info` comes first.
void delta_print_actions(Text *out, const DeltaActions *actions);
// A path of the log is a URI, which may be relative to `base`.
Status delta_resolve_uri(Ctx *ctx, const char *base, const char *uri, const char **out);

// A member that is a string, made valid UTF-8; otherwise NULL.
const char *action_text(Arena *arena, const Json *object, const char *key);
void print_moment(Text *out, int64_t micros); // 2024-01-31T12:00:00.5, in UTC
