// Creating views, temporary or stored, and changing their queries.
#include "catalog/columns.h"
#include "session/commands/cache.h"
#include "session/commands/definitions.h"
#include "session/tables/view_plan.h"

static const char *schema_mode_name(const Ctx *ctx, ViewSchemaMode mode) {
    static const char *const names[] = {[VIEW_SCHEMA_BINDING] = "BINDING",
                                        [VIEW_SCHEMA_COMPENSATION] = "COMPENSATION",
                                        [VIEW_SCHEMA_TYPE_EVOLUTION] = "TYPE EVOLUTION",
                                        [VIEW_SCHEMA_EVOLUTION] = "EVOLUTION"};
    if (!setting_flag(ctx, "spark.sql.legacy.viewSchemaBindingMode"))
        return "BINDING";
    if (mode != VIEW_SCHEMA_DEFAULT)
        return names[mode];
    return setting_flag(ctx, "spark.sql.legacy.viewSchemaCompensation") ? "COMPENSATION"
                                                                        : "BINDING";
}

static Status check_schema_mode(Command *command) {
    if (command->asked->view.schema_mode != VIEW_SCHEMA_DEFAULT &&
        !setting_flag(command->ctx, "spark.sql.legacy.viewSchemaBindingMode"))
        return raise_as(command->ctx, EXCEPTION_PARSE, E_FEATURE_NOT_ENABLED,
                        "WITH SCHEMA needs spark.sql.legacy.viewSchemaBindingMode to be true.");
    return OK;
}

// Gives the plan's columns the names and comments of CREATE VIEW v (a, b COMMENT '...').
static Status rename_columns(Command *command, const char *view, Plan **plan) {
    Ctx *ctx = command->ctx;
    SpecColumnList wanted = command->asked->view.columns;
    ColumnList given = (*plan)->output;
    if (wanted.count != given.count)
        return raise_error(ctx,
                           wanted.count > given.count
                               ? E_CREATE_VIEW_COLUMN_ARITY_MISMATCH__NOT_ENOUGH_DATA_COLUMNS
                               : E_CREATE_VIEW_COLUMN_ARITY_MISMATCH__TOO_MANY_DATA_COLUMNS,
                           "The view `%s` names %zu columns, but its query has %zu.", view,
                           wanted.count, given.count);
    *plan = plan_keep_columns(ctx, *plan, given);
    (*plan)->output = list_clone(ctx->arena, given);
    for (size_t i = 0; i < wanted.count; i++) {
        Column *column = &(*plan)->output.items[i];
        column->id = column_new_id();
        column->name = wanted.items[i].path.items[0];
        column->metadata = metadata_set(ctx, column->metadata, METADATA_GENERATED_NAME, NULL);
        if (wanted.items[i].comment)
            column->metadata =
                metadata_set(ctx, column->metadata, METADATA_COMMENT, wanted.items[i].comment);
    }
    return OK;
}

// Fills in the query and the schema.
static Status define_query(Command *command, Table *view, Plan **plan) {
    Ctx *ctx = command->ctx;
    FieldList fields;
    TRY(command_analyze_input(command, view->collation, plan));
    TRY(check_reads_no_local(command));
    view->query = stored_sql_new(command->query, command->asked->view.text);
    view->query_columns = field_names(ctx, plan_schema(ctx, *plan)->fields);
    if (command->asked->view.columns.count > 0)
        TRY(rename_columns(command, view->name.name, plan));
    TRY(fields_of_query(ctx, *plan, &fields));
    view->schema = type_struct(ctx->arena, fields);
    return view->query.text ? table_check_columns(ctx, view) : OK;
}

static Status new_definition(Command *command, Table *view) {
    Ctx *ctx = command->ctx;
    const SpecCommand *asked = command->asked;
    *view = (Table){.comment = asked->comment,
                    .collation = asked->collation,
                    .created_at = ctx->started_at,
                    .schema_mode = schema_mode_name(ctx, asked->view.schema_mode)};
    if (asked->view.columns.count > 0 && asked->view.schema_mode == VIEW_SCHEMA_EVOLUTION)
        view->schema_mode = schema_mode_name(ctx, VIEW_SCHEMA_TYPE_EVOLUTION); // its names stay
    TRY(check_schema_mode(command));
    return table_set_properties(ctx, view, asked->properties);
}

static Status raise_recursive(Ctx *ctx, const char *name) {
    return raise_error(ctx, E_RECURSIVE_VIEW, "The view `%s` would be defined in terms of itself.",
                       name);
}

// ---- Temporary views

static Status prepare_to_replace(Command *command, const TempView *replaced, const TempView *view,
                                 bool may_replace) {
    TRY(check_view_may_change(command->ctx, replaced));
    if (!may_replace)
        return OK;
    FOR_EACH (read, command->query->reads.views)
        if (*read == replaced && view->definition.query.text)
            return raise_recursive(command->ctx, view->temporary.name);
    if (replaced->digest != view->digest)
        uncache_view(command, replaced);
    return OK;
}

