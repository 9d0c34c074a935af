// Writes a query's rows with one COPY in one transaction, so the table gets all of them or none.
//
// An overwrite fills another table first, and locks the old one only at the end. So the query may
// read the table that it replaces.
#include "base/thread.h"
#include "base/uuid.h"
#include "formats/options.h"
#include "sources/files/table.h"
#include "sources/postgres/encode.h"
#include "sources/postgres/postgres.h"
#include "sources/postgres/types.h"

typedef struct {
    Server server;
    const TimeZone *zone;
    NameList before, after; // the statements around the rows; the last of `before` is the COPY
    pthread_mutex_t mutex;
    Client client; // opened by the first rows
} Writer;

// ---- Planning the statements

typedef struct {
    Ctx *ctx;
    Writer *writer;
    Client *client;
    SettingList options;
    FieldList fields;
    bool exists;
    const char *schema, *name, *table; // quoted; `schema` ends in a dot or is empty
} Planner;

#define ADD_STATEMENT(planner, when, ...)                                                          \
    list_push((planner)->ctx->arena, &(planner)->writer->when,                                     \
              arena_printf((planner)->ctx->arena, __VA_ARGS__))

static const char *quoted(Ctx *ctx, const char *name) {
    Text text = {ctx->arena};
    sql_add_name(&text, name);
    return text_finish(&text);
}

static const char *spare_name(Ctx *ctx) {
    return quoted(ctx, arena_printf(ctx->arena, "firesteel-%s", uuid_new(ctx->arena)));
}

// The server parses the name, so that whatever it holds stays a name.
static Status find_table(Planner *planner, const char *written) {
    static const char sql[] =
        "SELECT coalesce(relnamespace::regnamespace::text, quote_ident(parts[cardinality(parts) - "
        "1])), quote_ident(parts[cardinality(parts)]), relname FROM parse_ident($1) AS parts LEFT "
        "JOIN pg_catalog.pg_class ON oid = to_regclass($1)";
    Ctx *ctx = planner->ctx;
    Result found;
    TRY(client_query(ctx, planner->client, sql, LIST_OF(ctx->arena, NameList, written), &found));
    if (found.values.count != 3 || !found.values.items[1])
        return raise_error(ctx, E_FAILED_JDBC__TABLE_EXISTS,
                           "PostgreSQL did not look for the table.");
    planner->schema =
        found.values.items[0] ? arena_printf(ctx->arena, "%s.", found.values.items[0]) : "";
    planner->name = found.values.items[1];
    planner->exists = found.values.items[2] != NULL;
    planner->table = arena_printf(ctx->arena, "%s%s", planner->schema, planner->name);
    return OK;
}

typedef struct {
    const char *table;
    FieldList columns;
    NameList guarded; // the columns that COPY would not treat as INSERT does
    bool truncates;
} Target;

static bool is_guarded(const Target *target, const char *name) {
    FOR_EACH (guarded, target->guarded)
        if (*guarded && strcmp(*guarded, name) == 0)
            return true;
    return false;
}

