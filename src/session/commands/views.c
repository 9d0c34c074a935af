// Creating and dropping temporary views.
#include "encoding/json.h"
#include "session/commands/command.h"

static const char *name_quoted(Arena *arena, NameList name) {
    Text text = {arena};
    FOR_EACH (part, name)
        text_printf(&text, "%s`%s`", part == name.items ? "" : ".", *part);
    return text_finish(&text);
}

static const char *comment_metadata(Arena *arena, const char *comment) {
    Text text = {arena};
    text_add(&text, "{\"comment\":");
    json_write_string(&text, str_of(comment));
    text_push(&text, '}');
    return text_finish(&text);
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
        if (wanted.items[i].comment)
            column->metadata = comment_metadata(ctx->arena, wanted.items[i].comment);
    }
    return OK;
}

static Status check_distinct_names(Ctx *ctx, ColumnList columns) {
    FOR_EACH (column, columns)
        for (const Column *earlier = columns.items; earlier < column; earlier++)
            if (catalog_names_match(ctx, earlier->name, column->name))
                return raise_error(ctx, E_COLUMN_ALREADY_EXISTS,
                                   "The view would have two columns named `%s`.", column->name);
    return OK;
}

// Text that reads the view which it replaces would, from then on, be reading itself.
static Status check_not_recursive(Command *command, ViewSet *views, const char *name) {
    const TempView *replaced = view_set_find(command->ctx, views, name);
    FOR_EACH (view, command->query->views_read)
        if (*view == replaced && command->asked->or_replace)
            return raise_error(command->ctx, E_RECURSIVE_VIEW,
                               "The view `%s` would be defined in terms of itself.", name);
    return OK;
}

static Status view_define(Command *command, ViewSet *views, TempView *view) {
    Ctx *ctx = command->ctx;
    Query *query = command->query;
    Plan *plan;
    query->views_read.count = 0;
    TRY(analyze_relation(ctx, &query->environment, spec_input(command->spec), &plan));
    FOR_EACH (column, plan->output)
        list_push(ctx->arena, &view->query_columns, column->name);
    if (command->asked->view.columns.count > 0)
        TRY(rename_columns(command, view->name, &plan));
    view->schema = plan_schema(ctx, plan);

    if (command->asked->view.text) {
        TRY(check_distinct_names(ctx, plan->output));
        TRY(check_not_recursive(command, views, view->name));
    }
    if (query->has_parameters || !command->asked->view.text)
        view->plan = plan; // text would have markers in it, and no values for them
    else
        view->sql = command->asked->view.text;
    return OK;
}

static ViewSet *temporary_views(const Command *command) {
    Session *session = command->query->session;
    bool is_global = command->asked->persistence == GLOBAL_TEMPORARY;
    return is_global ? session->engine->global_views : session->views;
}

Status command_create_view(Command *command) {
    Ctx *ctx = command->ctx;
    const SpecCommand *asked = command->asked;
    Query *query = command->query;
    if (asked->persistence == PERSISTENT)
        return raise_not_built(ctx, "A view that is not TEMPORARY");
    NameList name;
    TRY(command_resolve_name(command, asked->name, &name));
    if (name.count != 1)
        return raise_at(ctx, asked->name.origin, E_TEMP_VIEW_NAME_TOO_MANY_NAME_PARTS,
                        "A temporary view's name has one part, unlike %s.",
                        name_quoted(ctx->arena, name));

    TempView *view =
        NEW(ctx->arena, TempView, .arena = ctx->arena, .name = name.items[0],
            .is_global = asked->persistence == GLOBAL_TEMPORARY, .comment = asked->comment,
            .settings = ctx->settings, .database = query->environment.database);
    ViewSet *views = temporary_views(command);
    TRY(view_define(command, views, view));
    return view_set_add(ctx, views, view, asked->or_replace);
}

// DROP TABLE drops a temporary view too. Only dropTempView and its kin say which kind they mean.
Status command_drop_relation(Command *command) {
    Ctx *ctx = command->ctx;
    NameList name;
    TRY(command_resolve_name(command, command->asked->name, &name));
    bool by_name = command->asked->persistence == PERSISTENT || name.count > 1;
    ViewSet *views = by_name ? query_view_set(command->query, name) : temporary_views(command);
    bool dropped = views && view_set_drop(ctx, views, name.items[name.count - 1]);
    if (dropped || command->asked->if_exists)
        return OK;
    return raise_at(ctx, command->asked->name.origin, E_TABLE_OR_VIEW_NOT_FOUND,
                    "There is no table or view named %s.", name_quoted(ctx->arena, name));
}
