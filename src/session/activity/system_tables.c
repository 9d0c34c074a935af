#include "session/activity/system_tables.h"

#include "base/secrets.h"
#include "exec/operator.h"
#include "session/commands/definitions.h"
#include "session/streaming/streams.h"

// Takes a table's values one after another, row by row.
typedef struct {
    Ctx *ctx;
    Engine *engine;
    Outlook outlook;
    LIST(Vector *) columns;
    size_t added;
} Cells;

static Vector *next_column(Cells *cells) {
    return cells->columns.items[cells->added++ % cells->columns.count];
}

static void add_null(Cells *cells) { vector_append_null(cells->ctx->arena, next_column(cells)); }

static void add_integer(Cells *cells, int128_t value) {
    vector_append_integer(cells->ctx->arena, next_column(cells), value);
}

static void add_double(Cells *cells, double value) {
    vector_append_double(cells->ctx->arena, next_column(cells), value);
}

static void add_text(Cells *cells, const char *text) {
    if (text)
        vector_append_string(cells->ctx->arena, next_column(cells), str_of(text));
    else
        add_null(cells);
}

// ---- The tables

static const Field session_fields[] = {
    {"session_id", &type_bigint},    {"user_name", &type_string},    {"client", &type_string},
    {"started_at", &type_timestamp}, {"active_at", &type_timestamp}, {"queries", &type_bigint},
    {"is_current", &type_boolean},
};

static void add_sessions(Cells *cells) {
    SessionReports sessions = activity_sessions(cells->engine, cells->ctx->arena, cells->outlook);
    FOR_EACH (session, sessions) {
        add_integer(cells, session->id);
        add_text(cells, session->user);
        add_text(cells, session->client);
        add_integer(cells, session->started_at);
        add_integer(cells, session->active_at);
        add_integer(cells, session->queries);
        add_integer(cells, session->id == cells->outlook.session);
    }
}

static const Field query_fields[] = {
    {"query_id", &type_bigint},    {"session_id", &type_bigint},   {"user_name", &type_string},
    {"state", &type_string},       {"text", &type_string},         {"started_at", &type_timestamp},
    {"seconds", &type_double},     {"progress", &type_double},     {"rows_returned", &type_bigint},
    {"rows_read", &type_bigint},   {"rows_written", &type_bigint}, {"spilled_bytes", &type_bigint},
    {"error", &type_string, true},
};

static void add_queries(Cells *cells) {
    QueryReports queries = activity_queries(cells->engine, cells->ctx->arena, cells->outlook);
    FOR_EACH (query, queries) {
        add_integer(cells, query->id);
        add_integer(cells, query->session);
        add_text(cells, query->user);
        add_text(cells, query_state_names[query->state]);
        add_text(cells, query->text);
        add_integer(cells, query->started_at);
        add_double(cells, (double)query->nanoseconds / 1e9);
        add_double(cells, query->progress);
        add_integer(cells, query->rows_returned);
        add_integer(cells, query->rows_read);
        add_integer(cells, query->rows_written);
        add_integer(cells, query->spilled);
        add_text(cells, query->error);
    }
}

static const Field operator_fields[] = {
    {"query_id", &type_bigint},       {"plan_id", &type_bigint},
    {"operator_id", &type_bigint},    {"parent_id", &type_bigint, true},
    {"name", &type_string},           {"detail", &type_string},
    {"estimated_rows", &type_double}, {"rows", &type_bigint},
    {"bytes", &type_bigint},          {"seconds", &type_double},
    {"spilled_bytes", &type_bigint},  {"morsels", &type_bigint},
    {"morsels_done", &type_bigint},
};

static void add_operator(Cells *cells, uint64_t query, const OperatorReport *report) {
    add_integer(cells, query);
    add_integer(cells, report->plan);
    add_integer(cells, report->id);
    if (report->parent > 0)
        add_integer(cells, report->parent);
    else
        add_null(cells);
    add_text(cells, report->name);
    add_text(cells, report->detail);
    add_double(cells, report->estimated_rows);
    add_integer(cells, report->rows);
    add_integer(cells, report->bytes);
    add_double(cells, (double)report->nanoseconds / 1e9);
    add_integer(cells, report->spilled);
    add_integer(cells, report->morsels);
    add_integer(cells, report->morsels_done);
}

static void add_operators(Cells *cells) {
    cells->outlook.with_operators = true;
    QueryReports queries = activity_queries(cells->engine, cells->ctx->arena, cells->outlook);
    FOR_EACH (query, queries)
        FOR_EACH (report, query->operators)
            add_operator(cells, query->id, report);
}

static const Field memory_fields[] = {
    {"limit_bytes", &type_bigint}, {"used_bytes", &type_bigint}, {"promised_bytes", &type_bigint}};

static void add_memory(Cells *cells) {
    add_integer(cells, pool_limit(cells->engine->pool));
    add_integer(cells, pool_used(cells->engine->pool));
    add_integer(cells, pool_promised(cells->engine->pool));
}

static const Field warning_fields[] = {
    {"session_id", &type_bigint}, {"given_at", &type_timestamp}, {"message", &type_string}};

static void add_warnings(Cells *cells) {
    WarningReports warnings = activity_warnings(cells->engine, cells->ctx->arena, cells->outlook);
    FOR_EACH (warning, warnings) {
        add_integer(cells, warning->session);
        add_integer(cells, warning->given_at);
        add_text(cells, warning->message);
    }
}

