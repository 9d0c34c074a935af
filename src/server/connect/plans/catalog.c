// The calls of spark.catalog, which arrive as relations.
#include "server/connect/plans/translate.h"

#include "catalog/columns.h"
#include "spec/command.h"

// Where a message has its arguments, by field number; 0 for one that it lacks.
typedef struct {
    Proto *(*get)(Proto *catalog);
    CommandKind kind;
    uint32_t name, database, pattern;
    SpecInquiry inquiry;
} Form;

static const Form forms[] = {
    {get_Catalog_list_catalogs, COMMAND_INQUIRE, .pattern = ListCatalogs_pattern, {ABOUT_CATALOGS}},
    {get_Catalog_list_databases,
     COMMAND_INQUIRE,
     .pattern = ListDatabases_pattern,
     {ABOUT_DATABASES}},
    {get_Catalog_get_database, COMMAND_INQUIRE, GetDatabase_db_name,
     .inquiry = {ABOUT_DATABASES, INQUIRE_ONE}},
    {get_Catalog_database_exists, COMMAND_INQUIRE, DatabaseExists_db_name,
     .inquiry = {ABOUT_DATABASES, INQUIRE_EXISTS}},
    {get_Catalog_list_tables,
     COMMAND_INQUIRE,
     ListTables_db_name,
     .pattern = ListTables_pattern,
     {ABOUT_TABLES}},
    {get_Catalog_get_table, COMMAND_INQUIRE, GetTable_table_name, GetTable_db_name,
     .inquiry = {ABOUT_TABLES, INQUIRE_ONE}},
    {get_Catalog_table_exists, COMMAND_INQUIRE, TableExists_table_name, TableExists_db_name,
     .inquiry = {ABOUT_TABLES, INQUIRE_EXISTS}},
    {get_Catalog_is_cached, COMMAND_INQUIRE, IsCached_table_name,
     .inquiry = {ABOUT_TABLES, INQUIRE_IS_CACHED}},
    {get_Catalog_list_columns, COMMAND_INQUIRE, ListColumns_table_name, ListColumns_db_name,
     .inquiry = {ABOUT_COLUMNS}},
    {get_Catalog_list_functions,
     COMMAND_INQUIRE,
     ListFunctions_db_name,
     .pattern = ListFunctions_pattern,
     {ABOUT_FUNCTIONS}},
    {get_Catalog_get_function, COMMAND_INQUIRE, GetFunction_function_name, GetFunction_db_name,
     .inquiry = {ABOUT_FUNCTIONS, INQUIRE_ONE}},
    {get_Catalog_function_exists, COMMAND_INQUIRE, FunctionExists_function_name,
     FunctionExists_db_name, .inquiry = {ABOUT_FUNCTIONS, INQUIRE_EXISTS}},
    {get_Catalog_set_current_catalog, COMMAND_SET_CATALOG, SetCurrentCatalog_catalog_name},
    {get_Catalog_set_current_database, COMMAND_USE_DATABASE, SetCurrentDatabase_db_name},
    {get_Catalog_recover_partitions, COMMAND_REPAIR_TABLE, RecoverPartitions_table_name},
    {get_Catalog_uncache_table, COMMAND_UNCACHE, UncacheTable_table_name},
    {get_Catalog_clear_cache, COMMAND_CLEAR_CACHE},
    {get_Catalog_refresh_table, COMMAND_REFRESH_TABLE, RefreshTable_table_name},
};

static Spec *command_of_form(Arena *arena, const Form *form, Proto *message) {
    Spec *spec = spec_command(arena, form->kind, NULL);
    SpecCommand *command = spec->command;
    const char *name = proto_get_name(message, form->name);
    if (proto_has(message, form->database))
        command->name.parts =
            LIST_OF(arena, NameList, proto_get_name(message, form->database), name);
    else if (proto_has(message, form->name))
        command->name.text = name;
    else if (form->name && (form->kind != COMMAND_INQUIRE || !form->pattern))
        command->name.text = ""; // which protobuf leaves out, and the parser refuses
    if (proto_has(message, form->pattern))
        command->pattern = proto_get_name(message, form->pattern);
    command->inquiry = form->inquiry;
    command->repair.add = true;
    return spec;
}

static Spec *select_value(Arena *arena, SpecExpr *value) {
    return spec_unary(arena, SPEC_PROJECT, spec_leaf(arena, SPEC_ONE_ROW),
                      EXPRS(spec_alias(arena, value, "value")));
}

// ---- Those that do their work here

static Status drop_view(Translator *translator, Persistence persistence, const char *name,
                        Spec **out) {
    Arena *arena = translator->arena;
    Spec *drop = spec_command(arena, COMMAND_DROP_VIEW, NULL);
    drop->command->persistence = persistence;
    drop->command->name = spec_name_of(arena, name);
    bool was_there = query_prepare(translator->query, drop) == OK;
    if (!was_there && translator->ctx->error.condition != E_TABLE_OR_VIEW_NOT_FOUND)
        return FAILED;
    *out = select_value(arena, spec_literal(arena, literal_boolean(arena, was_there)));
    return OK;
}

