// What spark.catalog asks: lists, single entries, and whether things exist.
#include "catalog/columns.h"
#include "functions/registry.h"
#include "session/commands/cache.h"
#include "session/commands/definitions.h"
#include "storage/storage.h"

static void add_text_columns(Command *command, const char *const *names) {
    for (; *names; names++)
        command_add_column(command, *names, &type_string, true);
}

#define TEXT_COLUMNS(command, ...) add_text_columns(command, (const char *[]){__VA_ARGS__, NULL})

static void append_text(Arena *arena, Vector *column, const char *text) {
    if (text)
        vector_append_string(arena, column, str_of(text));
    else
        vector_append_null(arena, column);
}

static Status answer_flag(Command *command, bool value) {
    vector_append_integer(command->ctx->arena,
                          command_add_column(command, "value", &type_boolean, false), value);
    return OK;
}

static bool is_wanted(Command *command, const char *name) {
    return pattern_matches(command->ctx, command->asked->pattern, name);
}

// ---- Catalogs and databases

static Status inquire_catalogs(Command *command) {
    TEXT_COLUMNS(command, "name", "description");
    NameList names = catalog_names(command->ctx);
    FOR_EACH (name, names)
        if (is_wanted(command, *name))
            ADD_ROW(command, *name, NULL);
    return OK;
}

static Status find_asked_database(Command *command, Database **out) {
    NameList parts;
    const char *name = NULL;
    *out = NULL;
    TRY(command_resolve_name(command, command->asked->name, &parts));
    bool is_name =
        database_name_of(command->ctx, parts, command->query->environment.database, &name) == OK &&
        name;
    return is_name ? database_find(command->ctx, command->catalog, name, out) : OK;
}

static void add_database(Command *command, const Database *database) {
    Ctx *ctx = command->ctx;
    const char *name = names_joined(ctx, database_namespace(ctx, database->name), ".");
    if (!is_wanted(command, name))
        return;
    if (database_is_external(database->name))
        ADD_ROW(command, name, database_catalog(ctx, database->name), database->comment,
                database->location);
    else
        ADD_ROW(command, name, CATALOG_NAME, database->comment ? database->comment : "",
                path_uri(ctx, database->location));
}

static Status inquire_databases(Command *command) {
    InquiryForm form = command->asked->inquiry.form;
    Database *database;
    if (form == INQUIRE_EXISTS) {
        TRY(find_asked_database(command, &database));
        return answer_flag(command, database != NULL);
    }
    TEXT_COLUMNS(command, "name", "catalog", "description", "locationUri");
    if (form == INQUIRE_ONE) {
        TRY(command_require_database(command, command->asked->name, &database));
        add_database(command, database);
        return OK;
    }
    NameList names;
    const char *root;
    TRY(command_parent_database(command, &root));
    TRY(database_list(command->ctx, command->catalog, root, &names));
    FOR_EACH (name, names) {
        TRY(database_find(command->ctx, command->catalog, *name, &database));
        if (database)
            add_database(command, database);
    }
    return OK;
}

// ---- Tables and functions have rows of one shape

typedef struct {
    FullName name;
    const char *description, *kind;
    bool is_temporary, has_no_namespace;
} Member;

static void add_member_columns(Command *command, const char *kind) {
    TEXT_COLUMNS(command, "name", "catalog");
    command_add_column(command, "namespace", type_array(command->ctx->arena, &type_string, true),
                       true);
    TEXT_COLUMNS(command, "description", kind);
    command_add_column(command, "isTemporary", &type_boolean, false);
}

static void add_member(Command *command, Member member) {
    Arena *arena = command->ctx->arena;
    Vector **columns = command->values.items, *parts = columns[2]->children[0];
    if (!is_wanted(command, member.name.name))
        return;
    append_text(arena, columns[0], member.name.name);
    const char *database = member.name.database;
    NameList namespace = database ? database_namespace(command->ctx, database) : (NameList){0};
    append_text(arena, columns[1],
                member.is_temporary ? NULL : database_catalog(command->ctx, database));
    if (member.has_no_namespace)
        vector_append_null(arena, columns[2]);
    else
        vector_append_span(arena, columns[2],
                           (Span){(uint32_t)parts->count, (uint32_t) namespace.count});
    FOR_EACH (part, namespace)
        append_text(arena, parts, *part);
    append_text(arena, columns[3], member.description);
    append_text(arena, columns[4], member.kind);
    vector_append_integer(arena, columns[5], member.is_temporary);
}

// ---- Tables

static void add_table(Command *command, const Table *table, bool is_temporary) {
    const char *kind = is_temporary           ? "TEMPORARY"
                       : table_is_view(table) ? "VIEW"
                       : table->is_external   ? "EXTERNAL"
                                              : "MANAGED";
    FullName name = {table->name.database, table_listed_name(command->ctx, table)};
    add_member(command, (Member){name, table->comment, kind, is_temporary});
}

static void add_views(Command *command, TemporarySet *views) {
    NameList names = temporary_names(command->ctx, views);
    FOR_EACH (name, names) {
        const TempView *view = temporary_find(command->ctx, views, *name);
        if (view)
            add_table(command, &view->definition, true);
    }
}

static Status list_tables(Command *command) {
    Ctx *ctx = command->ctx;
    Session *session = command->query->session;
    NameList within;
    TRY(command_resolve_name(command, command->asked->name, &within));
    TemporarySet *shared =
        within.count == 1 ? query_shared_views(command->query, within.items[0]) : NULL;
    if (shared) {
        add_views(command, shared);
    } else {
        Database *database;
        TableList tables;
        TRY(command_require_database(command, command->asked->name, &database));
        TRY(table_list(ctx, command->catalog, database->name, &tables));
        FOR_EACH (table, tables)
            add_table(command, *table, false);
    }
    add_views(command, session->views);
    return OK;
}

