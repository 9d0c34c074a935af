// What the analyzer may ask of a session.
#include "base/hash.h"
#include "catalog/columns.h"
#include "session/commands/command.h"
#include "session/reuse/cache.h"
#include "session/reuse/opened.h"
#include "session/reuse/recent.h"
#include "session/tables/lake.h"
#include "session/tables/view_plan.h"

const char *global_database(const Ctx *ctx) {
    return setting_text(ctx, "spark.sql.globalTempDatabase");
}

static const char *last_part(NameList name) { return name.items[name.count - 1]; }

static bool lookup_sees(const Ctx *ctx, Lookup lookup, const char *temporary) {
    return !lookup.visible_temporaries ||
           names_find(ctx, *lookup.visible_temporaries, temporary) >= 0;
}

// Notes the use of a temporary object, unless the stored SQL that names it is not to see it.
static bool use_temporary(Query *query, Lookup lookup, const char *kind, NameList name) {
    Ctx *ctx = &query->ctx;
    const char *description = arena_printf(ctx->arena, "%s %s", kind, name_quoted(ctx, name));
    if (!lookup_sees(ctx, lookup, description))
        return false;
    if (!lookup.visible_temporaries)
        list_push(ctx->arena, &query->reads.temporaries, description);
    return true;
}

// ---- Tables and views

TemporarySet *query_shared_views(Query *query, const char *database) {
    Ctx *ctx = &query->ctx;
    Engine *engine = query->session->engine;
    if (catalog_names_match(ctx, database, global_database(ctx)))
        return engine->global_views;
    return catalog_names_match(ctx, database, SYSTEM_DATABASE) ? engine->system_views : NULL;
}

bool view_is_system(const TempView *view) {
    const char *database = view->definition.name.database;
    return database && strcmp(database, SYSTEM_DATABASE) == 0;
}

Status check_view_may_change(Ctx *ctx, const TempView *view) {
    if (view_is_system(view))
        return raise_invalid(ctx, "The system table %s cannot be changed.",
                             full_name_text(ctx, view->definition.name));
    return OK;
}

TemporarySet *query_view_set(Query *query, NameList name) {
    if (name.count == 1)
        return query->session->views;
    // Database tools spell out the catalog.
    bool is_qualified =
        name.count == 2 ||
        (name.count == 3 && catalog_names_match(&query->ctx, name.items[0], CATALOG_NAME) &&
         catalog_names_match(&query->ctx, name.items[1], SYSTEM_DATABASE));
    return is_qualified ? query_shared_views(query, name.items[name.count - 2]) : NULL;
}

static Status relation_of_view(Ctx *ctx, const Table *view, Relation *out) {
    static const NameList none = {0};
    const char *mode = view_schema_mode(ctx, view);
    out->sql = view->query.text;
    out->database = view->query.database;
    out->collation = view->collation;
    out->visible_temporaries = &none;
    out->query_columns = view->query_columns;
    out->compensates = strcmp(mode, "COMPENSATION") == 0;
    out->follows_types = strcmp(mode, "TYPE EVOLUTION") == 0;
    if (strcmp(mode, "EVOLUTION") != 0)
        out->schema = schema_as_read(ctx, view->schema);
    return stored_sql_settings(ctx, &view->query, &out->settings);
}

// It is the same for as long as the table is what it was, whatever its rows.
static uint64_t table_digest(Ctx *ctx, const Table *table) {
    const char *text = arena_printf(ctx->arena, "%s %s", full_name_dotted(ctx, table->name),
                                    table_is_view(table) ? table->query.text
                                                         : type_sql(ctx->arena, table->schema));
    return hash_mix(hash_bytes(str_of(text)), (uint64_t)table->created_at);
}

static Status relation_of_temporary(Query *query, const TempView *view, Relation *out) {
    Ctx *ctx = &query->ctx;
    list_push(ctx->arena, &query->reads.views, view);
    out->digest = view->digest;
    Plan *scan;
    if (view->files)
        TRY(analyze_relation(ctx, &query->environment, view->files, &scan));
    out->plan = view->files ? scan : view->plan;
    if (out->plan) {
        list_extend(ctx->arena, &query->reads.tables, view->tables_read);
        return view->files ? OK : view_current_plan(query, view, &out->plan);
    }
    TRY(relation_of_view(ctx, &view->definition, out));
    out->visible_temporaries = &view->temporaries_read;
    return OK;
}

