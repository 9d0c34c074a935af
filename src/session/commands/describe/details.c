#include "session/commands/describe/details.h"

#include "encoding/json.h"
#include "session/commands/definitions.h"
#include "session/commands/json_text.h"
#include "sources/iceberg/catalogs/catalog.h"
#include "storage/storage.h"
#include "types/datetime/pattern.h"

static const char *bracketed(Ctx *ctx, NameList items, const char *separator) {
    return arena_printf(ctx->arena, "[%s]", names_joined(ctx, items, separator));
}

// These three add nothing for a value that is absent.

static void add_text(Ctx *ctx, DetailList *details, const char *label, const char *text) {
    if (text)
        list_push(ctx->arena, details, (Detail){label, text, json_quoted(ctx, text)});
}

static void add_names(Ctx *ctx, DetailList *details, const char *label, NameList names) {
    NameList texts = {0};
    FOR_EACH (name, names)
        list_push(ctx->arena, &texts, name_in_backticks(ctx, *name));
    if (names.count > 0)
        list_push(ctx->arena, details,
                  (Detail){label, bracketed(ctx, texts, ", "), json_of_names(ctx, names)});
}

static void add_pairs(Ctx *ctx, DetailList *details, const char *label, SettingList pairs) {
    NameList texts = {0};
    FOR_EACH (pair, pairs)
        list_push(ctx->arena, &texts,
                  arena_printf(ctx->arena, "%s=%s", pair->key, pair->value ? pair->value : "null"));
    if (pairs.count > 0)
        list_push(ctx->arena, details,
                  (Detail){label, bracketed(ctx, texts, ", "), json_of_pairs(ctx, pairs)});
}

static const char *formatted_in_utc(Ctx *ctx, const char *pattern, int64_t microseconds) {
    const DatetimePattern *compiled;
    Text text = {ctx->arena};
    if (datetime_pattern_compile(ctx, ctx->arena, str_of(pattern), FOR_FORMATTING, &time_zone_utc,
                                 &compiled) == OK)
        text_add_formatted_timestamp(&text, compiled, microseconds);
    return text_finish(&text);
}

static void add_times(Ctx *ctx, DetailList *details, int64_t created_at) {
    list_push(ctx->arena, details,
              (Detail){"Created Time",
                       formatted_in_utc(ctx, "EEE MMM dd HH:mm:ss 'UTC' yyyy", created_at),
                       formatted_in_utc(ctx, "\"yyyy-MM-dd'T'HH:mm:ss'Z'\"", created_at)});
    add_text(ctx, details, "Last Access", "UNKNOWN");
}

static void add_statistics(Ctx *ctx, DetailList *details, const char *label,
                           SettingList statistics) {
    const char *bytes = pairs_get(statistics, STATISTIC_BYTES);
    const char *rows = pairs_get(statistics, STATISTIC_ROWS);
    if (!bytes)
        return;
    Text text = {ctx->arena}, json = {ctx->arena};
    text_printf(&text, "%s bytes", bytes);
    text_printf(&json, "{\"size_in_bytes\":%s", bytes);
    if (rows) {
        text_printf(&text, ", %s rows", rows);
        text_printf(&json, ",\"num_rows\":%s", rows);
    }
    text_push(&json, '}');
    list_push(ctx->arena, details, (Detail){label, text_finish(&text), text_finish(&json)});
}

static void add_buckets(Ctx *ctx, DetailList *details, const Table *table) {
    if (table->bucket_count == 0)
        return;
    const char *count = arena_printf(ctx->arena, "%lld", (long long)table->bucket_count);
    list_push(ctx->arena, details, (Detail){"Num Buckets", count, count});
    add_names(ctx, details, "Bucket Columns", table->bucket_columns);
    add_names(ctx, details, "Sort Columns", table->sort_columns);
    if (table->sort_columns.count == 0)
        list_push(ctx->arena, details, (Detail){"Sort Columns", "[]", "[]"});
}