// Values of another type than their column's wait in a temporary table, from which INSERT converts
// them. A string needs no such step: it is parsed as whatever the column holds.
static Status plan_fill(Planner *planner, const Target *target) {
    Ctx *ctx = planner->ctx;
    FieldList stored = target->columns;
    Text names = {ctx->arena}, shapes = {ctx->arena};
    bool inserts = target->truncates, cascades = false;
    FOR_EACH (field, planner->fields) {
        ptrdiff_t index = fields_find(ctx, stored, field->name);
        if (index < 0)
            return raise_error(ctx, E_COLUMN_NOT_DEFINED_IN_TABLE,
                               "The table %s has no column `%s`.", target->table, field->name);
        const char *name = quoted(ctx, stored.items[index].name),
                   *comma = names.length > 0 ? ", " : "";
        bool fits = type_contains(field->type, TYPE_STRING) ||
                    type_same(field->type, stored.items[index].type);
        text_printf(&names, "%s%s", comma, name);
        text_add(&shapes, comma);
        if (!fits)
            text_printf(&shapes, "NULL::%s AS ", remote_type_name(ctx, field->type));
        text_add(&shapes, name);
        inserts |= !fits || is_guarded(target, stored.items[index].name);
    }
    if (!inserts) {
        ADD_STATEMENT(planner, before, "COPY %s (%s) FROM STDIN", target->table,
                      text_finish(&names));
        return OK;
    }
    TRY(options_get_flag(ctx, planner->options, "cascadeTruncate", &cascades));
    const char *waiting = spare_name(ctx);
    ADD_STATEMENT(planner, before, "CREATE TEMPORARY TABLE %s AS SELECT %s FROM %s WITH NO DATA",
                  waiting, text_finish(&shapes), target->table);
    ADD_STATEMENT(planner, before, "COPY %s FROM STDIN", waiting);
    if (target->truncates)
        ADD_STATEMENT(planner, after, "TRUNCATE TABLE ONLY %s%s", target->table,
                      cascades ? " CASCADE" : "");
    ADD_STATEMENT(planner, after, "INSERT INTO %s (%s) SELECT * FROM %s", target->table,
                  text_finish(&names), waiting);
    return OK;
}

static Status plan_create(Planner *planner, const char *table) {
    Ctx *ctx = planner->ctx;
    FieldList chosen;
    TRY(fields_of_option(ctx, planner->options, "createTableColumnTypes", planner->fields,
                         &chosen));
    Text columns = {ctx->arena};
    Target target = {table};
    FOR_EACH (field, planner->fields) {
        ptrdiff_t index = fields_find(ctx, chosen, field->name);
        const Type *type = index < 0 ? field->type : chosen.items[index].type;
        list_push(ctx->arena, &target.columns, (Field){field->name, type, true});
        text_printf(&columns, "%s%s %s%s", columns.length > 0 ? ", " : "", quoted(ctx, field->name),
                    remote_type_name(ctx, type), field->nullable ? "" : " NOT NULL");
    }
    const char *suffix = options_get(planner->options, "createTableOptions");
    ADD_STATEMENT(planner, before, "CREATE TABLE %s (%s) %s", table, text_finish(&columns),
                  suffix ? suffix : "");
    TRY(plan_fill(planner, &target));
    Text comment = {ctx->arena};
    sql_add_string(&comment, options_get_text(planner->options, "tableComment", ""));
    if (options_get(planner->options, "tableComment"))
        ADD_STATEMENT(planner, after, "COMMENT ON TABLE %s IS %s", table, text_finish(&comment));
    return OK;
}

static Status plan_replace(Planner *planner) {
    const char *spare =
        arena_printf(planner->ctx->arena, "%s%s", planner->schema, spare_name(planner->ctx));
    TRY(plan_create(planner, spare));
    ADD_STATEMENT(planner, after, "DROP TABLE %s", planner->table);
    ADD_STATEMENT(planner, after, "ALTER TABLE %s RENAME TO %s", spare, planner->name);
    return OK;
}

// COPY passes by rules and GENERATED ALWAYS, and refuses views and row security.
static Status plan_insert(Planner *planner, bool truncates) {
    static const char sql[] =
        "SELECT attname FROM pg_catalog.pg_attribute JOIN pg_catalog.pg_class ON oid = attrelid "
        "WHERE oid = to_regclass($1) AND (relhasrules OR relrowsecurity OR attidentity = 'a')";
    Ctx *ctx = planner->ctx;
    RemoteColumnList remote;
    Result guarded;
    TRY(remote_columns(ctx, planner->client, "", planner->table, planner->options, &remote));
    TRY(client_query(ctx, planner->client, sql, LIST_OF(ctx->arena, NameList, planner->table),
                     &guarded));
    Target target = {planner->table, .guarded = guarded.values, .truncates = truncates};
    FOR_EACH (column, remote)
        list_push(ctx->arena, &target.columns, column->field);
    return plan_fill(planner, &target);
}

