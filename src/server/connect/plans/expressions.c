// Expressions, but for literals and Python functions.
#include "server/connect/plans/translate.h"

#include "encoding/json.h"
#include "spec/calls.h"
#include "sql/parser.h"

Status translate_each(Translator *translator, ExprTranslation *translate, ProtoList messages,
                      SpecExprList *list) {
    FOR_EACH (message, messages) {
        SpecExpr *expr;
        TRY(translate(translator, *message, &expr));
        list_push(translator->arena, list, expr);
    }
    return OK;
}

Status translate_expressions(Translator *translator, ProtoList expressions, SpecExprList *list) {
    return translate_each(translator, translate_expression, expressions, list);
}

Status translate_onto(Translator *translator, Proto *expression, SpecExprList *list) {
    return translate_expressions(translator, (ProtoList){&expression, 1}, list);
}

PlanId plan_id_in(Proto *message, uint32_t field) {
    return (PlanId){proto_has(message, field), proto_get_int64(message, field)};
}

static SpecExpr *leaf(Translator *translator, SpecExprKind kind) {
    return spec_expr_new(translator->arena, kind, (SpecExprList){0});
}

// Makes a node around the translation of `input`.
static Status around(Translator *translator, SpecExprKind kind, Proto *input, SpecExpr **out) {
    *out = leaf(translator, kind);
    return translate_onto(translator, input, &(*out)->inputs);
}

// ---- References

static Status reference(Translator *translator, SpecExprKind kind, Str name, PlanId plan_id,
                        SpecExpr **out) {
    *out = leaf(translator, kind);
    (*out)->reference.plan_id = plan_id;
    if (name.length == 0 && kind != SPEC_EXPR_COLUMN)
        return OK;
    return sql_parse_column_name(translator->ctx, str_copy(translator->arena, name),
                                 &(*out)->reference.name.parts);
}

static Status translate_attribute(Translator *translator, Proto *attribute, SpecExpr **out) {
    TRY(reference(translator, SPEC_EXPR_COLUMN,
                  str_of(get_UnresolvedAttribute_unparsed_identifier(attribute)),
                  plan_id_in(attribute, UnresolvedAttribute_plan_id), out));
    (*out)->reference.is_metadata = get_UnresolvedAttribute_is_metadata_column(attribute);
    return OK;
}

static Status translate_star(Translator *translator, Proto *star, SpecExpr **out) {
    Str target = str_of(get_UnresolvedStar_unparsed_target(star));
    if (target.length > 0 && !str_ends_with(target, STR(".*")))
        return raise_invalid_plan(translator, "the target of a star does not end in .*");
    return reference(translator, SPEC_EXPR_STAR,
                     str_slice(target, 0, target.length > 0 ? target.length - 2 : 0),
                     plan_id_in(star, UnresolvedStar_plan_id), out);
}

// `pattern`, table.`pattern`, or else the name of a column.
static Status translate_regex(Translator *translator, Proto *regex, SpecExpr **out) {
    Str name = str_of(get_UnresolvedRegex_col_name(regex));
    PlanId plan_id = plan_id_in(regex, UnresolvedRegex_plan_id);
    const char *dot = name.data[0] == '`' ? NULL : strstr(name.data, ".`");
    size_t table_length = dot ? (size_t)(dot - name.data) : 0;
    Str quoted = str_slice(name, dot ? table_length + 1 : 0, name.length);
    if (quoted.length < 3 || quoted.data[0] != '`' || !str_ends_with(quoted, STR("`")))
        return reference(translator, SPEC_EXPR_COLUMN, name, plan_id, out);
    TRY(reference(translator, SPEC_EXPR_REGEX, str_slice(name, 0, table_length), (PlanId){0}, out));
    (*out)->reference.pattern =
        str_copy(translator->arena, str_slice(quoted, 1, quoted.length - 1));
    return OK;
}

static Status translate_lambda_variable(Translator *translator, Proto *variable, SpecExpr **out) {
    *out = leaf(translator, SPEC_EXPR_COLUMN);
    (*out)->reference.name.parts = get_LambdaVariable_name_parts(variable);
    return (*out)->reference.name.parts.count > 0
               ? OK
               : raise_invalid_plan(translator, "a lambda's variable has no name");
}

// ---- Calls

static Status translate_function(Translator *translator, Proto *function, SpecExpr **out) {
    const char *name = get_UnresolvedFunction_function_name(function);
    bool is_distinct = get_UnresolvedFunction_is_distinct(function);
    bool is_users = get_UnresolvedFunction_is_user_defined_function(function);
    SpecExprList arguments = {0};
    TRY(translate_expressions(translator, get_UnresolvedFunction_arguments(function), &arguments));
    if (!is_distinct && !is_users) {
        *out = spec_dataframe_call(translator->arena, name, arguments);
        return OK;
    }
    *out = spec_call(translator->arena, name, arguments);
    (*out)->call.distinct = is_distinct;
    return is_users ? sql_parse_name(translator->ctx, name, &(*out)->call.name.parts) : OK;
}

