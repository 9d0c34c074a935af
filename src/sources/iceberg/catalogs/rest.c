// A catalog that a server keeps, behind Iceberg's REST protocol.
#include "sources/iceberg/catalogs/rest_client.h"
#include "sources/iceberg/document.h"
#include "storage/storage.h"

enum { HTTP_TIMEOUT = 408, HTTP_CONFLICT = 409, HTTP_TOO_MANY_REQUESTS = 429 };

static RestCatalog *rest_of(IcebergCatalog *catalog) { return (RestCatalog *)catalog; }

static bool is_dots(const char *part) { return !part[strspn(part, ".")] && strlen(part) <= 2; }

// namespaces/NAMESPACE, then `collection` and the name if they are given.
static Status path_of(Ctx *ctx, IcebergCatalog *catalog, IcebergName name, const char *collection,
                      const char **out) {
    TRY(rest_connect(ctx, rest_of(catalog)));
    const char *namespace = rest_escape_namespace(ctx, rest_of(catalog), name.namespace);
    if (is_dots(namespace) || (name.name && is_dots(name.name)))
        return raise_error(ctx, E_INVALID_SCHEMA_OR_RELATION_NAME,
                           "`%s` lacks a namespace, or has a part that is empty, `.` or `..`.",
                           iceberg_name_text(ctx, catalog, name));
    *out = arena_printf(ctx->arena, "namespaces/%s%s%s%s", namespace, collection,
                        name.name ? "/" : "", name.name ? rest_escape(ctx, name.name) : "");
    return OK;
}

static Status ask(Ctx *ctx, IcebergCatalog *catalog, RestRequest request, RestAnswer *out) {
    TRY(rest_connect(ctx, rest_of(catalog)));
    return rest_send(ctx, rest_of(catalog), &request, out);
}

// Gives Spark's condition to the errors that have one.
static Status check_answer(Ctx *ctx, IcebergCatalog *catalog, RestAnswer answer,
                           Condition if_conflict) {
    if (rest_check(ctx, rest_of(catalog), answer) == OK)
        return OK;
    const char *type = json_member_text(ctx->arena, json_member(answer.body, "error"), "type");
    Condition condition = answer.status == HTTP_CONFLICT        ? if_conflict
                          : answer.status != HTTP_NOT_FOUND     ? E_UNNAMED
                          : type && strstr(type, "NoSuchTable") ? E_TABLE_OR_VIEW_NOT_FOUND
                                                                : E_SCHEMA_NOT_FOUND;
    if (condition == E_UNNAMED)
        return FAILED;
    return raise_as(ctx, EXCEPTION_ANALYSIS, condition, "%s",
                    name_copy(ctx->arena, ctx->error.message));
}

static Status perform(Ctx *ctx, IcebergCatalog *catalog, RestRequest request,
                      Condition if_conflict) {
    RestAnswer answer;
    TRY(ask(ctx, catalog, request, &answer));
    return check_answer(ctx, catalog, answer, if_conflict);
}

// Adds the items under `key`, from every page. `path` ends where a parameter may follow.
static Status list_pages(Ctx *ctx, IcebergCatalog *catalog, const char *path, const char *key,
                         JsonList *out) {
    const char *token = "", *size = options_get(catalog->options, "rest-page-size");
    do {
        RestAnswer answer;
        TRY(check_limits(ctx));
        TRY(ask(ctx, catalog,
                (RestRequest){"GET", arena_printf(ctx->arena, "%spageToken=%s%s%s", path,
                                                  rest_escape(ctx, token), size ? "&pageSize=" : "",
                                                  size ? rest_escape(ctx, size) : "")},
                &answer));
        TRY(check_answer(ctx, catalog, answer, E_UNNAMED));
        list_extend(ctx->arena, out, member_items(answer.body, key));
        const char *next = json_member_text(ctx->arena, answer.body, "next-page-token");
        if (next && *next && strcmp(next, token) == 0)
            return raise_remote(ctx, "The catalog `%s` gives one page again and again.",
                                catalog->name);
        token = next;
    } while (token && *token);
    return OK;
}

// ---- Namespaces

static Status find_namespace(Ctx *ctx, IcebergCatalog *catalog, NameList name, SettingList **out) {
    RestRequest request = {"GET"};
    RestAnswer answer = {HTTP_OK};
    if (name.count > 0) {
        TRY(path_of(ctx, catalog, (IcebergName){name}, "", &request.path));
        TRY(ask(ctx, catalog, request, &answer));
    }
    SettingList properties = member_pairs(ctx->arena, answer.body, "properties");
    *out = answer.status == HTTP_OK ? arena_copy(ctx->arena, &properties, sizeof properties) : NULL;
    return answer.status == HTTP_NOT_FOUND ? OK : rest_check(ctx, rest_of(catalog), answer);
}