static Status plan_statements(Planner *planner, WriteMode mode) {
    bool truncates = false;
    TRY(options_get_flag(planner->ctx, planner->options, "truncate", &truncates));
    if (!planner->exists)
        return plan_create(planner, planner->table);
    if (mode == WRITE_ERROR_IF_EXISTS)
        return raise_error(planner->ctx, E_TABLE_OR_VIEW_ALREADY_EXISTS,
                           "The table %s already exists. Use the mode \"append\" or \"overwrite\".",
                           planner->table);
    return mode == WRITE_APPEND || truncates ? plan_insert(planner, mode != WRITE_APPEND)
                                             : plan_replace(planner);
}

// ---- The sink

static Status run_all(Ctx *ctx, Writer *writer, NameList statements) {
    FOR_EACH (statement, statements)
        TRY(client_run(ctx, &writer->client, *statement));
    return OK;
}

static Status send_rows(Ctx *ctx, Writer *writer, Str rows) {
    LOCKED(&writer->mutex);
    bool is_new = !writer->client.handle;
    if ((is_new && (client_open(ctx, &writer->server, &writer->client) != OK ||
                    client_run(ctx, &writer->client, "BEGIN") != OK ||
                    run_all(ctx, writer, writer->before) != OK)) ||
        client_copy_write(ctx, &writer->client, rows) != OK) {
        Client_cleanup(&writer->client); // so the next worker meets the cause itself
        return FAILED;
    }
    return OK;
}

static Status writer_consume(Task *task, const Batch *in) {
    Writer *writer = task->shared;
    Str rows;
    TRY(postgres_encode(task->ctx, task->scratch, writer->zone, in, &rows));
    return send_rows(task->ctx, writer, rows);
}

static Status writer_finish(Task *task, UNUSED void *const *locals, UNUSED size_t local_count) {
    Writer *writer = task->shared;
    TRY(send_rows(task->ctx, writer, STR("")));
    TRY(client_copy_end(task->ctx, &writer->client));
    TRY(run_all(task->ctx, writer, writer->after));
    return client_run(task->ctx, &writer->client, "COMMIT");
}

static void writer_free(void *writer) { Client_cleanup(&((Writer *)writer)->client); }

static Status check_fields(Ctx *ctx, FieldList fields) {
    if (fields.count == 0)
        return raise_bad_option(ctx, "A table in PostgreSQL needs at least one column.");
    FOR_EACH (field, fields)
        if (!remote_type_name(ctx, field->type))
            return raise_error(ctx, E_UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE,
                               "PostgreSQL cannot hold the column `%s`, because it is %s.",
                               field->name, type_sql(ctx->arena, field->type));
    return fields_check_unique(ctx, fields);
}

Status postgres_write_plan(Ctx *ctx, const WriteOptions *options, Plan *input, Plan **out) {
    static const SinkOps ops = {.consume = writer_consume, .finish = writer_finish};
    Writer *writer = NEW(ctx->arena, Writer, .mutex = PTHREAD_MUTEX_INITIALIZER);
    Planner planner = {ctx, writer, .options = options->options,
                       .fields = plan_schema(ctx, input)->fields};
    const char *name = options_get(options->options, "dbtable");
    TRY(server_from_options(ctx, options->options, &writer->server));
    if (!name || options_get(options->options, "query"))
        return raise_bad_option(ctx,
                                "A write needs the option `dbtable`, and cannot have `query`.");
    TRY(check_fields(ctx, planner.fields));
    TRY(time_zone_resolve(ctx, str_of(ctx->settings->machine_time_zone), &writer->zone));
    AUTO(Client) client = {0};
    TRY(client_open(ctx, &writer->server, &client));
    planner.client = &client;
    TRY(find_table(&planner, name));
    *out = NULL;
    if (planner.exists && options->mode == WRITE_IGNORE)
        return OK;
    TRY(plan_statements(&planner, options->mode));
    arena_defer(ctx->arena, writer_free, writer);
    *out = NEW(ctx->arena, Plan, .kind = PLAN_WRITE, .inputs = LIST_OF(ctx->arena, PlanList, input),
               .write = {arena_printf(ctx->arena, "jdbc %s", planner.table), {&ops, writer}});
    return OK;
}
