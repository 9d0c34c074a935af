// What ADBC may ask about the catalog.
#include "api/adbc/adbc.h"
#include "catalog/columns.h"
#include "catalog/names.h"
#include "session/activity/activity.h"
#include "session/clients/clients.h"
#include "sql/parser.h"

static const char objects_type[] =
    "struct<catalog_name string, catalog_db_schemas array<struct<"
    " db_schema_name string, db_schema_tables array<struct<"
    "  table_name string not null, table_type string not null, table_columns array<struct<"
    "   column_name string not null, ordinal_position int, remarks string,"
    "   xdbc_data_type smallint, xdbc_type_name string, xdbc_column_size int,"
    "   xdbc_decimal_digits smallint, xdbc_num_prec_radix smallint, xdbc_nullable smallint,"
    "   xdbc_column_def string, xdbc_sql_data_type smallint, xdbc_datetime_sub smallint,"
    "   xdbc_char_octet_length int, xdbc_is_nullable string, xdbc_scope_catalog string,"
    "   xdbc_scope_schema string, xdbc_scope_table string, xdbc_is_autoincrement boolean,"
    "   xdbc_is_generatedcolumn boolean>>,"
    "  table_constraints array<struct<"
    "   constraint_name string, constraint_type string not null,"
    "   constraint_column_names array<string> not null, constraint_column_usage array<struct<"
    "    fk_catalog string, fk_db_schema string, fk_table string not null,"
    "    fk_column_name string not null> > > > > > > > >";

enum { DEPTH_ALL, DEPTH_CATALOGS, DEPTH_DATABASES, DEPTH_TABLES };

typedef struct {
    int depth;
    const char *catalog, *database, *table, *const *kinds, *column;
    struct ArrowSchema *schema;
    Query *query;
    Ctx *ctx;
} Request;

// ---- Rows of structs. What is not put in a row is NULL.

static Vector *member(const Vector *rows, const char *name) {
    size_t i = 0;
    while (strcmp(rows->type->fields.items[i].name, name) != 0)
        i++;
    return rows->children[i];
}

static void put_text(Arena *arena, Vector *rows, const char *name, const char *text) {
    if (text)
        vector_append_string(arena, member(rows, name), str_of(text));
}

// The elements that were added to a list since its last row become its next.
static void end_list(Arena *arena, Vector *list, size_t start) {
    vector_append_span(arena, list,
                       (Span){(uint32_t)start, (uint32_t)(list->children[0]->count - start)});
}

static void end_row(Arena *arena, Vector *rows) {
    for (size_t i = 0; i < rows->type->fields.count; i++)
        if (rows->children[i]->count == rows->count)
            vector_append_null(arena, rows->children[i]);
    vector_grow(arena, rows, 1);
}

static Status prepare_rows(Query *query, const Vector *rows) {
    Arena *arena = query_context(query)->arena;
    Spec *spec = spec_leaf(arena, SPEC_LOCAL);
    Batch batch = {rows->count, rows->type->fields.count, (const Vector **)rows->children};
    spec->local = (SpecLocal){rows->type, LIST_OF(arena, BatchList, batch)};
    query_describe(query, "A listing of the catalog");
    return query_prepare(query, spec);
}

// ---- Objects

static void list_columns(const Request *request, FieldList fields, Vector *list) {
    Ctx *ctx = request->ctx;
    Arena *arena = ctx->arena;
    Vector *rows = list->children[0];
    size_t start = rows->count;
    FOR_EACH (field, fields) {
        if (!listing_matches(request->column, field->name))
            continue;
        put_text(arena, rows, "column_name", field->name);
        vector_append_integer(arena, member(rows, "ordinal_position"), field - fields.items + 1);
        put_text(arena, rows, "remarks", metadata_get(ctx, field->metadata, METADATA_COMMENT));
        put_text(arena, rows, "xdbc_type_name", type_sql(arena, field->type));
        put_text(arena, rows, "xdbc_column_def",
                 metadata_get(ctx, field->metadata, METADATA_DEFAULT));
        vector_append_integer(arena, member(rows, "xdbc_nullable"), field->nullable);
        put_text(arena, rows, "xdbc_is_nullable", field->nullable ? "YES" : "NO");
        if (field->type->kind == TYPE_DECIMAL) {
            vector_append_integer(arena, member(rows, "xdbc_column_size"), field->type->precision);
            vector_append_integer(arena, member(rows, "xdbc_decimal_digits"), field->type->scale);
        }
        end_row(arena, rows);
    }
    end_list(arena, list, start);
}

