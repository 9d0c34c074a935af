#include "server/flight/metadata.h"

#include "catalog/names.h"
#include "session/clients/clients.h"

// ---- Catalogs, databases and tables

static Status add_catalogs(UNUSED Query *query, UNUSED Proto *request, Answer *columns) {
    answer_add_text(columns, CATALOG_NAME);
    return OK;
}

static Status add_table_types(Query *query, UNUSED Proto *request, Answer *columns) {
    NameList kinds = listed_kinds(query_context(query)->arena);
    FOR_EACH (kind, kinds)
        answer_add_text(columns, *kind);
    return OK;
}

// An absent filter lets everything through, and an empty one nothing.
static const char *filter_of(Proto *request, uint32_t field) {
    return proto_has(request, field) ? proto_get_name(request, field) : NULL;
}

static Status find_databases(Query *query, Proto *request, NameList *out) {
    const char *catalog = filter_of(request, GetTables_catalog);
    TRY(query_list_databases(query, filter_of(request, GetTables_db_schema_filter_pattern), out));
    if (catalog && !name_equal_ignoring_case(catalog, CATALOG_NAME))
        out->count = 0;
    return OK;
}

static Status add_databases(Query *query, Proto *request, Answer *columns) {
    NameList databases;
    TRY(find_databases(query, request, &databases));
    FOR_EACH (database, databases) {
        answer_add_text(&columns[0], CATALOG_NAME);
        answer_add_text(&columns[1], *database);
    }
    return OK;
}

static Status add_tables(Query *query, Proto *request, Answer *columns) {
    Ctx *ctx = query_context(query);
    const char *pattern = filter_of(request, GetTables_table_name_filter_pattern);
    NameList kinds = get_GetTables_table_types(request), databases;
    bool has_schemas = get_GetTables_include_schema(request);
    TRY(find_databases(query, request, &databases));
    FOR_EACH (database, databases) {
        ListedTableList tables;
        TRY(query_list_tables(query, *database, pattern, &tables));
        FOR_EACH (table, tables) {
            if (kinds.count > 0 && names_find(ctx, kinds, table->kind) < 0)
                continue;
            answer_add_text(&columns[0], CATALOG_NAME);
            answer_add_text(&columns[1], *database);
            answer_add_text(&columns[2], table->name);
            answer_add_text(&columns[3], table->kind);
            if (has_schemas) {
                Str schema;
                TRY(flight_schema_of(ctx, table->schema, &schema));
                answer_add_bytes(&columns[4], schema);
            }
        }
    }
    return OK;
}

#define TABLE_SHAPES(prefix)                                                                       \
    TEXT_SHAPE(prefix "catalog_name", NULLABLE), TEXT_SHAPE(prefix "db_schema_name", NULLABLE),    \
        TEXT_SHAPE(prefix "table_name", REQUIRED)

static const Shape catalogs[] = {TEXT_SHAPE("catalog_name", REQUIRED), {0}};
static const Shape databases[] = {
    TEXT_SHAPE("catalog_name", NULLABLE), TEXT_SHAPE("db_schema_name", REQUIRED), {0}};
static const Shape table_types[] = {TEXT_SHAPE("table_type", REQUIRED), {0}};
static const Shape tables[] = {TABLE_SHAPES(""), TEXT_SHAPE("table_type", REQUIRED), {0}};
static const Shape tables_with_schemas[] = {
    TABLE_SHAPES(""), TEXT_SHAPE("table_type", REQUIRED), {"table_schema", ARROW_BINARY}, {0}};
static const Shape primary_keys[] = {TABLE_SHAPES(""),
                                     TEXT_SHAPE("column_name", REQUIRED),
                                     INT_SHAPE("key_sequence", REQUIRED),
                                     TEXT_SHAPE("key_name", NULLABLE),
                                     {0}};
static const Shape foreign_keys[] = {
    TABLE_SHAPES("pk_"),
    TEXT_SHAPE("pk_column_name", REQUIRED),
    TABLE_SHAPES("fk_"),
    TEXT_SHAPE("fk_column_name", REQUIRED),
    INT_SHAPE("key_sequence", REQUIRED),
    TEXT_SHAPE("fk_key_name", NULLABLE),
    TEXT_SHAPE("pk_key_name", NULLABLE),
    {"update_rule", ARROW_INT, REQUIRED, 8, .is_unsigned = true},
    {"delete_rule", ARROW_INT, REQUIRED, 8, .is_unsigned = true},
    {0},
};

// ---- The commands

typedef struct {
    const char *command, *message;
    const Shape *columns;
    Status (*add_rows)(Query *query, Proto *request, Answer *columns); // NULL if there are none
} Question;

static const Question questions[] = {
    {"CommandGetCatalogs", "Empty", catalogs, add_catalogs},
    {"CommandGetDbSchemas", "GetTables", databases, add_databases},
    {"CommandGetTables", "GetTables", tables, add_tables},
    {"CommandGetTableTypes", "Empty", table_types, add_table_types},
    {"CommandGetPrimaryKeys", "GetKeys", primary_keys},
    {"CommandGetExportedKeys", "GetKeys", foreign_keys},
    {"CommandGetImportedKeys", "GetKeys", foreign_keys},
    {"CommandGetCrossReference", "GetKeys", foreign_keys},
    {"CommandGetSqlInfo", "GetSqlInfo", sql_info_shapes, add_sql_info},
    {"CommandGetXdbcTypeInfo", "GetTypeInfo", type_info_shapes, add_type_info},
};

typedef struct {
    const Question *question; // NULL if it is no such command
    Proto *request;
    Answer *table;
} Asked;

static Asked read_question(FlightCall *call, Packed command) {
    for (const Question *at = questions; at < questions + COUNT_OF(questions); at++) {
        if (strcmp(at->command, command.name) != 0)
            continue;
        Proto *request = proto_open(call->reader, at->message, command.value);
        bool is_wider = at->columns == tables && get_GetTables_include_schema(request);
        return (Asked){at, request,
                       answer_new(call->ctx->arena, is_wider ? tables_with_schemas : at->columns)};
    }
    return (Asked){0};
}

bool metadata_schema(FlightCall *call, Packed command, Str *out) {
    Asked asked = read_question(call, command);
    if (asked.question)
        *out = answer_schema(asked.table);
    return asked.question != NULL;
}

Status metadata_send(FlightCall *call, Packed command) {
    Asked asked = read_question(call, command);
    if (!asked.question)
        return raise_error(call->ctx, E_INVALID_HANDLE__FORMAT, "The ticket is not one of ours.");
    Query *query = flight_start_query(call);
    if (asked.question->add_rows)
        TRY(flight_adopt_error(
            call, query, asked.question->add_rows(query, asked.request, asked.table->children)));
    TRY(proto_check(call->ctx, call->reader));
    size_t head_size;
    Str schema = answer_schema(asked.table), batch = answer_batch(asked.table, &head_size);
    TRY(flight_send_ipc(call, schema, schema.length));
    return asked.table->children->length > 0 ? flight_send_ipc(call, batch, head_size) : OK;
}
