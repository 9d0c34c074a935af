// PostgreSQL's types as Spark's, and the other way round.
#pragma once

#include "sources/postgres/client.h"
#include "types/type.h"

typedef struct {
    Field field;
    // SQL for exactly the value that a query sees. Whatever is pushed down works on this, and so
    // agrees with the engine even about a type that is read as text, or is rounded.
    const char *sql;
    const char *stored; // the quoted name, which is SQL for the value as PostgreSQL holds it
    uint32_t oid;       // of its type there, or of an array's elements
} RemoteColumn;

typedef LIST(RemoteColumn) RemoteColumnList;

// The columns of `SELECT * FROM from`, after an optional WITH clause.
Status remote_columns(Ctx *ctx, Client *client, const char *prelude, const char *from,
                      SettingList options, RemoteColumnList *out);
// Reads the column as the type that `customSchema` gives it.
void remote_column_retype(Ctx *ctx, RemoteColumn *column, const Type *type);
// As in CREATE TABLE or a cast; NULL if PostgreSQL has no such type.
const char *remote_type_name(Ctx *ctx, const Type *type);
// The fields in an option such as customSchema, each of which must be one of `known`.
Status fields_of_option(Ctx *ctx, SettingList options, const char *key, FieldList known,
                        FieldList *out);
