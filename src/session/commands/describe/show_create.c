// SHOW CREATE TABLE.
#include "catalog/columns.h"
#include "session/commands/definitions.h"
#include "storage/storage.h"

static void add_list(Ctx *ctx, Text *out, const char *before, NameList items) {
    if (items.count > 0)
        text_printf(out, "%s(\n  %s)\n", before, names_joined(ctx, items, ",\n  "));
}

static void add_pairs(Ctx *ctx, Text *out, const char *clause, SettingList pairs) {
    NameList items = {0};
    pairs = pairs_shown(ctx, pairs);
    FOR_EACH (pair, pairs)
        list_push(ctx->arena, &items,
                  arena_printf(ctx->arena, "%s = %s", string_as_sql(ctx, pair->key),
                               string_as_sql(ctx, pair->value)));
    add_list(ctx, out, clause, items);
}

static void add_string(Ctx *ctx, Text *out, const char *clause, const char *value) {
    if (value)
        text_printf(out, "%s %s\n", clause, string_as_sql(ctx, value));
}

static void add_names(Ctx *ctx, Text *out, const char *clause, NameList names) {
    NameList items = {0};
    FOR_EACH (name, names)
        list_push(ctx->arena, &items, name_as_sql(ctx, *name));
    if (items.count > 0)
        text_printf(out, "%s (%s)\n", clause, names_joined(ctx, items, ", "));
}

static void add_clustering(Ctx *ctx, Text *out, const Table *table) {
    PathList paths = table_cluster_paths(ctx, table);
    NameList items = {0};
    FOR_EACH (path, paths)
        list_push(ctx->arena, &items, path_as_sql(ctx, *path));
    if (pairs_get(table->properties, PROPERTY_CLUSTERING))
        text_printf(out, "PARTITIONED BY (cluster_by(%s))\n", names_joined(ctx, items, ", "));
}

static void write_table(Ctx *ctx, Text *out, const Table *table) {
    NameList columns = {0};
    FOR_EACH (field, table->schema->fields)
        list_push(ctx->arena, &columns, field_sql(ctx, field));
    text_printf(out, "CREATE TABLE %s ", path_as_sql(ctx, full_name_parts(ctx, table->name)));
    add_list(ctx, out, "", columns);
    text_printf(out, "USING %s\n", table->format);
    add_pairs(ctx, out, "OPTIONS ", table->options);
    if (table->partitioning.count > 0)
        text_printf(out, "PARTITIONED BY (%s)\n", names_joined(ctx, table->partitioning, ", "));
    else
        add_names(ctx, out, "PARTITIONED BY", table->partition_columns);
    add_clustering(ctx, out, table);
    add_names(ctx, out, "CLUSTERED BY", table->bucket_columns);
    add_names(ctx, out, "SORTED BY", table->sort_columns);
    if (table->bucket_count > 0)
        text_printf(out, "INTO %lld BUCKETS\n", (long long)table->bucket_count);
    add_string(ctx, out, "COMMENT", table->comment);
    add_string(ctx, out, "COLLATION", table->collation);
    add_string(ctx, out, "LOCATION",
               table->iceberg       ? table->location
               : table->is_external ? path_uri(ctx, table->location)
                                    : NULL);
    add_pairs(ctx, out, "TBLPROPERTIES ", table->properties);
}

static void write_view(Ctx *ctx, Text *out, const Table *view) {
    NameList columns = {0};
    FOR_EACH (field, view->schema->fields) {
        const char *comment = metadata_get(ctx, field->metadata, METADATA_COMMENT);
        list_push(ctx->arena, &columns,
                  arena_printf(ctx->arena, "%s%s%s", name_as_sql(ctx, field->name),
                               comment ? " COMMENT " : "",
                               comment ? string_as_sql(ctx, comment) : ""));
    }
    text_printf(out, "CREATE VIEW %s.%s ", name_as_sql(ctx, view->name.database),
                name_as_sql(ctx, view->name.name));
    add_list(ctx, out, "", columns);
    add_string(ctx, out, "COMMENT", view->comment);
    add_pairs(ctx, out, "TBLPROPERTIES ", view->properties);
    if (setting_flag(ctx, "spark.sql.legacy.viewSchemaBindingMode"))
        text_printf(out, "WITH SCHEMA %s\n", view->schema_mode);
    text_printf(out, "AS %s\n", view->query.text);
}

Status command_show_create_table(Command *command) {
    Ctx *ctx = command->ctx;
    Target target;
    TRY(command_require_target(command, command->asked->name, &target));
    TRY(check_not_temporary(ctx, &target));
    if (command->asked->as_serde && !target_is_view(&target))
        return raise_as(ctx, EXCEPTION_ANALYSIS,
                        E_UNSUPPORTED_SHOW_CREATE_TABLE__ON_DATA_SOURCE_TABLE_WITH_AS_SERDE,
                        "AS SERDE is only for Hive tables.");
    view_follow_query(command, &target);
    Text statement = {ctx->arena};
    (target_is_view(&target) ? write_view : write_table)(ctx, &statement, target.table);
    command_add_column(command, "createtab_stmt", &type_string, false);
    ADD_ROW(command, text_finish(&statement));
    return OK;
}
