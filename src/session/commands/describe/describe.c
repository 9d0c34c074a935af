// DESCRIBE of a table, a view, a column or a query.
#include "catalog/columns.h"
#include "encoding/json_object.h"
#include "session/commands/definitions.h"
#include "session/commands/describe/details.h"
#include "session/commands/json_text.h"
#include "session/commands/tables/partition_clauses.h"

// ---- As rows

static void add_three_columns(Command *command) {
    command_add_column(command, "col_name", &type_string, false);
    command_add_column(command, "data_type", &type_string, false);
    command_add_column(command, "comment", &type_string, true);
}

static void add_field(Command *command, const char *name, const Field *field) {
    Ctx *ctx = command->ctx;
    ADD_ROW(command, name, type_name(ctx->arena, field->type),
            metadata_get(ctx, field->metadata, METADATA_COMMENT));
}

static void add_fields(Command *command, FieldList fields) {
    FOR_EACH (field, fields)
        add_field(command, field->name, field);
}

static void add_column_heading(Command *command, const char *title) {
    ADD_ROW(command, title, "", "");
    ADD_ROW(command, "# col_name", "data_type", "comment");
}

static void add_heading(Command *command, const char *title) {
    ADD_ROW(command, "", "", "");
    ADD_ROW(command, title, "", "");
}

static void add_details(Command *command, DetailList details) {
    FOR_EACH (detail, details)
        ADD_ROW(command, detail->label, detail->text, "");
}

static void add_layout(Command *command, const Table *table) {
    Ctx *ctx = command->ctx;
    if (table->partitioning.count > table->partition_columns.count) {
        add_heading(command, "# Partitioning");
        FOR_EACH (part, table->partitioning)
            ADD_ROW(command, arena_printf(ctx->arena, "Part %td", part - table->partitioning.items),
                    *part, "");
    } else if (table_is_partitioned(table)) {
        add_column_heading(command, "# Partition Information");
        FOR_EACH (name, table->partition_columns)
            add_field(command, *name, field_named(ctx, table->schema->fields, *name));
    }
    PathList paths = table_cluster_paths(ctx, table);
    if (paths.count > 0)
        add_column_heading(command, "# Clustering Information");
    FOR_EACH (path, paths) {
        const Field *field = field_at_path(ctx, table->schema, *path);
        if (field)
            add_field(command, path_as_sql(ctx, *path), field);
    }
}

static void add_defaults(Command *command, FieldList fields) {
    Ctx *ctx = command->ctx;
    bool has_heading = false;
    FOR_EACH (field, fields) {
        const char *text = metadata_get(ctx, field->metadata, METADATA_DEFAULT);
        if (!text)
            continue;
        if (!has_heading)
            add_heading(command, "# Column Default Values");
        has_heading = true;
        ADD_ROW(command, field->name, type_name(ctx->arena, field->type), text);
    }
}

static void describe_as_rows(Command *command, const Target *target, const Partition *partition) {
    Ctx *ctx = command->ctx;
    const Table *table = target->table;
    add_three_columns(command);
    add_fields(command, table->schema->fields);
    if (target->temporary)
        return;
    add_layout(command, table);
    if (command->asked->extended && partition) {
        add_heading(command, "# Detailed Partition Information");
        ADD_ROW(command, "Database", table->name.database, "");
        ADD_ROW(command, "Table", table->name.name, "");
        add_details(command, partition_details(ctx, table, partition));
        add_heading(command, "# Storage Information");
        add_details(command, storage_details(ctx, table));
    } else if (command->asked->extended) {
        add_heading(command, "# Detailed Table Information");
        add_details(command, table_details(ctx, table));
    }
    add_defaults(command, table->schema->fields);
}

// ---- As JSON

static void write_type(Ctx *ctx, Text *out, const Type *type);

static void write_fields(Ctx *ctx, Text *out, FieldList fields) {
    text_push(out, '[');
    FOR_EACH (field, fields) {
        text_printf(out, "%s{\"name\":%s,\"type\":", field > fields.items ? "," : "",
                    json_quoted(ctx, field->name));
        write_type(ctx, out, field->type);
        json_put_flag(out, "nullable", field->nullable);
        json_put_name(out, "comment", metadata_get(ctx, field->metadata, METADATA_COMMENT));
        json_put_name(out, "default", metadata_get(ctx, field->metadata, METADATA_DEFAULT));
        text_push(out, '}');
    }
    text_push(out, ']');
}

static void write_collection(Ctx *ctx, Text *out, const Type *type) {
    text_printf(out, "\"%s\"", type->kind == TYPE_ARRAY ? "array" : "map");
    FOR_EACH (field, type->fields) {
        text_printf(out, ",\"%s_type\":", field->name);
        write_type(ctx, out, field->type);
    }
    const Field *last = &type->fields.items[type->fields.count - 1];
    text_printf(out, ",\"%s_nullable\":%s", last->name, last->nullable ? "true" : "false");
}

