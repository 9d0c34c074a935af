// PostgreSQL's types as Spark's, and the other way round.
#pragma once

#include "sources/postgres/client.h"
#include "types/type.h"

typedef struct {
    Field field;
    // SQL for exactly the value that a query sees. Whatever is pushed down works on this, and so
    // agrees with the engine even about a type that is read as text, or is rounded.
    const char *sql;
} RemoteColumn;

typedef LIST(RemoteColumn) RemoteColumnList;

// The columns of `SELECT * FROM from`, after an optional WITH clause.
Status remote_columns(Ctx *ctx, Client *client, const char *prelude, const char *from,
                      SettingList options, RemoteColumnList *out);
// As in CREATE TABLE or a cast; NULL if PostgreSQL has no such type.
const char *remote_type_name(Ctx *ctx, const Type *type);
// The fields in an option such as customSchema, each of which must be one of `known`.
Status fields_of_option(Ctx *ctx, SettingList options, const char *key, FieldList known,
                        FieldList *out);