static Status translate_call(Translator *translator, Proto *call, SpecExpr **out) {
    *out = leaf(translator, SPEC_EXPR_CALL);
    TRY(sql_parse_name(translator->ctx, get_CallFunction_function_name(call),
                       &(*out)->call.name.parts));
    return translate_expressions(translator, get_CallFunction_arguments(call), &(*out)->inputs);
}

static Status translate_named_argument(Translator *translator, Proto *named, SpecExpr **out) {
    TRY(around(translator, SPEC_EXPR_NAMED_ARGUMENT, get_NamedArgumentExpression_value(named),
               out));
    (*out)->text = get_NamedArgumentExpression_key(named);
    return OK;
}

static Status translate_lambda(Translator *translator, Proto *lambda, SpecExpr **out) {
    TRY(around(translator, SPEC_EXPR_LAMBDA, get_LambdaFunction_function(lambda), out));
    ProtoList parameters = get_LambdaFunction_arguments(lambda);
    FOR_EACH (parameter, parameters) {
        NameList parts = get_LambdaVariable_name_parts(*parameter);
        if (parts.count != 1)
            return raise_invalid_plan(translator, "a lambda's parameter needs exactly one name");
        list_push(translator->arena, &(*out)->parameters, parts.items[0]);
    }
    return OK;
}

// ---- Windows

Status translate_sort_order(Translator *translator, Proto *order, SpecExpr **out) {
    enum { DIRECTION_ASCENDING = 1 };
    enum { NULLS_FIRST = 1 };
    TRY(around(translator, SPEC_EXPR_SORT_KEY, get_SortOrder_child(order), out));
    (*out)->order = (SortOrder){.descending = get_SortOrder_direction(order) != DIRECTION_ASCENDING,
                                .nulls_last = get_SortOrder_null_ordering(order) != NULLS_FIRST};
    return OK;
}

static Status translate_bound(Translator *translator, Proto *boundary, SpecBoundKind unbounded,
                              SpecBound *out) {
    if (get_FrameBoundary_current_row(boundary))
        *out = (SpecBound){SPEC_BOUND_CURRENT_ROW};
    else if (get_FrameBoundary_unbounded(boundary))
        *out = (SpecBound){unbounded};
    else
        *out = (SpecBound){SPEC_BOUND_FOLLOWING};
    if (out->kind != SPEC_BOUND_FOLLOWING)
        return OK;
    return translate_expression(translator, get_FrameBoundary_value(boundary), &out->offset);
}

static Status translate_frame(Translator *translator, Proto *frame, SpecWindow *window) {
    enum { FRAME_OF_ROWS = 1, FRAME_OF_RANGE };
    int32_t type = get_WindowFrame_frame_type(frame);
    if (type != FRAME_OF_ROWS && type != FRAME_OF_RANGE)
        return raise_invalid_plan(translator, "a window frame is of an unknown type");
    window->has_frame = true;
    window->is_range = type == FRAME_OF_RANGE;
    TRY(translate_bound(translator, get_WindowFrame_lower(frame), SPEC_BOUND_UNBOUNDED_PRECEDING,
                        &window->start));
    return translate_bound(translator, get_WindowFrame_upper(frame), SPEC_BOUND_UNBOUNDED_FOLLOWING,
                           &window->end);
}

static Status translate_window(Translator *translator, Proto *message, SpecExpr **out) {
    TRY(around(translator, SPEC_EXPR_WINDOW, get_Window_window_function(message), out));
    SpecWindow *window = NEW_ARRAY(translator->arena, SpecWindow, 1);
    (*out)->window = window;
    TRY(translate_expressions(translator, get_Window_partition_spec(message), &window->partition));
    TRY(translate_each(translator, translate_sort_order, get_Window_order_spec(message),
                       &window->order));
    Proto *frame = get_Window_frame_spec(message);
    return frame ? translate_frame(translator, frame, window) : OK;
}

// ---- The rest

Status translate_alias(Translator *translator, Proto *alias, SpecExpr **out) {
    TRY(around(translator, SPEC_EXPR_ALIAS, get_Alias_expr(alias), out));
    (*out)->alias.names = get_Alias_name(alias);
    if ((*out)->alias.names.count == 0)
        return raise_invalid_plan(translator, "an alias has no name");
    const char *metadata = get_Alias_metadata(alias);
    if (!*metadata)
        return OK;
    const Json *json;
    TRY(json_parse(translator->ctx, translator->arena, str_of(metadata), &json));
    (*out)->alias.metadata = metadata;
    return json->kind == JSON_OBJECT
               ? OK
               : raise_invalid_plan(translator, "a column's metadata is not a JSON object");
}