// A query that names a table twice asks its catalog once, and so sees one version of it.
static Status find_table_once(Query *query, FullName name, Table **out) {
    Ctx *ctx = &query->ctx;
    Reads *reads = &query->reads;
    uint64_t now = query->session->engine->commands_run;
    if (reads->loaded_at != now)
        reads->loaded = (TableList){0};
    reads->loaded_at = now;
    FOR_EACH (table, reads->loaded) {
        if (tables_include((TableList){table, 1}, name)) {
            *out = arena_copy(ctx->arena, *table, sizeof **table);
            return OK;
        }
    }
    TRY(table_find(ctx, query_catalog(query), name, out));
    if (*out && (*out)->iceberg)
        list_push(ctx->arena, &reads->loaded, arena_copy(ctx->arena, *out, sizeof **out));
    return OK;
}

static Status find_relation(Ctx *ctx, const Environment *environment, Lookup lookup,
                            Relation *out) {
    Query *query = environment->session;
    TemporarySet *views = query_view_set(query, lookup.parts);
    const TempView *view = views ? temporary_find(ctx, views, last_part(lookup.parts)) : NULL;
    if (view && use_temporary(query, lookup, "view", lookup.parts)) {
        out->name = list_clone(ctx->arena, lookup.parts);
        return relation_of_temporary(query, view, out);
    }
    FullName name;
    Table *table;
    TRY(full_name_of(ctx, lookup.parts, lookup.database, &name));
    TRY(find_table_once(query, name, &table));
    if (!table)
        return OK;
    list_push(ctx->arena, &query->reads.tables, table);
    out->name = full_name_parts(ctx, name);
    out->digest = table_digest(ctx, table);
    query->reads.is_fleeting |= table_is_view(table); // another process may replace it
    if (table_is_view(table))
        return relation_of_view(ctx, table, out);
    TRY(table_open_lake(query, table, lookup.options));
    out->has_history = table->lake != NULL;
    query->reads.is_fleeting |= out->has_history;
    if (!table->lake)
        TRY(table_add_options(ctx, table, lookup.options));
    for (size_t i = 0; i < lookup.options.count; i++)
        out->digest = hash_mix(
            out->digest,
            hash_bytes(str_of(arena_printf(ctx->arena, "%s=%s", lookup.options.items[i].key,
                                           lookup.options.items[i].value))));
    Plan *scan;
    TRY(table_scan(query, table, &scan));
    out->plan = scan;
    out->stored = table_folder_options(ctx, table);
    return OK;
}

static NameList relation_names(Ctx *ctx, const Environment *environment) {
    Query *query = environment->session;
    NameList names = temporary_names(ctx, query->session->views), stored;
    if (table_names(ctx, query_catalog(query), environment->database, &stored) == OK)
        list_extend(ctx->arena, &names, stored);
    return names;
}

// ---- Variables and functions

const char *variable_name_of(const Ctx *ctx, NameList parts) {
    static const char *const qualifier[] = {"system", "session"};
    if (parts.count > COUNT_OF(qualifier) + 1)
        return NULL;
    for (size_t i = 0; i + 1 < parts.count; i++)
        if (!catalog_names_match(ctx, parts.items[parts.count - 2 - i], qualifier[1 - i]))
            return NULL;
    return last_part(parts);
}

const Locals *query_find_locals(Query *query, NameList parts) {
    Ctx *ctx = &query->ctx;
    for (const Locals *locals = query->locals; locals && parts.count <= 2; locals = locals->outer) {
        bool is_meant =
            parts.count == 1 ||
            (locals->qualifier && name_equal_ignoring_case(locals->qualifier, parts.items[0]));
        if (is_meant && temporary_find(ctx, locals->variables, last_part(parts)))
            return locals;
    }
    return NULL;
}

