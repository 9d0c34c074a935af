#include "sources/postgres/client.h"

#include "base/library.h"
#include "base/log.h"
#include "types/number_text.h"

#include <libpq-fe.h>
#include <poll.h>

// clang-format off
#define FUNCTIONS(X)                                                                               \
    X(PQcancel) X(PQclear) X(PQconnectdbParams) X(PQconsumeInput) X(PQerrorMessage) X(PQfinish)    \
    X(PQflush) X(PQfmod) X(PQfname) X(PQfreeCancel) X(PQfreemem) X(PQftable) X(PQftablecol)        \
    X(PQftype) X(PQgetCancel) X(PQgetCopyData) X(PQgetResult) X(PQgetisnull) X(PQgetvalue)         \
    X(PQisBusy) X(PQnfields) X(PQntuples) X(PQputCopyData) X(PQputCopyEnd) X(PQresultErrorField)   \
    X(PQresultStatus) X(PQsendQuery) X(PQsendQueryParams) X(PQsetNoticeProcessor)                  \
    X(PQsetnonblocking) X(PQsocket) X(PQstatus) X(PQtransactionStatus)
// clang-format on

static struct { FUNCTIONS(LIBRARY_POINTER) } pq;

static Library library = {"libpq.so.5", FUNCTIONS(LIBRARY_NAME), &pq};

enum { CANCEL_CHECK_MILLISECONDS = 100, MOST_COPY_BYTES = 1 << 20 };

// ---- Errors

static Status raise_client_error(Ctx *ctx, const Client *client) {
    Str message = str_trim_blanks(str_of(pq.PQerrorMessage(client->handle)));
    return raise_error(ctx, E_FAILED_JDBC__UNCLASSIFIED, "PostgreSQL: %.*s",
                       STR_ARGUMENTS(message));
}

static Status raise_server_error(Ctx *ctx, const Client *client, const PGresult *result) {
    const char *state = pq.PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const char *message = pq.PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    const char *detail = pq.PQresultErrorField(result, PG_DIAG_MESSAGE_DETAIL);
    if (!state || !message)
        return raise_client_error(ctx, client);
    Condition condition = strcmp(state, "22003") == 0 ? E_ARITHMETIC_OVERFLOW
                          : name_starts_with(state, "42")
                              ? E_JDBC_EXTERNAL_ENGINE_SYNTAX_ERROR__DURING_QUERY_EXECUTION
                              : E_FAILED_JDBC__UNCLASSIFIED;
    return raise_error(ctx, condition, "PostgreSQL: %s (%s).%s%s", message, state,
                       detail ? " " : "", detail ? detail : "");
}

// ---- Waiting

static Status wait_for(Ctx *ctx, Client *client, short events) {
    TRY(check_limits(ctx));
    poll(&(struct pollfd){pq.PQsocket(client->handle), events}, 1, CANCEL_CHECK_MILLISECONDS);
    return pq.PQconsumeInput(client->handle) ? OK : raise_client_error(ctx, client);
}

static Status flush(Ctx *ctx, Client *client) {
    for (int left; (left = pq.PQflush(client->handle)) != 0;)
        TRY(left < 0 ? raise_client_error(ctx, client) : wait_for(ctx, client, POLLIN | POLLOUT));
    return OK;
}

static void copy_result(Ctx *ctx, const PGresult *result, Result *out) {
    *out = (Result){0};
    for (int i = 0; i < pq.PQnfields(result); i++)
        list_push(ctx->arena, &out->columns,
                  (ResultColumn){name_copy(ctx->arena, pq.PQfname(result, i)),
                                 pq.PQftype(result, i), pq.PQfmod(result, i),
                                 pq.PQftable(result, i), pq.PQftablecol(result, i)});
    for (int row = 0; row < pq.PQntuples(result); row++)
        for (int i = 0; i < pq.PQnfields(result); i++)
            list_push(ctx->arena, &out->values,
                      pq.PQgetisnull(result, row, i)
                          ? NULL
                          : name_copy(ctx->arena, pq.PQgetvalue(result, row, i)));
}

// Reads on to the end of the statements that were sent, or to the start of a COPY.
static Status read_results(Ctx *ctx, Client *client, Result *out) {
    TRY(flush(ctx, client));
    for (Status status = OK;;) {
        while (pq.PQisBusy(client->handle))
            TRY(status == OK ? wait_for(ctx, client, POLLIN) : FAILED);
        PGresult *result = pq.PQgetResult(client->handle);
        if (!result)
            return status;
        ExecStatusType kind = pq.PQresultStatus(result);
        if (status == OK && (kind == PGRES_FATAL_ERROR || kind == PGRES_BAD_RESPONSE))
            status = raise_server_error(ctx, client, result);
        if (kind == PGRES_TUPLES_OK && out)
            copy_result(ctx, result, out);
        pq.PQclear(result);
        if (kind == PGRES_COPY_IN || kind == PGRES_COPY_OUT)
            return status;
    }
}

