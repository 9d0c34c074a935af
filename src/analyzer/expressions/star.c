// What *, t.*, s.* EXCEPT (a.b) and a regular expression in backticks stand for.
#include "analyzer/scope.h"
#include "eval/bind.h"
#include "eval/evaluator.h"
#include "sql/parser.h"

bool spec_is_star(const SpecExpr *spec) {
    return spec->kind == SPEC_EXPR_STAR || spec->kind == SPEC_EXPR_REGEX;
}

static void add_attribute(Ctx *ctx, const Attribute *attribute, NamedList *out) {
    list_push(ctx->arena, out,
              (Named){expr_column(ctx, attribute->column), attribute->column.name, attribute,
                      .metadata = metadata_when_renamed(attribute->column)});
}

static Status add_table_columns(Ctx *ctx, const Resolved *input, NameList table, NamedList *out) {
    FOR_EACH (attribute, input->hidden) {
        if (table.count == 0 || !qualifier_ends_with(ctx, (*attribute)->qualifier, table) ||
            attributes_have(input->attributes, (*attribute)->column.id))
            continue;
        TRY(plan_expose(ctx, input->plan, (*attribute)->column.id));
        add_attribute(ctx, *attribute, out);
    }
    FOR_EACH (attribute, input->attributes)
        if (qualifier_ends_with(ctx, (*attribute)->qualifier, table))
            add_attribute(ctx, *attribute, out);
    return OK;
}

static Status add_outer_columns(const Scope *scope, NameList table, NamedList *out) {
    const Correlation *correlation = scope->analyzer->correlation;
    if (!correlation || !correlation->outer->input)
        return OK;
    TRY(add_table_columns(scope->ctx, correlation->outer->input, table, out));
    FOR_EACH (named, *out) {
        TRY(resolve_outer_attribute(scope, named->attribute, &named->value));
        named->attribute = NULL;
    }
    return OK;
}

static Status expand_target(const Scope *scope, NameList target, NamedList *out) {
    Ctx *ctx = scope->ctx;
    if (scope->input)
        TRY(add_table_columns(ctx, scope->input, target, out));
    if (out->count > 0 || target.count == 0)
        return OK;
    SpecExpr column = {.kind = SPEC_EXPR_COLUMN, .reference.name.parts = target};
    Named whole;
    if (resolve_column(scope, &column, &whole) == OK) {
        if (whole.value->type->kind != TYPE_STRUCT)
            return raise_as(ctx, EXCEPTION_ANALYSIS, E_UNNAMED,
                            "%s.* needs a table or a struct, but this has the type %s.",
                            name_quoted(ctx, target), type_sql(ctx->arena, whole.value->type));
        *out = extract_all_fields(ctx, whole.value);
        FOR_EACH (field, *out)
            field->value->label = label_with_alias(ctx, field->value, field->name);
        return OK;
    }
    if (ctx->error.condition != E_UNRESOLVED_COLUMN__WITH_SUGGESTION &&
        ctx->error.condition != E_UNRESOLVED_COLUMN__WITHOUT_SUGGESTION)
        return FAILED;
    TRY(add_outer_columns(scope, target, out));
    if (out->count == 0)
        return raise_error(ctx, E_CANNOT_RESOLVE_STAR_EXPAND,
                           "There is no table or struct named %s for * to expand.",
                           name_quoted(ctx, target));
    return OK;
}

static Status expand_dataframe(const Scope *scope, PlanId plan_id, NamedList *out) {
    Ctx *ctx = scope->ctx;
    if (!find_by_plan_id(scope->input, plan_id))
        return raise_error(ctx, E_CANNOT_RESOLVE_DATAFRAME_COLUMN,
                           "The * belongs to a DataFrame that is not part of this one.");
    const AttributeList *attributes;
    TRY(match_dataframe(ctx, scope->input, plan_id, &attributes));
    if (!attributes)
        return raise_error(ctx, E_CANNOT_RESOLVE_DATAFRAME_COLUMN,
                           "Some of the columns that the * stands for are no longer there.");
    FOR_EACH (attribute, *attributes) {
        TRY(plan_expose(ctx, scope->input->plan, (*attribute)->column.id));
        add_attribute(ctx, *attribute, out);
    }
    return OK;
}

// ---- EXCEPT

typedef LIST(NameList) PathList;

static NameList path_rest(NameList path, size_t used) {
    return (NameList){path.items + used, path.count - used, path.count - used};
}