static Status list_namespaces(Ctx *ctx, IcebergCatalog *catalog, NameList parent, NameList *out) {
    JsonList found = {0};
    TRY(rest_connect(ctx, rest_of(catalog)));
    const char *path = arena_printf(ctx->arena, "namespaces?parent=%s&",
                                    rest_escape_namespace(ctx, rest_of(catalog), parent));
    TRY(list_pages(ctx, catalog, parent.count > 0 ? path : "namespaces?", "namespaces", &found));
    FOR_EACH (name, found) {
        NameList parts = document_names(ctx->arena, (*name)->items);
        if (parts.count > 0)
            list_push(ctx->arena, out, parts.items[parts.count - 1]);
    }
    return OK;
}

static Status create_namespace(Ctx *ctx, IcebergCatalog *catalog, NameList name,
                               SettingList properties) {
    const char *body =
        arena_printf(ctx->arena, "{\"namespace\":%s,\"properties\":%s}",
                     document_strings(ctx->arena, name), document_pairs(ctx->arena, properties));
    return perform(ctx, catalog, (RestRequest){"POST", "namespaces", body},
                   E_SCHEMA_ALREADY_EXISTS);
}

static Status alter_namespace(Ctx *ctx, IcebergCatalog *catalog, NameList name, SettingList set,
                              NameList removed) {
    RestRequest request = {"POST",
                           .body = arena_printf(ctx->arena, "{\"removals\":%s,\"updates\":%s}",
                                                document_strings(ctx->arena, removed),
                                                document_pairs(ctx->arena, set))};
    TRY(path_of(ctx, catalog, (IcebergName){name}, "/properties", &request.path));
    return perform(ctx, catalog, request, E_UNNAMED);
}

static Status drop_namespace(Ctx *ctx, IcebergCatalog *catalog, NameList name) {
    RestRequest request = {"DELETE"};
    TRY(path_of(ctx, catalog, (IcebergName){name}, "", &request.path));
    return perform(ctx, catalog, request, E_SCHEMA_NOT_EMPTY);
}

// ---- Tables

static Status list_tables(Ctx *ctx, IcebergCatalog *catalog, NameList parent, NameList *out) {
    JsonList found = {0};
    const char *path;
    if (parent.count == 0)
        return OK;
    TRY(path_of(ctx, catalog, (IcebergName){parent}, "/tables?", &path));
    TRY(list_pages(ctx, catalog, path, "identifiers", &found));
    FOR_EACH (identifier, found) {
        const char *name = json_member_text(ctx->arena, *identifier, "name");
        if (name)
            list_push(ctx->arena, out, name);
    }
    return OK;
}

// The catalog's, then the table's, then the credentials that were handed out for its location.
static SettingList storage_options(Ctx *ctx, IcebergCatalog *catalog, const Json *loaded) {
    Arena *arena = ctx->arena;
    SettingList options = list_clone(arena, rest_options(rest_of(catalog))), granted = {0};
    const char *location = json_member_text(arena, json_member(loaded, "metadata"), "location");
    JsonList credentials = member_items(loaded, "storage-credentials");
    size_t longest = 0;
    FOR_EACH (credential, credentials) {
        const char *prefix = json_member_text(arena, *credential, "prefix");
        if (prefix && location && strlen(prefix) >= longest &&
            str_starts_with(str_of(path_join(ctx, location, "data/")), str_of(prefix))) {
            granted = member_pairs(arena, *credential, "config");
            longest = strlen(prefix);
        }
    }
    list_extend(arena, &options, member_pairs(arena, loaded, "config"));
    list_extend(arena, &options, granted);
    return options;
}

static Status table_of_answer(Ctx *ctx, IcebergCatalog *catalog, IcebergName name,
                              RestAnswer answer, IcebergTable **out) {
    TRY(check_answer(ctx, catalog, answer, E_TABLE_OR_VIEW_ALREADY_EXISTS));
    *out = NEW(ctx->arena, IcebergTable, catalog, name,
               .storage = storage_options(ctx, catalog, answer.body));
    return iceberg_metadata_parse(ctx, ctx->arena, json_member(answer.body, "metadata"),
                                  json_member_text(ctx->arena, answer.body, "metadata-location"),
                                  &(*out)->metadata);
}

static Status load_table(Ctx *ctx, IcebergCatalog *catalog, IcebergName name, IcebergTable **out) {
    RestRequest request = {"GET"};
    RestAnswer answer;
    *out = NULL;
    if (name.namespace.count == 0)
        return OK;
    TRY(path_of(ctx, catalog, name, "/tables", &request.path));
    TRY(ask(ctx, catalog, request, &answer));
    return answer.status == HTTP_NOT_FOUND ? OK : table_of_answer(ctx, catalog, name, answer, out);
}