static Status inquire_tables(Command *command) {
    InquiryForm form = command->asked->inquiry.form;
    Target target;
    if (form == INQUIRE_EXISTS) {
        TRY(command_find_target(command, command->asked->name, &target));
        return answer_flag(command, target.table != NULL);
    }
    if (form != INQUIRE_ALL)
        TRY(command_require_target(command, command->asked->name, &target));
    if (form == INQUIRE_IS_CACHED) {
        bool is_cached;
        TRY(target_is_cached(command, &target, &is_cached));
        return answer_flag(command, is_cached);
    }
    add_member_columns(command, "tableType");
    if (form == INQUIRE_ALL)
        return list_tables(command);
    add_table(command, target.table, target.temporary != NULL);
    return OK;
}

static bool clusters_by(Ctx *ctx, const Table *table, const char *column) {
    PathList paths = table_cluster_paths(ctx, table);
    FOR_EACH (path, paths)
        if (path->count == 1 && catalog_names_match(ctx, path->items[0], column))
            return true;
    return false;
}

static Status inquire_columns(Command *command) {
    static const char *const flags[] = {"nullable", "isPartition", "isBucket", "isCluster"};
    Ctx *ctx = command->ctx;
    Target target;
    TRY(command_require_target(command, command->asked->name, &target));
    view_follow_query(command, &target);
    TEXT_COLUMNS(command, "name", "description", "dataType");
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        command_add_column(command, flags[i], &type_boolean, false);
    const Table *table = target.table;
    FOR_EACH (field, table->schema->fields) {
        const char *texts[] = {field->name, metadata_get(ctx, field->metadata, METADATA_COMMENT),
                               type_name(ctx->arena, field->type)};
        bool values[] = {field->nullable,
                         names_find(ctx, table->partition_columns, field->name) >= 0,
                         names_find(ctx, table->bucket_columns, field->name) >= 0,
                         clusters_by(ctx, table, field->name)};
        Vector **column = command->values.items;
        for (size_t i = 0; i < COUNT_OF(texts); i++)
            append_text(ctx->arena, *column++, texts[i]);
        for (size_t i = 0; i < COUNT_OF(values); i++)
            vector_append_integer(ctx->arena, *column++, values[i]);
    }
    return OK;
}

// ---- Functions

// The member has no name if there is no such function.
static Status find_function(Command *command, NameList parts, Member *out) {
    Ctx *ctx = command->ctx;
    FullName name;
    TRY(full_name_of(ctx, parts, command->query->environment.database, &name));
    *out = (Member){{NULL, name.name}, .is_temporary = true, .has_no_namespace = true};
    if (parts.count == 1) {
        const TempFunction *temporary =
            temporary_find(ctx, command->query->session->functions, name.name);
        FunctionList overloads = registry_find(ctx->functions, name.name);
        const Function *first = overloads.count > 0 ? overloads.items[0] : NULL;
        if (temporary)
            out->description = temporary->definition.comment;
        else if (first && first->doc)
            out->description =
                arena_printf(ctx->arena, "%s%s - %s", name.name, first->signature, first->doc);
        if (temporary || first)
            return OK;
    }
    Routine *stored;
    TRY(routine_find(ctx, command->catalog, name, &stored));
    *out = stored ? (Member){name, stored->comment} : (Member){0};
    return OK;
}

static Status list_functions(Command *command) {
    Ctx *ctx = command->ctx;
    Database *database;
    NameList names = registry_names(ctx->arena, ctx->functions), stored;
    Member member;
    TRY(command_require_database(command, command->asked->name, &database));
    list_extend(ctx->arena, &names, temporary_names(ctx, command->query->session->functions));
    names_sorted(names);
    FOR_EACH (name, names) {
        TRY(find_function(command, (NameList){name, 1}, &member));
        if (member.name.name)
            add_member(command, member);
    }
    TRY(routine_names(ctx, command->catalog, database->name, &stored));
    FOR_EACH (name, stored) {
        TRY(find_function(command, LIST_OF(ctx->arena, NameList, database->name, *name), &member));
        if (member.name.name)
            add_member(command, member);
    }
    return OK;
}

static Status inquire_functions(Command *command) {
    InquiryForm form = command->asked->inquiry.form;
    if (form != INQUIRE_EXISTS)
        add_member_columns(command, "className");
    if (form == INQUIRE_ALL)
        return list_functions(command);
    NameList parts;
    Member member;
    TRY(command_resolve_name(command, command->asked->name, &parts));
    TRY(find_function(command, parts, &member));
    if (form == INQUIRE_EXISTS)
        return answer_flag(command, member.name.name != NULL);
    if (!member.name.name)
        return raise_error(command->ctx, E_UNRESOLVED_ROUTINE, "There is no function named %s.",
                           name_quoted(command->ctx, parts));
    add_member(command, member);
    return OK;
}

Status command_inquire(Command *command) {
    static Status (*const answers[])(Command *) = {
        [ABOUT_CATALOGS] = inquire_catalogs, [ABOUT_DATABASES] = inquire_databases,
        [ABOUT_TABLES] = inquire_tables,     [ABOUT_FUNCTIONS] = inquire_functions,
        [ABOUT_COLUMNS] = inquire_columns,
    };
    return answers[command->asked->inquiry.subject](command);
}
