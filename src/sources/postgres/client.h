// A connection to PostgreSQL, through libpq. Waiting for the server can be canceled.
#pragma once

#include "sources/postgres/server.h"

// A zeroed Client is closed. Closing one undoes its open transaction.
typedef struct {
    struct pg_conn *handle;
    char *row; // the latest from client_copy_read
} Client;

Status client_open(Ctx *ctx, const Server *server, Client *out);
void Client_cleanup(Client *client);

typedef struct {
    const char *name;
    uint32_t type;    // its oid
    int modifier;     // such as a length; -1 for none
    uint32_t table;   // the oid of the table that it is a column of, or 0
    int table_column; // and its number there
} ResultColumn;

// In ctx->arena.
typedef struct {
    LIST(ResultColumn) columns;
    NameList values; // row after row, as text; NULL is NULL
} Result;

// Runs exactly one statement, with `parameters` bound to $1, $2 and so on. `out` may be NULL. A
// COPY is only begun.
Status client_query(Ctx *ctx, Client *client, const char *sql, NameList parameters, Result *out);

static inline Status client_run(Ctx *ctx, Client *client, const char *sql) {
    return client_query(ctx, client, sql, (NameList){0}, NULL);
}

// The next row of a COPY TO, which lasts until the next call. Its `data` is NULL after the last.
Status client_copy_read(Ctx *ctx, Client *client, Str *out);
Status client_copy_write(Ctx *ctx, Client *client, Str bytes);
Status client_copy_end(Ctx *ctx, Client *client);

void sql_add_name(Text *sql, const char *name);
void sql_add_string(Text *sql, Str value); // which is UTF-8, without a zero byte