static void add_files(Ctx *ctx, DetailList *details, const Table *table, const char *location) {
    add_text(ctx, details, "Location", location ? path_uri(ctx, location) : NULL);
    add_pairs(ctx, details, "Storage Properties", pairs_shown(ctx, table->options));
}

static void add_query(Ctx *ctx, DetailList *details, const Table *view) {
    bool is_temporary = strcmp(view->schema_mode, SCHEMA_MODE_TEMPORARY) == 0;
    add_text(ctx, details, "View Text", view->query.text);
    add_text(ctx, details, "View Original Text", is_temporary ? NULL : view->query.text);
    if (setting_flag(ctx, "spark.sql.legacy.viewSchemaBindingMode"))
        add_text(ctx, details, "View Schema Mode", is_temporary ? "BINDING" : view->schema_mode);
    add_text(ctx, details, "View Catalog and Namespace",
             full_name_dotted(ctx, (FullName){view->query.database}));
    add_names(ctx, details, "View Query Output Columns", view->query_columns);
}

static DetailList iceberg_details(Ctx *ctx, const Table *table) {
    DetailList details = {0};
    NameList properties = {0};
    SettingList shown = pairs_shown(ctx, table->properties);
    FOR_EACH (pair, shown)
        list_push(ctx->arena, &properties,
                  arena_printf(ctx->arena, "%s=%s", pair->key, pair->value));
    add_text(ctx, &details, "Name", full_name_dotted(ctx, table->name));
    add_text(ctx, &details, "Type", "MANAGED");
    add_text(ctx, &details, "Comment", table->comment);
    add_text(ctx, &details, "Location", table->location);
    add_text(ctx, &details, "Provider", table->format);
    add_text(ctx, &details, "Owner", iceberg_property(table->iceberg->metadata, "owner", NULL));
    add_text(ctx, &details, "Table Properties", bracketed(ctx, properties, ","));
    return details;
}

DetailList table_details(Ctx *ctx, const Table *table) {
    DetailList details = {0};
    if (table->iceberg)
        return iceberg_details(ctx, table);
    add_text(ctx, &details, "Catalog", table->name.database ? CATALOG_NAME : NULL);
    add_text(ctx, &details, "Database", table->name.database);
    add_text(ctx, &details, "Table", table->name.name);
    add_times(ctx, &details, table->created_at);
    add_text(ctx, &details, "Created By", "Firesteel " FIRESTEEL_VERSION);
    add_text(ctx, &details, "Type",
             table->schema_mode   ? "VIEW"
             : table->is_external ? "EXTERNAL"
                                  : "MANAGED");
    add_text(ctx, &details, "Provider", table->format);
    add_buckets(ctx, &details, table);
    add_text(ctx, &details, "Comment", table->comment);
    add_text(ctx, &details, "Collation", table->collation);
    if (table_is_view(table))
        add_query(ctx, &details, table);
    add_pairs(ctx, &details, "Table Properties", pairs_shown(ctx, table->properties));
    add_statistics(ctx, &details, "Statistics", table->statistics);
    add_files(ctx, &details, table, table->location);
    add_text(ctx, &details, "Partition Provider", table_is_partitioned(table) ? "Catalog" : NULL);
    return details;
}

DetailList partition_details(Ctx *ctx, const Table *table, const Partition *partition) {
    DetailList details = {0};
    add_pairs(ctx, &details, "Partition Values", partition->values);
    add_files(ctx, &details, table, partition_location(ctx, table, partition));
    add_times(ctx, &details, partition->created_at);
    add_statistics(ctx, &details, "Partition Statistics", partition->statistics);
    return details;
}

DetailList storage_details(Ctx *ctx, const Table *table) {
    DetailList details = {0};
    add_buckets(ctx, &details, table);
    add_files(ctx, &details, table, table->location);
    return details;
}

void add_partition_columns(Ctx *ctx, const Table *table, DetailList *details) {
    add_names(ctx, details, "Partition Columns", table->partition_columns);
}