static void write_type(Ctx *ctx, Text *out, const Type *type) {
    static const char *const units[] = {"year", "month", "day", "hour", "minute", "second"};
    text_add(out, "{\"name\":");
    switch (type->kind) {
    case TYPE_ARRAY:
    case TYPE_MAP: write_collection(ctx, out, type); break;
    case TYPE_STRUCT:
        text_add(out, "\"struct\",\"fields\":");
        write_fields(ctx, out, type->fields);
        break;
    case TYPE_DECIMAL:
        text_printf(out, "\"decimal\",\"precision\":%d,\"scale\":%d", type->precision, type->scale);
        break;
    case TYPE_STRING:
        text_add(out, "\"string\"");
        json_put_name(out, "collation", type->collation ? type->collation : "UTF8_BINARY");
        break;
    case TYPE_YEAR_MONTH:
    case TYPE_DAY_TIME:
        text_add(out, "\"interval\"");
        json_put_name(out, "start_unit", units[type->first_unit]);
        json_put_name(out, "end_unit", units[type->last_unit]);
        break;
    case TYPE_TIMESTAMP: text_add(out, "\"timestamp_ltz\""); break;
    default: text_add(out, json_quoted(ctx, type_name(ctx->arena, type)));
    }
    text_push(out, '}');
}

// A key keeps its first value. `written` has those so far.
static void write_details(Ctx *ctx, Text *out, DetailList details, NameList *written) {
    FOR_EACH (detail, details) {
        if (names_find(ctx, *written, detail->label) >= 0)
            continue;
        list_push(ctx->arena, written, detail->label);
        char *key = name_lower(ctx->arena, detail->label);
        for (char *space = key; (space = strchr(space, ' '));)
            *space = '_';
        text_printf(out, ",\"%s\":%s", key, detail->json);
    }
}

static void describe_as_json(Command *command, const Target *target, const Partition *partition) {
    Ctx *ctx = command->ctx;
    const Table *table = target->table;
    const char *database = json_quoted(ctx, target->temporary ? "session" : table->name.database);
    Text out = {ctx->arena};
    text_printf(&out,
                "{\"table_name\":%s,\"catalog_name\":\"%s\",\"namespace\":[%s],\"schema_name\":%s,"
                "\"columns\":",
                json_quoted(ctx, table->name.name), target->temporary ? "system" : CATALOG_NAME,
                database, database);
    write_fields(ctx, &out, table->schema->fields);
    DetailList details =
        partition ? partition_details(ctx, table, partition) : storage_details(ctx, table);
    list_extend(ctx->arena, &details, table_details(ctx, table));
    add_partition_columns(ctx, table, &details);
    list_push(ctx->arena, &details, (Detail){"Collation", .json = "\"UTF8_BINARY\""});
    if (!target->temporary && table_is_view(table))
        list_push(ctx->arena, &details,
                  (Detail){"View Creation Spark Configuration",
                           .json = json_of_pairs(ctx, table->query.settings)});
    NameList written = LIST_OF(ctx->arena, NameList, "Catalog", "Database", "Table");
    write_details(ctx, &out, details, &written);
    text_push(&out, '}');
    command_add_column(command, "json_metadata", &type_string, false);
    ADD_ROW(command, text_finish(&out));
}

// ---- One column

static void add_fact(Command *command, const char *name, const char *value) {
    ADD_ROW(command, name, value ? value : "NULL");
}

static Status describe_column(Command *command, const Target *target, NameList path) {
    static const char *const statistics[] = {
        "min", "max", "num_nulls", "distinct_count", "avg_col_len", "max_col_len", "histogram"};
    Ctx *ctx = command->ctx;
    const Table *table = target->table;
    NameList qualifier = target->temporary ? target->written : full_name_parts(ctx, table->name);
    for (size_t i = 0; i < qualifier.count && path.count > 1; i++)
        if (catalog_names_match(ctx, path.items[0], qualifier.items[i]))
            path = (NameList){path.items + 1, path.count - 1};
    const Field *field = field_at_path(ctx, table->schema, path);
    if (!field)
        return raise_error(ctx, E_COLUMN_NOT_FOUND, "There is no column %s.",
                           name_quoted(ctx, path));
    if (path.count > 1)
        return raise_invalid(ctx, "DESCRIBE takes a whole column, and not the field %s.",
                             name_quoted(ctx, path));
    command_add_column(command, "info_name", &type_string, false);
    command_add_column(command, "info_value", &type_string, false);
    add_fact(command, "col_name", path.items[0]);
    add_fact(command, "data_type", type_name(ctx->arena, field->type));
    add_fact(command, "comment", metadata_get(ctx, field->metadata, METADATA_COMMENT));
    if (!command->asked->extended)
        return OK;
    for (size_t i = 0; i < COUNT_OF(statistics); i++)
        add_fact(command, statistics[i],
                 pairs_get(table->statistics, statistic_key(ctx, field, statistics[i])));
    const char *default_text = metadata_get(ctx, field->metadata, METADATA_DEFAULT);
    if (default_text)
        add_fact(command, "default", default_text);
    return OK;
}

// ---- Handlers

Status command_describe_table(Command *command) {
    Ctx *ctx = command->ctx;
    const SpecCommand *asked = command->asked;
    Target target;
    NameList column;
    Partition *partition = NULL;
    TRY(command_require_target(command, asked->name, &target));
    TRY(command_resolve_name(command, asked->other_name, &column));
    view_follow_query(command, &target);
    if (column.count > 0)
        return describe_column(command, &target, column);
    if (asked->partition.count > 0 && target_is_view(&target))
        return raise_error(ctx, E_FORBIDDEN_OPERATION, "%s is a view, which has no partitions.",
                           name_quoted(ctx, target.written));
    if (asked->partition.count > 0)
        TRY(command_require_partition(command, target.table, asked->partition, &partition));
    (asked->as_json ? describe_as_json : describe_as_rows)(command, &target, partition);
    return OK;
}

Status command_describe_query(Command *command) {
    Plan *plan;
    TRY(command_analyze_input(command, NULL, &plan));
    add_three_columns(command);
    add_fields(command, plan_schema(command->ctx, plan)->fields);
    return OK;
}