static const Field stream_fields[] = {
    {"id", &type_string},         {"run_id", &type_string},     {"name", &type_string, true},
    {"session_id", &type_bigint}, {"is_active", &type_boolean}, {"status", &type_string},
    {"sink", &type_string},       {"batches", &type_bigint},    {"rows_read", &type_bigint},
};

static void add_stream(Cells *cells, const StreamStatus *stream) {
    add_text(cells, stream->id);
    add_text(cells, stream->run_id);
    add_text(cells, stream->name);
    add_integer(cells, stream->session);
    add_integer(cells, stream->is_active);
    add_text(cells, sql_without_secrets(cells->ctx->arena, stream->message));
    add_text(cells, sql_without_secrets(cells->ctx->arena, stream->sink));
    add_integer(cells, stream->batches);
    add_integer(cells, stream->input_rows);
}

static void add_streams(Cells *cells) {
    SessionReports sessions = activity_sessions(cells->engine, cells->ctx->arena, cells->outlook);
    StreamStatuses streams = streams_list(cells->engine, cells->ctx->arena);
    FOR_EACH (stream, streams)
        FOR_EACH (session, sessions)
            if (session->id == stream->session)
                add_stream(cells, stream);
}

static const Field setting_fields[] = {{"key", &type_string},
                                       {"value", &type_string, true},
                                       {"is_set", &type_boolean},
                                       {"is_static", &type_boolean}};

static void add_settings(Cells *cells) {
    Ctx *ctx = cells->ctx;
    NameList keys = setting_keys(ctx->arena);
    FOR_EACH (entry, ctx->settings->entries)
        if (!setting_is_known(entry->key))
            list_push(ctx->arena, &keys, entry->key);
    names_sorted(keys);
    FOR_EACH (key, keys) {
        Setting pair = {*key, settings_get(ctx->settings, *key)};
        add_text(cells, *key);
        add_text(cells, pair.value ? pairs_shown(ctx, (SettingList){&pair, 1}).items->value : NULL);
        add_integer(cells, settings_explicit(ctx->settings, *key) != NULL);
        add_integer(cells, setting_is_static(*key));
    }
}

typedef struct {
    const char *name;
    const Field *fields;
    size_t width;
    void (*add_rows)(Cells *cells);
} SystemTable;

static const SystemTable tables[] = {
    {"memory", memory_fields, COUNT_OF(memory_fields), add_memory},
    {"operators", operator_fields, COUNT_OF(operator_fields), add_operators},
    {"queries", query_fields, COUNT_OF(query_fields), add_queries},
    {"sessions", session_fields, COUNT_OF(session_fields), add_sessions},
    {"settings", setting_fields, COUNT_OF(setting_fields), add_settings},
    {"streams", stream_fields, COUNT_OF(stream_fields), add_streams},
    {"warnings", warning_fields, COUNT_OF(warning_fields), add_warnings},
};

static FieldList fields_of(const SystemTable *table) {
    return (FieldList){(Field *)table->fields, table->width, table->width};
}

static Batch rows_of(Ctx *ctx, Engine *engine, const SystemTable *table, Outlook outlook) {
    Cells cells = {ctx, engine, outlook};
    for (size_t i = 0; i < table->width; i++)
        list_push(ctx->arena, &cells.columns, vector_new(ctx->arena, table->fields[i].type, 0));
    table->add_rows(&cells);
    return (Batch){cells.added / table->width, table->width, (const Vector **)cells.columns.items};
}

bool system_table_read(Ctx *ctx, Engine *engine, const char *name, Outlook outlook,
                       FieldList *fields, Batch *out) {
    for (const SystemTable *table = tables; table < tables + COUNT_OF(tables); table++) {
        if (strcmp(table->name, name) == 0) {
            *fields = fields_of(table);
            *out = rows_of(ctx, engine, table, outlook);
            return true;
        }
    }
    return false;
}

// ---- As sources

typedef struct {
    TableSource source;
    Engine *engine;
    const SystemTable *table;
} SystemSource;

static Status scan(Ctx *ctx, TableSource *source, const ScanRequest *request, Source *out) {
    const SystemSource *self = (const SystemSource *)source;
    Batch all = rows_of(ctx, self->engine, self->table, activity_outlook(self->engine, ctx));
    const size_t *wanted = columns_locate(ctx->arena, request->plan->scan.columns, request->output);
    Batch rows = batch_pick(ctx->arena, &all, wanted, request->output.count);
    *out = batches_source(ctx->arena, LIST_OF(ctx->arena, BatchList, rows));
    return check_limits(ctx);
}

static const TableSourceOps ops = {"system", .scan = scan};

bool source_is_system(const TableSource *source) { return source->ops == &ops; }

TemporarySet *system_views_new(Ctx *ctx, Engine *engine) {
    Arena *arena = ctx->arena;
    TemporarySet *views = temporary_set_new(ctx->pool);
    for (const SystemTable *table = tables; table < tables + COUNT_OF(tables); table++) {
        const Type *schema = type_struct(arena, fields_of(table));
        SystemSource *source = NEW(arena, SystemSource, {&ops, schema}, engine, table);
        TempView *view =
            NEW(arena, TempView, {arena, table->name},
                {{SYSTEM_DATABASE, table->name},
                 schema,
                 .created_at = clock_epoch_microseconds(),
                 .schema_mode = SCHEMA_MODE_TEMPORARY},
                source_plan(ctx, &source->source, table->name), .digest = column_new_id());
        temporary_add(ctx, views, &view->temporary, false);
    }
    return views;
}