static Status find_variable(Ctx *ctx, const Environment *environment, Lookup lookup,
                            Variable *out) {
    Query *query = environment->session;
    const Locals *locals =
        lookup.visible_temporaries ? NULL : query_find_locals(query, lookup.parts);
    if (locals) {
        const TempVariable *local = temporary_find(ctx, locals->variables, last_part(lookup.parts));
        query->reads.local_variable = local->temporary.name;
        *out = (Variable){local->temporary.name, local->value};
        return OK;
    }
    const char *name = variable_name_of(ctx, lookup.parts);
    const TempVariable *found = name ? temporary_find(ctx, query->session->variables, name) : NULL;
    if (found && use_temporary(query, lookup, "variable", (NameList){&name, 1}))
        *out = (Variable){found->temporary.name, found->value};
    return OK;
}

Status function_of_routine(Ctx *ctx, const Routine *routine, SqlFunction *out) {
    out->parameters = routine->parameters->fields;
    FOR_EACH (parameter, out->parameters)
        list_push(ctx->arena, &out->defaults,
                  metadata_get(ctx, parameter->metadata, METADATA_DEFAULT));
    out->result = routine->result;
    out->body = routine->body.text;
    out->body_is_query = routine->body_is_query;
    out->returns_table = routine->returns_table;
    out->database = routine->body.database;
    return stored_sql_settings(ctx, &routine->body, &out->settings);
}

static Status find_function(Ctx *ctx, const Environment *environment, Lookup lookup,
                            SqlFunction *out) {
    static const NameList none = {0};
    Query *query = environment->session;
    const TempFunction *temporary =
        lookup.parts.count == 1
            ? temporary_find(ctx, query->session->functions, last_part(lookup.parts))
            : NULL;
    if (temporary && use_temporary(query, lookup, "function", lookup.parts)) {
        out->name = LIST_OF(ctx->arena, NameList, temporary->temporary.name);
        out->visible_temporaries = &temporary->temporaries_read;
        out->python = temporary->python;
        return out->python ? OK : function_of_routine(ctx, &temporary->definition, out);
    }
    if (lookup.only_temporary || lookup.parts.count > 3)
        return OK;
    FullName name;
    Routine *routine;
    TRY(full_name_of(ctx, lookup.parts, lookup.database, &name));
    TRY(routine_find(ctx, query_catalog(query), name, &routine));
    if (!routine)
        return OK;
    query->reads.is_fleeting = true; // as a view is
    out->name = full_name_parts(ctx, name);
    out->visible_temporaries = &none;
    return function_of_routine(ctx, routine, out);
}

static const PythonFunction *find_source(const Environment *environment, const char *format) {
    return query_python_source(environment->session, format);
}

// ---- Running

static Status run_command(UNUSED Ctx *ctx, const Environment *environment, const Spec *command,
                          Plan **out) {
    return command_run(environment->session, command, out);
}

static Status collect(const Environment *environment, const Spec *owner, Plan *plan, Batch *out) {
    Query *query = environment->session;
    query->reads.is_fleeting = true;
    return owner ? recent_rows(query, owner, plan, out) : query_collect(query, plan, out);
}

static Status open_source(const Environment *environment, const Spec *read,
                          const SourceOptions *options, TableSource **out) {
    return query_open_source(environment->session, read, options, out);
}

static uint64_t find_cached(const Environment *environment, const Spec *spec, uint64_t digest) {
    return cache_find(environment->session, spec, digest);
}

// A default catalog that is not set up fails only when it is used.
static const char *current_database(Query *query) {
    Ctx *ctx = &query->ctx;
    const char *chosen = session_database(query->session, ctx->arena);
    if (*chosen)
        return chosen;
    const char *catalog = setting_text(ctx, "spark.sql.defaultCatalog");
    const char *first = catalog_first_database(ctx, catalog);
    return first ? first : name_in_backticks(ctx, catalog);
}

Environment environment_of(Query *query) {
    return (Environment){.session = query,
                         .sources = query->session->engine->sources,
                         .database = current_database(query),
                         .open_source = open_source,
                         .lineage = &query->lineage,
                         .find_cached = find_cached,
                         .is_fleeting = &query->reads.is_fleeting,
                         .find_relation = find_relation,
                         .find_variable = find_variable,
                         .find_function = find_function,
                         .find_source = find_source,
                         .relation_names = relation_names,
                         .run_command = run_command,
                         .collect = collect};
}