static Status translate_cast(Translator *translator, Proto *cast, SpecExpr **out) {
    static const SpecCastMode modes[] = {SPEC_CAST_DEFAULT, SPEC_CAST_LEGACY, SPEC_CAST_ANSI,
                                         SPEC_CAST_TRY};
    uint32_t mode = (uint32_t)get_Cast_eval_mode(cast);
    if (mode >= COUNT_OF(modes))
        return raise_invalid_plan(translator, "a cast has an unknown mode");
    TRY(around(translator, SPEC_EXPR_CAST, get_Cast_expr(cast), out));
    (*out)->cast.mode = modes[mode];
    const Type **target = &(*out)->cast.target.type;
    return proto_has(cast, Cast_type_str)
               ? sql_parse_type(translator->ctx, get_Cast_type_str(cast), target)
               : translate_type(translator, get_Cast_type(cast), target);
}

static Status translate_text(Translator *translator, Proto *text, SpecExpr **out) {
    const char *sql;
    TRY(sql_spell_zeros(translator->ctx, get_ExpressionString_expression(text), &sql));
    return sql_parse_expression(translator->ctx, sql, out);
}

static Status translate_extract(Translator *translator, Proto *extract, SpecExpr **out) {
    TRY(around(translator, SPEC_EXPR_EXTRACT, get_UnresolvedExtractValue_child(extract), out));
    return translate_onto(translator, get_UnresolvedExtractValue_extraction(extract),
                          &(*out)->inputs);
}

static Status translate_update(Translator *translator, Proto *update, SpecExpr **out) {
    TRY(around(translator, SPEC_EXPR_UPDATE_FIELD, get_UpdateFields_struct_expression(update),
               out));
    (*out)->text = get_UpdateFields_field_name(update);
    Proto *value = get_UpdateFields_value_expression(update);
    return value ? translate_onto(translator, value, &(*out)->inputs) : OK;
}

static Status translate_table_argument(Translator *translator, Proto *options, SpecExpr *expr) {
    expr->kind = SPEC_EXPR_TABLE_ARGUMENT;
    expr->subquery.single_partition = get_TableArgOptions_with_single_partition(options);
    TRY(translate_expressions(translator, get_TableArgOptions_partition_spec(options),
                              &expr->inputs));
    expr->subquery.partition_count = expr->inputs.count;
    return translate_each(translator, translate_sort_order, get_TableArgOptions_order_spec(options),
                          &expr->inputs);
}

static Status translate_subquery(Translator *translator, Proto *subquery, SpecExpr **out) {
    enum { AS_SCALAR = 1, AS_EXISTS, AS_TABLE_ARGUMENT, AS_IN };
    SpecExpr *expr = *out = leaf(translator, SPEC_EXPR_SUBQUERY);
    expr->subquery.plan_id = (PlanId){true, get_SubqueryExpression_plan_id(subquery)};
    switch (get_SubqueryExpression_subquery_type(subquery)) {
    case AS_SCALAR: expr->subquery.kind = SUBQUERY_SCALAR; return OK;
    case AS_EXISTS: expr->subquery.kind = SUBQUERY_EXISTS; return OK;
    case AS_TABLE_ARGUMENT:
        return translate_table_argument(translator,
                                        get_SubqueryExpression_table_arg_options(subquery), expr);
    case AS_IN:
        expr->subquery.kind = SUBQUERY_IN;
        return translate_expressions(
            translator, get_SubqueryExpression_in_subquery_values(subquery), &expr->inputs);
    default: return raise_invalid_plan(translator, "a subquery is of an unknown type");
    }
}

static const struct {
    Proto *(*get)(Proto *expression);
    ExprTranslation *translate;
} translations[] = {
    {get_Expression_unresolved_attribute, translate_attribute},
    {get_Expression_literal, translate_literal},
    {get_Expression_unresolved_function, translate_function},
    {get_Expression_alias, translate_alias},
    {get_Expression_cast, translate_cast},
    {get_Expression_unresolved_star, translate_star},
    {get_Expression_unresolved_regex, translate_regex},
    {get_Expression_unresolved_named_lambda_variable, translate_lambda_variable},
    {get_Expression_call_function, translate_call},
    {get_Expression_named_argument_expression, translate_named_argument},
    {get_Expression_lambda_function, translate_lambda},
    {get_Expression_common_inline_user_defined_function, translate_python_call},
    {get_Expression_sort_order, translate_sort_order},
    {get_Expression_window, translate_window},
    {get_Expression_expression_string, translate_text},
    {get_Expression_unresolved_extract_value, translate_extract},
    {get_Expression_update_fields, translate_update},
    {get_Expression_subquery_expression, translate_subquery},
    {get_Expression_extension, translate_expression_extension},
};

Status translate_expression(Translator *translator, Proto *expression, SpecExpr **out) {
    TRY(check_limits(translator->ctx));
    if (!expression)
        return raise_invalid_plan(translator, "an expression is missing");
    for (size_t i = 0; i < COUNT_OF(translations); i++) {
        Proto *message = translations[i].get(expression);
        if (message)
            return translations[i].translate(translator, message, out);
    }
    return proto_refuse(translator->ctx, expression);
}