static Status create_table(Ctx *ctx, IcebergCatalog *catalog, IcebergName name,
                           const IcebergDefinition *definition, bool is_staged,
                           IcebergTable **out) {
    Arena *arena = ctx->arena;
    Text body = {arena};
    text_printf(&body,
                "{\"name\":%s,\"schema\":%s,\"partition-spec\":{\"spec-id\":0,\"fields\":%s},"
                "\"properties\":%s,\"stage-create\":%s",
                document_string(arena, name.name), iceberg_schema_json(arena, &definition->schema),
                iceberg_spec_fields_json(arena, definition->partitioning),
                document_pairs(arena, definition->properties), is_staged ? "true" : "false");
    if (definition->location)
        text_printf(&body, ",\"location\":%s", document_string(arena, definition->location));
    text_push(&body, '}');
    RestRequest request = {"POST", .body = text_finish(&body)};
    RestAnswer answer;
    TRY(path_of(ctx, catalog, name, "/tables", &request.path)); // only to check the name
    TRY(path_of(ctx, catalog, (IcebergName){name.namespace}, "/tables", &request.path));
    TRY(ask(ctx, catalog, request, &answer));
    TRY(table_of_answer(ctx, catalog, name, answer, out));
    (*out)->is_staged = is_staged;
    return OK;
}

static const char *identifier_json(Arena *arena, IcebergName name) {
    return arena_printf(arena, "{\"namespace\":%s,\"name\":%s}",
                        document_strings(arena, name.namespace), document_string(arena, name.name));
}

static const char *commit_json(const IcebergTable *table, const IcebergChange *change) {
    Arena *arena = change->ctx->arena;
    NameList requirements = list_clone(arena, change->requirements), updates = {0};
    if (table->is_staged) {
        requirements = LIST_OF(arena, NameList, "{\"type\":\"assert-create\"}");
        updates = change_creating_updates(change);
    } else if (table->metadata->uuid) {
        list_push(arena, &requirements,
                  arena_printf(arena, "{\"type\":\"assert-table-uuid\",\"uuid\":%s}",
                               document_string(arena, table->metadata->uuid)));
    }
    list_extend(arena, &updates, change->updates);
    return arena_printf(arena, "{\"identifier\":%s,\"requirements\":%s,\"updates\":%s}",
                        identifier_json(arena, table->name), document_array(arena, requirements),
                        document_array(arena, updates));
}

static IcebergOutcome commit(const IcebergTable *table, const IcebergChange *change) {
    Ctx *ctx = change->ctx;
    RestRequest request = {"POST", .body = commit_json(table, change)};
    RestAnswer answer;
    if (path_of(ctx, table->catalog, table->name, "/tables", &request.path) != OK ||
        rest_send(ctx, rest_of(table->catalog), &request, &answer) != OK)
        return request.is_sent ? COMMIT_UNKNOWN : COMMIT_REFUSED;
    if (check_answer(ctx, table->catalog, answer, E_UNNAMED) == OK)
        return COMMIT_DONE;
    if (answer.status == HTTP_CONFLICT || answer.status == HTTP_TOO_MANY_REQUESTS)
        return COMMIT_OVERTAKEN;
    return answer.status / 100 == 4 && answer.status != HTTP_TIMEOUT ? COMMIT_REFUSED
                                                                     : COMMIT_UNKNOWN;
}

static Status rename_table(Ctx *ctx, const IcebergTable *table, IcebergName name) {
    const char *body =
        arena_printf(ctx->arena, "{\"source\":%s,\"destination\":%s}",
                     identifier_json(ctx->arena, table->name), identifier_json(ctx->arena, name));
    return perform(ctx, table->catalog, (RestRequest){"POST", "tables/rename", body},
                   E_TABLE_OR_VIEW_ALREADY_EXISTS);
}

static Status drop_table(Ctx *ctx, const IcebergTable *table, bool purges) {
    const char *path;
    TRY(path_of(ctx, table->catalog, table->name, "/tables", &path));
    path = arena_printf(ctx->arena, "%s?purgeRequested=%s", path, purges ? "true" : "false");
    return perform(ctx, table->catalog, (RestRequest){"DELETE", path}, E_UNNAMED);
}

static const IcebergCatalogOps rest_ops = {
    .find_namespace = find_namespace,
    .list_namespaces = list_namespaces,
    .list_tables = list_tables,
    .create_namespace = create_namespace,
    .alter_namespace = alter_namespace,
    .drop_namespace = drop_namespace,
    .load_table = load_table,
    .create_table = create_table,
    .commit = commit,
    .rename_table = rename_table,
    .drop_table = drop_table,
};

Status iceberg_rest_catalog(Ctx *ctx, IcebergCatalog common, IcebergCatalog **out) {
    TRY(options_refuse(ctx, common.options, "rest.auth.type", "none oauth2 basic"));
    TRY(options_refuse(ctx, common.options, "rest.sigv4-enabled", "false"));
    common.ops = &rest_ops;
    *out = &NEW(ctx->arena, RestCatalog, common)->common;
    return OK;
}
