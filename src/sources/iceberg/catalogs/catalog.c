#include "sources/iceberg/catalogs/catalog.h"

#include "storage/http.h"
#include "storage/s3/granted.h"
#include "storage/storage.h"

enum { USUAL_RETRIES = 100, FIRST_PAUSE_MILLISECONDS = 10, LONGEST_PAUSE_MILLISECONDS = 1000 };

static SettingList catalog_options(Ctx *ctx, const char *name) {
    Str prefix = str_of(arena_printf(ctx->arena, CATALOG_SETTING_PREFIX "%s.", name));
    SettingList options = {0};
    FOR_EACH (entry, ctx->settings->entries)
        if (str_starts_with(str_of(entry->key), prefix))
            list_push(ctx->arena, &options, (Setting){entry->key + prefix.length, entry->value});
    return options;
}

Status iceberg_catalog_open(Ctx *ctx, SourceCache *cache, const char *name, IcebergCatalog **out) {
    static const struct {
        const char *type, *implementation;
        Status (*open)(Ctx *ctx, IcebergCatalog common, IcebergCatalog **out);
    } kinds[] = {{"rest", "org.apache.iceberg.rest.RESTCatalog", iceberg_rest_catalog},
                 {"hadoop", "org.apache.iceberg.hadoop.HadoopCatalog", iceberg_folder_catalog}};
    const char *plugin = settings_explicit(
        ctx->settings, arena_printf(ctx->arena, CATALOG_SETTING_PREFIX "%s", name));
    if (!plugin)
        return raise_as(ctx, EXCEPTION_SPARK, E_CATALOG_NOT_FOUND,
                        "There is no catalog `%s`: " CATALOG_SETTING_PREFIX "%s is not set.", name,
                        name);
    if (strcmp(plugin, ICEBERG_CATALOG_CLASS) != 0)
        return raise_not_built(ctx, "The catalog `%s`, of the class %s,", name, plugin);
    IcebergCatalog common = {.name = name, .options = catalog_options(ctx, name), .cache = cache};
    const char *kind = options_get(common.options, "catalog-impl");
    kind = kind ? kind : options_get_text(common.options, "type", "hive").data;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (name_equal_ignoring_case(kind, kinds[i].type) ||
            strcmp(kind, kinds[i].implementation) == 0)
            return kinds[i].open(ctx, common, out);
    return raise_not_built(
        ctx, "The Iceberg catalog `%s`, whose type is %s and not rest or hadoop,", name, kind);
}

const char *iceberg_name_text(Ctx *ctx, const IcebergCatalog *catalog, IcebergName name) {
    Text text = {ctx->arena};
    text_add(&text, catalog->name);
    FOR_EACH (part, name.namespace)
        text_printf(&text, ".%s", *part);
    if (name.name)
        text_printf(&text, "%c%s", strchr(catalog->name, '/') ? '/' : '.', name.name);
    return text_finish(&text);
}

Status raise_iceberg_table_exists(Ctx *ctx, const IcebergCatalog *catalog, IcebergName name) {
    return raise_error(ctx, E_TABLE_OR_VIEW_ALREADY_EXISTS, "There is already a table named %s.",
                       iceberg_name_text(ctx, catalog, name));
}

Status iceberg_grant_storage(Ctx *ctx, const IcebergTable *table, const char *location) {
    static const Setting twins[] = {
        {"client.region", "endpoint.region"},
        {"s3.access-key-id", "access.key"},
        {"s3.endpoint", "endpoint"},
        {"s3.path-style-access", "path.style.access"},
        {"s3.secret-access-key", "secret.key"},
        {"s3.session-token", "session.token"},
    };
    SettingList values = {0};
    if (path_is_local(location))
        return OK;
    TRY(options_refuse(ctx, table->storage, "s3.remote-signing-enabled", "false"));
    TRY(options_refuse(ctx, table->storage, "s3.sse.type", "none"));
    for (size_t i = 0; i < COUNT_OF(twins); i++)
        if (options_get(table->storage, twins[i].key))
            list_push(ctx->arena, &values,
                      (Setting){twins[i].value, options_get(table->storage, twins[i].key)});
    return bucket_grant(ctx, location, values);
}

// ---- Committing

Status iceberg_reload(Ctx *ctx, const IcebergTable **table) {
    const IcebergTable *old = *table;
    IcebergTable *latest;
    TRY(old->catalog->ops->load_table(ctx, old->catalog, old->name, &latest));
    if (latest && iceberg_same_table(latest->metadata, old->metadata))
        *table = latest;
    else if (!old->is_staged)
        return raise_error(ctx, E_TABLE_OR_VIEW_NOT_FOUND,
                           "The table %s was dropped while it was being changed.",
                           iceberg_name_text(ctx, old->catalog, old->name));
    else if (latest)
        return raise_iceberg_table_exists(ctx, old->catalog, old->name);
    return OK;
}

// A request can take effect though its answer is lost, or says otherwise because it was repeated.
static bool took_effect(const IcebergTable *before, const IcebergTable *after,
                        const IcebergChange *change) {
    return (before->is_staged && !after->is_staged) ||
           (change->snapshot_id && iceberg_find_snapshot(after->metadata, change->snapshot_id));
}

static Status settle_unknown(Ctx *ctx, const IcebergTable *table, const IcebergChange *change) {
    const char *cause = name_copy(ctx->arena, ctx->error.message);
    const IcebergTable *latest = table;
    if (iceberg_reload(ctx, &latest) == OK && took_effect(table, latest, change))
        return OK;
    return raise_as(ctx, EXCEPTION_SPARK, E_UNNAMED,
                    "The state of the commit to %s is unknown, so its files were kept. Look at the "
                    "table before trying again, or the change may be made twice. %s",
                    iceberg_name_text(ctx, table->catalog, table->name), cause);
}

Status iceberg_commit(Ctx *ctx, const IcebergTable *table, ChangeMaker *make, void *argument,
                      bool *may_be_done) {
    int64_t retries =
        iceberg_integer_property(table->metadata, "commit.retry.num-retries", USUAL_RETRIES);
    int64_t pause = FIRST_PAUSE_MILLISECONDS;
    may_be_done = may_be_done ? may_be_done : NEW_ARRAY(ctx->arena, bool, 1);
    for (int64_t attempt = 0;; attempt++, pause = MIN(pause * 2, LONGEST_PAUSE_MILLISECONDS)) {
        IcebergChange change = {ctx, table->metadata};
        TRY(make(&change, argument));
        if (change.updates.count == 0 && !table->is_staged)
            return OK;
        IcebergOutcome outcome = table->catalog->ops->commit(table, &change);
        *may_be_done = outcome != COMMIT_REFUSED;
        if (outcome == COMMIT_UNKNOWN)
            return settle_unknown(ctx, table, &change);
        if (outcome != COMMIT_OVERTAKEN)
            return outcome == COMMIT_DONE ? OK : FAILED;
        const IcebergTable *tried = table;
        TRY(pause_about(ctx, pause));
        TRY(iceberg_reload(ctx, &table));
        if (took_effect(tried, table, &change))
            return OK;
        *may_be_done = false;
        if (attempt >= retries)
            return raise_as(ctx, EXCEPTION_SPARK, E_UNNAMED,
                            "Nothing was committed to %s: other writers came first %lld times.",
                            iceberg_name_text(ctx, table->catalog, table->name),
                            (long long)attempt + 1);
    }
}