static Status exclude_paths(Ctx *ctx, PathList paths, NamedList *columns);

// `paths` are what is left of each path that leads into this column.
static Status exclude_from_column(Ctx *ctx, PathList paths, Named column, NamedList *kept) {
    FOR_EACH (path, paths) {
        if (path->count == 0 && paths.count > 1)
            return raise_error(ctx, E_EXCEPT_OVERLAPPING_COLUMNS,
                               "EXCEPT names `%s` more than once, whole or in part.", column.name);
        if (path->count == 0)
            return OK;
    }
    if (paths.count > 0) {
        if (column.value->type->kind != TYPE_STRUCT)
            return raise_error(ctx,
                               type_is_nested(column.value->type)
                                   ? E_EXCEPT_NESTED_COLUMN_INVALID_TYPE
                                   : E_INVALID_EXTRACT_BASE_FIELD_TYPE,
                               "EXCEPT names a field of `%s`, which is not a struct.", column.name);
        NamedList fields = extract_all_fields(ctx, column.value);
        TRY(exclude_paths(ctx, paths, &fields));
        column = (Named){.name = column.name};
        TRY(build_struct(ctx, fields, &column.value));
    }
    list_push(ctx->arena, kept, column);
    return OK;
}

static Status exclude_paths(Ctx *ctx, PathList paths, NamedList *columns) {
    AttributeList names = {0}; // whose ids are positions
    for (size_t i = 0; i < columns->count; i++) {
        const Named *column = &columns->items[i];
        NameList qualifier = column->attribute ? column->attribute->qualifier : (NameList){0};
        list_push(ctx->arena, &names, attribute_new(ctx, (Column){i, column->name}, qualifier));
    }
    PathList *inside = NEW_ARRAY(ctx->arena, PathList, columns->count);
    FOR_EACH (path, paths) {
        Match match;
        TRY(match_attribute(ctx, names, *path, &match));
        if (!match.attribute)
            return raise_unresolved_column(ctx, *path, names);
        list_push(ctx->arena, &inside[match.attribute->column.id],
                  path_rest(*path, match.parts_used));
    }
    NamedList kept = {0};
    for (size_t i = 0; i < columns->count; i++)
        TRY(exclude_from_column(ctx, inside[i], columns->items[i], &kept));
    *columns = kept;
    return OK;
}

static Status exclude_columns(const Scope *scope, SpecExprList excluded, NamedList *columns) {
    PathList paths = {0};
    FOR_EACH (spec, excluded) {
        NameList path;
        TRY(resolve_name(scope->analyzer, (*spec)->reference.name, &path));
        list_push(scope->ctx->arena, &paths, path);
    }
    return paths.count > 0 ? exclude_paths(scope->ctx, paths, columns) : OK;
}

// ---- Regular expressions

static Status keep_matching(Ctx *ctx, const char *pattern, NamedList *columns) {
    const char *whole = arena_printf(ctx->arena, "%s\\A(?:%s)\\z",
                                     ctx->settings->case_sensitive ? "" : "(?i)", pattern);
    NamedList kept = {0};
    FOR_EACH (column, *columns) {
        ExprList arguments = LIST_OF(ctx->arena, ExprList, build_string(ctx, column->name),
                                     build_string(ctx, whole));
        Expr *test;
        const Vector *matches;
        TRY(bind_call(ctx, "rlike", arguments, &test));
        TRY(evaluate_constant(ctx, test, &matches));
        if (vector_integer(matches, 0))
            list_push(ctx->arena, &kept, *column);
    }
    *columns = kept;
    return OK;
}

Status expand_star(const Scope *scope, const SpecExpr *spec, NamedList *out) {
    const SpecReference *star = &spec->reference;
    NamedList columns = {0};
    if (spec->kind == SPEC_EXPR_STAR && star->plan_id.present) {
        TRY(expand_dataframe(scope, star->plan_id, &columns));
    } else {
        NameList target;
        if (star->name.text)
            TRY(sql_parse_column_name(scope->ctx, star->name.text, &target));
        else
            TRY(resolve_name(scope->analyzer, star->name, &target));
        if (expand_target(scope, target, &columns) != OK)
            return error_locate(scope->ctx, spec->origin);
    }
    if (spec->kind == SPEC_EXPR_REGEX)
        TRY(keep_matching(scope->ctx, star->pattern, &columns));
    TRY(exclude_columns(scope, star->excluded, &columns));
    list_extend(scope->ctx->arena, out, columns);
    return OK;
}
