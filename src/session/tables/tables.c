#include "session/tables/tables.h"

#include "analyzer/assignment.h"
#include "base/hash.h"
#include "catalog/columns.h"
#include "eval/evaluator.h"
#include "sources/files/log.h"
#include "sources/files/partition_path.h"
#include "sources/files/table.h"
#include "sources/formats.h"
#include "sources/lake/lake.h"
#include "sql/parser.h"
#include "storage/storage.h"

FieldList table_partition_fields(Ctx *ctx, const Table *table) {
    FieldList fields = {0};
    FOR_EACH (name, table->partition_columns) {
        const Field *field = field_named(ctx, table->schema->fields, *name);
        if (field)
            list_push(ctx->arena, &fields, *field);
    }
    return fields;
}

const Type *schema_as_read(Ctx *ctx, const Type *declared) {
    FieldList fields = {0};
    FOR_EACH (field, declared->fields)
        list_push(ctx->arena, &fields, field_as_read(ctx, *field));
    return type_struct(ctx->arena, fields);
}

static Plan *pad_chars(Ctx *ctx, Plan *scan, const Type *declared) {
    ExprList values = {0};
    ColumnList output = list_clone(ctx->arena, scan->output);
    for (size_t i = 0; i < output.count; i++) {
        Expr *value = expr_column(ctx, output.items[i]);
        const Field *field = field_named(ctx, declared->fields, output.items[i].name);
        list_push(ctx->arena, &values, field ? pad_declared_chars(ctx, value, field->type) : value);
        if (values.items[i] != value)
            output.items[i].id = column_new_id();
    }
    return plan_project(ctx, scan, values, output);
}

// Files that are older than a column have the default that it was added with.
static Status evaluate_fill(Ctx *ctx, const Field *field, const Vector **out) {
    const char *text = metadata_get(ctx, field->metadata, METADATA_EXISTS_DEFAULT);
    SpecExpr *spec;
    Expr *value;
    *out = NULL;
    if (!text)
        return OK;
    TRY(sql_parse_expression(ctx, text, &spec));
    TRY(analyze_expression(ctx, &(Environment){0}, spec_cast(ctx->arena, spec, field->type),
                           (ColumnList){0}, &value));
    TRY(evaluate_constant(ctx, value, out));
    *out = vector_is_valid(*out, 0) ? *out : NULL;
    return OK;
}

SourceOptions *table_folder_options(Ctx *ctx, const Table *table) {
    return NEW(ctx->arena, SourceOptions, table->format,
               LIST_OF(ctx->arena, NameList, table->location), table->options,
               lake_format_named(table->format) ? NULL : schema_as_read(ctx, table->schema));
}

Status table_add_options(Ctx *ctx, Table *table, SettingList options) {
    SettingList all = list_clone(ctx->arena, table->options);
    FOR_EACH (option, options) {
        const char *own = options_get(table->options, option->key);
        if (own && strcmp(own, option->value) != 0)
            return raise_as(ctx, EXCEPTION_ANALYSIS, E_UNNAMED,
                            "The option `%s` differs from the one that %s was defined with.",
                            option->key, table->name.name);
        if (!own && !name_equal_ignoring_case(option->key, "path"))
            list_push(ctx->arena, &all, *option);
    }
    table->options = all;
    return OK;
}

Status table_open_files(Query *query, const Table *table, TableSource **out) {
    Ctx *ctx = &query->ctx;
    SourceOptions options = {.format = table->format,
                             .options = table->options,
                             .schema = schema_as_read(ctx, table->schema),
                             .is_table = true,
                             .partition_columns = table->partition_columns};
    FOR_EACH (field, options.schema->fields) {
        const Vector *fill;
        TRY(evaluate_fill(ctx, field, &fill));
        list_push(ctx->arena, &options.fills, fill);
    }
    PartitionList partitions = {0};
    bool has_log = false;
    if (table_is_partitioned(table))
        TRY(file_log_exists(ctx, table->location, &has_log));
    if (has_log) // a stream writes it, and does not tell the catalog of new partitions
        options = *table_folder_options(ctx, table);
    else if (table_is_partitioned(table))
        TRY(partition_list(ctx, query_catalog(query), table, &partitions));
    else
        options.paths = LIST_OF(ctx->arena, NameList, table->location);
    FOR_EACH (partition, partitions)
        list_push(
            ctx->arena, &options.partitions,
            (SourcePartition){partition_location(ctx, table, *partition), (*partition)->values});
    return source_open(ctx, query->environment.sources, &options, out);
}

Status table_scan(Query *query, const Table *table, Plan **out) {
    Ctx *ctx = &query->ctx;
    if (table->lake)
        return lake_plan(ctx, table->lake, full_name_dotted(ctx, table->name), out);
    TableSource *source;
    TRY(table_open_files(query, table, &source));
    *out = source_plan(ctx, source, full_name_dotted(ctx, table->name));
    if (type_has_string_kind(table->schema, STRING_CHAR) &&
        setting_flag(ctx, "spark.sql.readSideCharPadding"))
        *out = pad_chars(ctx, *out, table->schema);
    return OK;
}

// ---- Partitions

