// Running commands. Each kind has one handler, listed in command.c, in a file with its relatives.
#pragma once

#include "session/state.h"
#include "spec/command.h"

// One run of a command: what it was asked, and the rows that it gives. It has no columns at first.
typedef struct {
    Query *query;
    Ctx *ctx;
    const Spec *spec;
    const SpecCommand *asked;
    ColumnList columns;
    LIST(Vector *) values; // a growing vector for each column
} Command;

// Runs it at once, and gives its rows as a plan.
Status command_run(Query *query, const Spec *spec, Plan **out);

// ---- For handlers

// Returns the vector to append the column's values to.
Vector *command_add_column(Command *command, const char *name, const Type *type, bool nullable);
// One value for each column, all of which are strings; NULL is NULL.
void command_add_row(Command *command, const char *const *values);
Status command_resolve_name(Command *command, SpecName name, NameList *out);
// An expression that reads no column, as a literal.
Status command_evaluate(Command *command, SpecExpr *expr, const Vector **out);

// ---- Handlers

Status command_explain(Command *command);

Status command_save(Command *command);

Status command_set(Command *command);
Status command_show_settings(Command *command);
Status command_reset(Command *command);
Status command_set_time_zone(Command *command);

Status command_create_view(Command *command);
Status command_drop_relation(Command *command);