static Status define_temporary(Command *command, TemporarySet *views, Table definition,
                               bool replace) {
    Ctx *ctx = command->ctx;
    const Reads *reads = &command->query->reads;
    const char *name = definition.name.name;
    TempView *view = NEW(ctx->arena, TempView, {ctx->arena, name}, definition);
    Plan *plan;
    TRY(define_query(command, &view->definition, &plan));
    view->temporaries_read = reads->temporaries;
    view->tables_read = reads->tables;
    const Spec *input = spec_input(command->spec);
    if (input->kind == SPEC_READ && input->origin.text) {
        view->files = input;
    } else if (!view->definition.query.text) {
        TRY(plan_fix_seeds(ctx, &plan));
        view->plan = plan;
    }
    // Rows without a digest of their own, as ingested ones are, would all pass for the same.
    view->digest = view->plan && input->digest ? command->query->lineage.finished : column_new_id();

    // Found aside, or the new view's arena would keep the old one, and that one all before it.
    Ctx aside = {arena_create(ctx->pool), ctx->pool, ctx->settings};
    const TempView *replaced = temporary_find(&aside, views, name);
    Status status = replaced ? prepare_to_replace(command, replaced, view, replace) : OK;
    arena_release(aside.arena);
    TRY(status);
    if (!temporary_add(ctx, views, &view->temporary, replace))
        return raise_error(ctx, E_TEMP_TABLE_OR_VIEW_ALREADY_EXISTS,
                           "There is already a temporary view named `%s`.", name);
    return OK;
}

static Status create_temporary(Command *command, Table view) {
    Ctx *ctx = command->ctx;
    Session *session = command->query->session;
    bool is_global = command->asked->persistence == GLOBAL_TEMPORARY;
    NameList name;
    TRY(command_resolve_name(command, command->asked->name, &name));
    if (name.count != 1)
        return raise_at(ctx, command->asked->name.origin, E_TEMP_VIEW_NAME_TOO_MANY_NAME_PARTS,
                        "A temporary view's name has one part, unlike %s.", name_quoted(ctx, name));
    view.name = (FullName){is_global ? global_database(ctx) : NULL, name.items[0]};
    view.schema_mode = SCHEMA_MODE_TEMPORARY;
    return define_temporary(command, is_global ? session->engine->global_views : session->views,
                            view, command->asked->or_replace);
}

// ---- Stored views

// A generated name could change from one release to the next.
static Status check_columns_are_named(Ctx *ctx, const Plan *plan) {
    FOR_EACH (column, plan->output)
        if (metadata_get(ctx, column->metadata, METADATA_GENERATED_NAME) &&
            !setting_flag(ctx, "spark.sql.legacy.allowAutoGeneratedAliasForView"))
            return raise_error(ctx, E_CREATE_PERMANENT_VIEW_WITHOUT_ALIAS,
                               "In a view that is not temporary, \"%s\" needs an alias.",
                               column->name);
    return OK;
}

static Status define_stored(Command *command, Table *view) {
    Plan *plan;
    TRY(define_query(command, view, &plan));
    TRY(check_reads_last(command, view->name));
    return check_columns_are_named(command->ctx, plan);
}

static Status save_stored(Command *command, const Table *view, bool replace) {
    Ctx *ctx = command->ctx;
    Database *database;
    Table *existing;
    TRY(command_begin(command));
    TRY(database_require(ctx, command->catalog, view->name.database, &database));
    TRY(name_check_storable(ctx, view->name.name));
    TRY(table_find(ctx, command->catalog, view->name, &existing));
    if (existing && command->asked->if_not_exists)
        return OK;
    if (existing && !replace)
        return raise_relation_exists(ctx, view->name);
    if (existing && !table_is_view(existing))
        return raise_error(ctx, E_EXPECT_VIEW_NOT_TABLE__NO_ALTERNATIVE,
                           "%s is a table, which a view cannot replace.",
                           full_name_text(ctx, view->name));
    if (tables_include(command->query->reads.tables, view->name))
        return raise_recursive(ctx, view->name.name);
    return table_save(&command->transaction, view);
}

Status command_create_view(Command *command) {
    Table view;
    TRY(new_definition(command, &view));
    if (command->asked->persistence != PERSISTENT)
        return create_temporary(command, view);
    TRY(command_full_name(command, command->asked->name, &view.name));
    TRY(define_stored(command, &view));
    return save_stored(command, &view, command->asked->or_replace);
}

Status command_alter_view_query(Command *command) {
    Target target;
    TRY(command_require_view(command, &target));
    if (target.temporary)
        return define_temporary(command, query_view_set(command->query, target.written),
                                (Table){.name = target.table->name,
                                        .collation = target.table->collation,
                                        .created_at = command->ctx->started_at,
                                        .schema_mode = target.table->schema_mode},
                                true);
    TRY(define_stored(command, target.table));
    return save_stored(command, target.table, true);
}

Status command_alter_view_schema(Command *command) {
    Target target;
    TRY(check_schema_mode(command));
    TRY(command_require_view(command, &target));
    if (target.temporary)
        return raise_as(command->ctx, EXCEPTION_ANALYSIS,
                        E_UNSUPPORTED_FEATURE__TEMPORARY_VIEW_WITH_SCHEMA_BINDING_MODE,
                        "A temporary view cannot have WITH SCHEMA.");
    view_follow_query(command, &target);
    target.table->schema_mode = schema_mode_name(command->ctx, command->asked->view.schema_mode);
    return table_save(&command->transaction, target.table);
}

void view_follow_query(Command *command, Target *target) {
    Ctx *ctx = command->ctx;
    Table *view = target->table;
    Plan *plan;
    FieldList fields;
    if (!table_is_view(view) || !strstr(view_schema_mode(ctx, view), "EVOLUTION") ||
        analyze_relation(ctx, &command->query->environment, spec_of_target(ctx, target), &plan) !=
            OK ||
        fields_of_query(ctx, plan, &fields) != OK)
        return;
    view->schema = type_struct(ctx->arena, fields);
    if (strcmp(view->schema_mode, "EVOLUTION") == 0)
        view->query_columns = field_names(ctx, fields);
}
