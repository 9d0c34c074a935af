// Finding the database, table or view that a command names.
#pragma once

#include "session/commands/command.h"

typedef struct {
    NameList written;
    FullName name;             // where it is, or would be, in the catalog
    const TempView *temporary; // if it is one
    Table *table;              // a temporary view's definition too; NULL when there is nothing
} Target;

static inline bool target_is_view(const Target *target) {
    return target->temporary || table_is_view(target->table);
}

Spec *spec_of_target(Ctx *ctx, const Target *target); // what FROM would read

Status command_full_name(Command *command, SpecName name, FullName *out);
Status command_find_target(Command *command, SpecName name, Target *out);
// These fail when there is nothing of the name, or something of the wrong kind.
Status command_require_target(Command *command, SpecName name, Target *out);
Status command_require_table(Command *command, Table **out);
Status command_require_view(Command *command, Target *out);
// The current one, if the command names none.
Status command_require_database(Command *command, SpecName name, Database **out);

// The database whose children SHOW DATABASES lists; NULL for the built-in catalog's root.
Status command_parent_database(Command *command, const char **out);

Status check_not_temporary(Ctx *ctx, const Target *target);

Status raise_no_column(Ctx *ctx, const Table *table, NameList path);
Status raise_needs_hive(Ctx *ctx);
Status raise_no_relation(Ctx *ctx, NameList name);
Status raise_relation_exists(Ctx *ctx, FullName name);
// For what Spark's own catalog cannot do to a table.
Status raise_table_operation(Ctx *ctx, FullName name, const char *operation);

// Makes a location absolute. A relative one is taken to be under `base`.
Status location_resolve(Ctx *ctx, const char *location, const char *base, const char **out);
// Fails if there are files there. An empty folder is removed.
Status location_claim(Ctx *ctx, const char *location);
// SHOW's patterns: alternatives separated by |, in which * stands for anything. NULL matches all.
bool pattern_matches(Ctx *ctx, const char *pattern, const char *name);