static bool is_wanted_kind(const char *const *kinds, const char *kind) {
    while (kinds && *kinds && !name_equal_ignoring_case(*kinds, kind))
        kinds++;
    return !kinds || *kinds;
}

static Status list_tables(const Request *request, const char *database, Vector *list) {
    Arena *arena = request->ctx->arena;
    Vector *rows = list->children[0];
    size_t start = rows->count;
    ListedTableList tables;
    TRY(query_list_tables(request->query, database, request->table, &tables));
    FOR_EACH (table, tables) {
        if (!is_wanted_kind(request->kinds, table->kind))
            continue;
        put_text(arena, rows, "table_name", table->name);
        put_text(arena, rows, "table_type", table->kind);
        if (request->depth != DEPTH_TABLES) {
            list_columns(request, table->schema->fields, member(rows, "table_columns"));
            end_list(arena, member(rows, "table_constraints"), 0);
        }
        end_row(arena, rows);
    }
    end_list(arena, list, start);
    return OK;
}

static Status list_databases(const Request *request, Vector *list) {
    Arena *arena = request->ctx->arena;
    Vector *rows = list->children[0];
    NameList names;
    TRY(query_list_databases(request->query, request->database, &names));
    FOR_EACH (name, names) {
        put_text(arena, rows, "db_schema_name", *name);
        if (request->depth != DEPTH_DATABASES)
            TRY(list_tables(request, *name, member(rows, "db_schema_tables")));
        end_row(arena, rows);
    }
    end_list(arena, list, 0);
    return OK;
}

static Status list_objects(Query *query, void *argument) {
    Request *request = argument;
    Ctx *ctx = request->ctx = query_context(request->query = query);
    const Type *type;
    TRY(sql_parse_type(ctx, objects_type, &type));
    Vector *rows = vector_new(ctx->arena, type, 0);
    if (listing_matches(request->catalog, CATALOG_NAME)) {
        put_text(ctx->arena, rows, "catalog_name", CATALOG_NAME);
        if (request->depth != DEPTH_CATALOGS)
            TRY(list_databases(request, member(rows, "catalog_db_schemas")));
        end_row(ctx->arena, rows);
    }
    return prepare_rows(query, rows);
}

static AdbcStatus answer(AdbcHandle *connection, RunStep *step, Request *request, AdbcStream *out,
                         AdbcError *error) {
    firesteel_session *session;
    ADBC_TRY(connection_session(connection, &session, error));
    Run *run = run_new(session, 0);
    return adbc_report_stream(
        error, out ? run_to_stream(run, step, request, out) : run_once(run, step, request), out);
}

AdbcStatus adbc_get_objects(AdbcHandle *connection, int depth, const char *catalog,
                            const char *database, const char *table, const char **kinds,
                            const char *column, AdbcStream *out, AdbcError *error) {
    return answer(connection, list_objects,
                  &(Request){depth, catalog, database, table, kinds, column}, out, error);
}

// ---- Tables

static Status list_kinds(Query *query, UNUSED void *argument) {
    Arena *arena = query_context(query)->arena;
    Vector *rows = vector_new(
        arena, type_struct(arena, LIST_OF(arena, FieldList, {"table_type", &type_string})), 0);
    NameList kinds = listed_kinds(arena);
    FOR_EACH (kind, kinds) {
        put_text(arena, rows, "table_type", *kind);
        end_row(arena, rows);
    }
    return prepare_rows(query, rows);
}

AdbcStatus adbc_get_table_types(AdbcHandle *connection, AdbcStream *out, AdbcError *error) {
    return answer(connection, list_kinds, NULL, out, error);
}

static Status describe_table(Query *query, void *argument) {
    const Request *request = argument;
    Arena *arena = query_context(query)->arena;
    NameList parts = {0};
    if (request->catalog)
        list_push(arena, &parts, request->catalog);
    if (request->catalog || request->database)
        list_push(arena, &parts,
                  request->database ? request->database : query_current_database(query));
    list_push(arena, &parts, request->table ? request->table : "");
    TRY(query_prepare(query, spec_table(arena, (SpecName){parts})));
    return query_export_schema(query, request->schema);
}

AdbcStatus adbc_get_table_schema(AdbcHandle *connection, const char *catalog, const char *database,
                                 const char *table, struct ArrowSchema *out, AdbcError *error) {
    return answer(connection, describe_table,
                  &(Request){0, catalog, database, table, .schema = out}, NULL, error);
}