Status client_query(Ctx *ctx, Client *client, const char *sql, NameList parameters, Result *out) {
    log_message(ctx->settings, LOG_DEBUG, "To PostgreSQL: %s", sql);
    if (out)
        *out = (Result){0};
    if (!pq.PQsendQueryParams(client->handle, sql, (int)parameters.count, NULL, parameters.items,
                              NULL, NULL, 0))
        return raise_client_error(ctx, client);
    return read_results(ctx, client, out);
}

// ---- Opening and closing

static void ignore_notice(UNUSED void *argument, UNUSED const char *message) {}

Status client_open(Ctx *ctx, const Server *server, Client *out) {
    TRY(library_load(ctx, &library, "PostgreSQL"));
    const char **keys = NEW_ARRAY(ctx->arena, const char *, server->parameters.count + 1);
    const char **values = NEW_ARRAY(ctx->arena, const char *, server->parameters.count + 1);
    for (size_t i = 0; i < server->parameters.count; i++) {
        keys[i] = server->parameters.items[i].key;
        values[i] = server->parameters.items[i].value;
    }
    *out = (Client){pq.PQconnectdbParams(keys, values, false)};
    if (pq.PQstatus(out->handle) != CONNECTION_OK || pq.PQsetnonblocking(out->handle, true) != 0)
        return raise_client_error(ctx, out);
    pq.PQsetNoticeProcessor(out->handle, ignore_notice, NULL);
    FOR_EACH (setting, server->settings)
        TRY(client_query(ctx, out, "SELECT pg_catalog.set_config($1, $2, false)",
                         LIST_OF(ctx->arena, NameList, setting->key, setting->value), NULL));
    if (!server->init_statement)
        return OK;
    return pq.PQsendQuery(out->handle, server->init_statement) ? read_results(ctx, out, NULL)
                                                               : raise_client_error(ctx, out);
}

void Client_cleanup(Client *client) {
    if (!client->handle)
        return;
    // The server would notice that nobody listens only once it had a row to send.
    if (pq.PQtransactionStatus(client->handle) == PQTRANS_ACTIVE) {
        char problem[256];
        PGcancel *cancel = pq.PQgetCancel(client->handle);
        pq.PQcancel(cancel, problem, sizeof problem);
        pq.PQfreeCancel(cancel);
    }
    pq.PQfreemem(client->row);
    pq.PQfinish(client->handle);
    *client = (Client){0};
}

// ---- COPY

Status client_copy_read(Ctx *ctx, Client *client, Str *out) {
    pq.PQfreemem(client->row);
    int length;
    while ((length = pq.PQgetCopyData(client->handle, &client->row, true)) == 0)
        TRY(wait_for(ctx, client, POLLIN));
    *out = (Str){client->row, (size_t)MAX(length, 0)};
    return length > 0     ? OK
           : length == -1 ? read_results(ctx, client, NULL)
                          : raise_client_error(ctx, client);
}

Status client_copy_write(Ctx *ctx, Client *client, Str bytes) {
    for (size_t at = 0; at < bytes.length; at += MOST_COPY_BYTES) {
        int count = (int)MIN(bytes.length - at, MOST_COPY_BYTES);
        if (pq.PQputCopyData(client->handle, bytes.data + at, count) != 1)
            return raise_client_error(ctx, client);
        TRY(flush(ctx, client));
    }
    return OK;
}

Status client_copy_end(Ctx *ctx, Client *client) {
    if (pq.PQputCopyEnd(client->handle, NULL) != 1)
        return raise_client_error(ctx, client);
    return read_results(ctx, client, NULL);
}

// ---- Quoting

static void add_quoted(Text *sql, Str text, char quote, bool doubles_backslashes) {
    text_push(sql, quote);
    for (size_t i = 0; i < text.length; i++) {
        char c = text.data[i];
        text_repeat(sql, c, c == quote || (c == '\\' && doubles_backslashes) ? 2 : 1);
    }
    text_push(sql, quote);
}

void sql_add_name(Text *sql, const char *name) { add_quoted(sql, str_of(name), '"', false); }

// An E'' string means the same whatever standard_conforming_strings is.
void sql_add_string(Text *sql, Str value) {
    text_repeat(sql, 'E', value.length > 0 && memchr(value.data, '\\', value.length));
    add_quoted(sql, value, '\'', true);
}