Status table_follow_folders(Query *query, Table **table) {
    Ctx *ctx = &query->ctx;
    const Table *declared = *table;
    if (table_is_view(declared) || !format_is_files(declared->format) ||
        table_is_partitioned(declared))
        return OK;
    TableSource *source;
    TRY(table_open_files(query, declared, &source));
    bool is_glob;
    TRY(location_is_glob(ctx, declared->location, &is_glob));
    if (is_glob && ((const FileTable *)source)->files.count > 0)
        return raise_as(ctx, EXCEPTION_ANALYSIS, E_UNNAMED,
                        "%s cannot be written, since its location is a glob.",
                        full_name_text(ctx, declared->name));
    if (source->partition_columns.count == 0)
        return OK;
    FieldList fields = {0};
    FOR_EACH (found, source->schema->fields) {
        const Field *field = field_named(ctx, declared->schema->fields, found->name);
        list_push(ctx->arena, &fields, field ? *field : *found);
    }
    *table = arena_copy(ctx->arena, declared, sizeof *declared);
    (*table)->schema = type_struct(ctx->arena, fields);
    (*table)->partition_columns = source->partition_columns;
    return OK;
}

Partition *partition_new(Ctx *ctx, SettingList values) {
    return NEW(ctx->arena, Partition, .name = partition_folder(ctx, values), .values = values,
               .created_at = ctx->started_at);
}

bool partition_matches(const Partition *partition, SettingList values) {
    FOR_EACH (wanted, values) {
        const char *value = pairs_get(partition->values, wanted->key);
        if (strcmp(value ? value : "", wanted->value ? wanted->value : "") != 0)
            return false;
    }
    return true;
}

// Adds the value that a folder's name gives the next partition column; false if it gives none.
static bool add_folder_value(Ctx *ctx, const Table *table, const char *name, SettingList *values) {
    const char *wanted = table->partition_columns.items[values->count], *column, *value;
    if (!partition_name_parse(ctx->arena, name, &column, &value) ||
        !catalog_names_match(ctx, column, wanted))
        return false;
    list_push(ctx->arena, values, (Setting){wanted, value});
    return true;
}

static Status discover_under(Ctx *ctx, const Table *table, const char *folder, SettingList values,
                             PartitionList *out) {
    if (values.count == table->partition_columns.count) {
        Partition *partition = partition_new(ctx, values);
        if (strcmp(folder, partition_location(ctx, table, partition)) != 0)
            partition->location = folder;
        list_push(ctx->arena, out, partition);
        return OK;
    }
    FileInfoList entries = {0};
    TRY(storage_list(ctx, folder, &entries));
    FOR_EACH (entry, entries) {
        SettingList deeper = list_clone(ctx->arena, values);
        if (entry->kind == ENTRY_FOLDER &&
            add_folder_value(ctx, table, path_name(entry->path), &deeper))
            TRY(discover_under(ctx, table, entry->path, deeper, out));
    }
    return OK;
}

Status partitions_discover(Ctx *ctx, const Table *table, PartitionList *out) {
    FileInfo found;
    *out = (PartitionList){0};
    TRY(storage_inspect(ctx, table->location, &found));
    return found.kind == ENTRY_FOLDER && table_is_partitioned(table)
               ? discover_under(ctx, table, table->location, (SettingList){0}, out)
               : OK;
}

static Partition *partition_of_folder(Ctx *ctx, const Table *table, const char *folder) {
    SettingList values = {0};
    for (char *rest = name_copy(ctx->arena, folder); rest;)
        add_folder_value(ctx, table, strsep(&rest, "/"), &values);
    return partition_new(ctx, values);
}

typedef struct {
    WriteReport report;
    Catalog *catalog;
    const Table *table;
} TableWrite;

// A partition without a folder has no rows. So listing the new ones first changes no answer, and
// the one step that puts their files in place then changes the whole table.
static Status list_new_partitions(Ctx *ctx, const WriteReport *report) {
    const TableWrite *write = (const TableWrite *)report;
    AUTO(Transaction) transaction = {0};
    Table *stored;
    PartitionList known;
    TRY(transaction_begin(ctx, write->catalog, &transaction));
    TRY(table_find(ctx, write->catalog, write->table->name, &stored));
    if (stored && !table_is_partitioned(stored))
        return OK; // see table_follow_folders
    if (!stored || !stored->location || strcmp(stored->location, write->table->location) != 0 ||
        !type_equal(stored->schema, write->table->schema))
        return OK; // these are the first rows of a table that is yet to be made
    TRY(partition_list(ctx, write->catalog, stored, &known));
    Map is_known = {ctx->arena};
    FOR_EACH (partition, known)
        *map_slot(&is_known, str_of((*partition)->name)) = partition;
    FOR_EACH (folder, report->folders) {
        const Partition *partition = partition_of_folder(ctx, stored, *folder);
        if (!map_get(&is_known, str_of(partition->name)))
            TRY(partition_save(&transaction, stored, partition));
    }
    return transaction_commit(&transaction);
}

Status table_write(Query *query, const Table *table, Plan *rows, WriteMode mode,
                   SettingList static_partition, SettingList options, PartitionList *written) {
    Ctx *ctx = &query->ctx;
    WriteReport *report = &NEW(ctx->arena, TableWrite, {arena_create_owned(ctx->pool, ctx->arena)},
                               query_catalog(query), table)
                               ->report;
    if (table_is_partitioned(table) && table->name.database)
        report->before_commit = list_new_partitions;
    WriteOptions write = {.format = table->format,
                          .path = table->location,
                          .options = list_clone(ctx->arena, table->options),
                          .mode = mode,
                          .partition_columns = table->partition_columns,
                          .static_partition = static_partition,
                          .skips_sync = !table->is_external && !catalog_lasts(query_catalog(query)),
                          .report = report};
    list_extend(ctx->arena, &write.options, options);
    Batch nothing;
    TRY(write_plan(ctx, &write, rows, &rows));
    TRY(query_collect(query, rows, &nothing));
    FOR_EACH (folder, report->folders)
        if (table_is_partitioned(table))
            list_push(ctx->arena, written, partition_of_folder(ctx, table, *folder));
    return OK;
}