Status translate_storage_level(Ctx *ctx, Proto *level, StorageLevel *out) {
    *out =
        (StorageLevel){get_StorageLevel_use_disk(level), get_StorageLevel_use_memory(level),
                       get_StorageLevel_use_off_heap(level), get_StorageLevel_deserialized(level),
                       get_StorageLevel_replication(level)};
    return level ? OK : storage_level_default(ctx, out);
}

static Status cache_table(Translator *translator, Proto *cache, Spec **out) {
    StorageLevel level;
    TRY(translate_storage_level(translator->ctx, get_CacheTable_storage_level(cache), &level));
    TRY(query_prepare(
        translator->query,
        spec_table(translator->arena, (SpecName){.text = get_CacheTable_table_name(cache)})));
    *out = spec_leaf(translator->arena, SPEC_ONE_ROW);
    return query_persist(translator->query, level);
}

static Status declare_columns(Translator *translator, Proto *message, SpecColumnList *columns) {
    const Type *schema;
    TRY(translate_type(translator, message, &schema));
    if (schema->kind != TYPE_STRUCT)
        return raise_invalid_plan(translator, "a schema is not a struct");
    FOR_EACH (field, schema->fields)
        list_push(translator->arena, columns,
                  (SpecColumn){
                      LIST_OF(translator->arena, NameList, field->name), field->type,
                      .comment = metadata_get(translator->ctx, field->metadata, METADATA_COMMENT)});
    return OK;
}

static bool was_created(Client *client, const char *key, bool is_now) {
    LOCKED(&client->service->lock);
    bool was = retired_has(&client->created, key);
    if (is_now && !was)
        retired_add(&client->created, key);
    return was;
}

// The two messages that create a table begin alike. The DataFrame that the client gets back is the
// same call, which from then on must only read the table.
static Status create_table(Translator *translator, Proto *create, bool has_description,
                           PlanId plan_id, Spec **out) {
    Arena *arena = translator->arena;
    Spec *spec = spec_command(arena, COMMAND_CREATE_TABLE, NULL);
    SpecCommand *command = spec->command;
    Proto *schema =
        has_description ? get_CreateTable_schema(create) : get_CreateExternalTable_schema(create);
    command->name.text = get_CreateTable_table_name(create);
    command->table.options =
        translate_options(translator, has_description ? get_CreateTable_options(create)
                                                      : get_CreateExternalTable_options(create));
    take_path_option(arena, command);
    if (proto_has(create, CreateTable_path))
        command->location = get_CreateTable_path(create);
    if (proto_has(create, CreateTable_source))
        command->table.format = spec_format(get_CreateTable_source(create));
    if (has_description && *get_CreateTable_description(create))
        command->comment = get_CreateTable_description(create);
    if (schema)
        TRY(declare_columns(translator, schema, &command->table.columns));

    const char *key = arena_printf(arena, "%lld %s", (long long)plan_id.value, command->name.text);
    if (!plan_id.present || !was_created(translator->client, key, false))
        TRY(query_prepare(translator->query, spec));
    was_created(translator->client, key, true);
    *out = spec_table(arena, command->name);
    (*out)->plan_id = plan_id;
    return OK;
}

Status translate_catalog(Translator *translator, Proto *catalog, PlanId plan_id, Spec **out) {
    Arena *arena = translator->arena;
    Proto *call;
    if ((call = get_Catalog_drop_temp_view(catalog)))
        return drop_view(translator, TEMPORARY, get_DropTempView_view_name(call), out);
    if ((call = get_Catalog_drop_global_temp_view(catalog)))
        return drop_view(translator, GLOBAL_TEMPORARY, get_DropGlobalTempView_view_name(call), out);
    if ((call = get_Catalog_cache_table(catalog)))
        return cache_table(translator, call, out);
    if ((call = get_Catalog_create_table(catalog)))
        return create_table(translator, call, true, plan_id, out);
    if ((call = get_Catalog_create_external_table(catalog)))
        return create_table(translator, call, false, plan_id, out);

    *out = NULL;
    if (get_Catalog_current_catalog(catalog))
        *out = select_value(arena, spec_operator(arena, "current_catalog", (SpecExprList){0}));
    if (get_Catalog_current_database(catalog))
        *out = select_value(arena, spec_operator(arena, "current_schema", (SpecExprList){0}));
    if ((call = get_Catalog_refresh_by_path(catalog))) {
        *out = spec_command(arena, COMMAND_REFRESH_PATH, NULL);
        (*out)->command->location = get_RefreshByPath_path(call);
    }
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if ((call = forms[i].get(catalog)))
            *out = command_of_form(arena, &forms[i], call);
    if (!*out)
        return proto_refuse(translator->ctx, catalog);
    (*out)->plan_id = plan_id;
    return OK;
}
