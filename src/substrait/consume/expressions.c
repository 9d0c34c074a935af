// Expressions, but for references, subqueries and calls.
#include "eval/evaluator.h"
#include "substrait/consume/calls.h"
#include "substrait/dialect.h"
#include "types/decimal.h"

Status consume_operands(const Scope *scope, ProtoList messages, ExprList *operands) {
    FOR_EACH (message, messages) {
        Expr *operand;
        TRY(consume_operand(scope, *message, &operand));
        list_push(scope->consumer->arena, operands, operand);
    }
    return OK;
}

static Status add_operand(const Scope *scope, Proto *message, ExprList *operands) {
    return consume_operands(scope, (ProtoList){&message, 1}, operands);
}

// ---- Conditionals

static Status finish_case(const Scope *scope, Proto *otherwise, ExprList inputs, Expr **out) {
    Ctx *ctx = scope->consumer->ctx;
    if (otherwise || inputs.count == 0)
        TRY(add_operand(scope, otherwise, &inputs));
    else
        list_push(ctx->arena, &inputs, expr_null(ctx, inputs.items[1]->type));
    return build_case(ctx, inputs, out);
}

static Status add_match(Ctx *ctx, const Expr *subject, Expr *value, ExprList *inputs) {
    TRY(build_comparison(ctx, "=", expr_copy(ctx, subject), value, &value));
    list_push(ctx->arena, inputs, value);
    return check_limits(ctx);
}

// DataFusion writes a switch as this, with its subject in a first clause that has no `then`.
static Status consume_if_then(const Scope *scope, Proto *message, Expr **out) {
    Consumer *consumer = scope->consumer;
    ProtoList clauses = get_IfThen_ifs(message);
    ExprList inputs = {0};
    Expr *subject = NULL;
    FOR_EACH (clause, clauses) {
        Expr *test;
        TRY(consume_operand(scope, get_IfClause_if(*clause), &test));
        if (clause == clauses.items && !proto_has(*clause, IfClause_then) &&
            consumer->producer == PRODUCER_DATAFUSION) {
            subject = test;
            continue;
        }
        if (subject)
            TRY(add_match(consumer->ctx, subject, test, &inputs));
        else
            list_push(consumer->arena, &inputs, test);
        TRY(add_operand(scope, get_IfClause_then(*clause), &inputs));
    }
    return finish_case(scope, get_IfThen_else(message), inputs, out);
}

static Status consume_switch(const Scope *scope, Proto *message, Expr **out) {
    ProtoList clauses = get_Switch_ifs(message);
    ExprList inputs = {0};
    Expr *subject, *value;
    TRY(consume_operand(scope, get_Switch_match(message), &subject));
    FOR_EACH (clause, clauses) {
        TRY(consume_literal(scope->consumer, get_IfValue_if(*clause), &value));
        TRY(add_match(scope->consumer->ctx, subject, value, &inputs));
        TRY(add_operand(scope, get_IfValue_then(*clause), &inputs));
    }
    return finish_case(scope, get_Switch_else(message), inputs, out);
}

static Status consume_singular_or_list(const Scope *scope, Proto *message, Expr **out) {
    Ctx *ctx = scope->consumer->ctx;
    ExprList operands = {0};
    TRY(add_operand(scope, get_SingularOrList_value(message), &operands));
    TRY(consume_operands(scope, get_SingularOrList_options(message), &operands));
    TRY(unify(ctx, "singular_or_list", operands));
    *out = expr_boolean(ctx, false);
    return operands.count > 1 ? bind_call(ctx, "in", operands, out) : OK;
}

static Status consume_multi_or_list(const Scope *scope, Proto *message, Expr **out) {
    Ctx *ctx = scope->consumer->ctx;
    ExprList values = {0}, alternatives = {0};
    TRY(consume_operands(scope, get_MultiOrList_value(message), &values));
    ProtoList records = get_MultiOrList_options(message);
    FOR_EACH (record, records) {
        ExprList fields = {0}, matches = {0};
        TRY(consume_operands(scope, get_Record_fields(*record), &fields));
        if (fields.count != values.count)
            return raise_invalid(scope->consumer, "a multi_or_list has records of several widths.");
        for (size_t i = 0; i < fields.count; i++)
            TRY(add_match(ctx, values.items[i], fields.items[i], &matches));
        list_push(ctx->arena, &alternatives, expr_and(ctx, matches));
    }
    *out = expr_or(ctx, alternatives);
    return OK;
}

// ---- Casts

// Drops the digits that a time of this PreciseType does not have. The message may be NULL.
static Status truncate_time(Ctx *ctx, Proto *precise, Expr **value) {
    int32_t precision = get_PreciseType_precision(precise);
    if (!precise || precision < 0 || precision >= MICROSECOND_DIGITS)
        return OK;
    const Type *type = (*value)->type;
    Options options = {
        .choices = {[OPTION_TIME_ROUNDING] = CHOICE_FLOOR, [OPTION_UNIT] = CHOICE_MICROSECOND}};
    Expr *multiple =
        expr_integer(ctx, &type_bigint, (int64_t)decimal_powers[MICROSECOND_DIGITS - precision]);
    return bind_standard(
        ctx, "round_temporal",
        EXPRS(ctx, *value, multiple, expr_string(ctx, "UTC"), expr_integer(ctx, type, 0)), options,
        value);
}

// Likewise for an IntervalType, towards zero. Without a precision it has all six digits.
static Status truncate_interval(Ctx *ctx, Proto *interval, Expr **value) {
    int32_t precision = get_IntervalType_precision(interval);
    if (!proto_has(interval, IntervalType_precision) || precision < 0 ||
        precision >= MICROSECOND_DIGITS)
        return OK;
    if ((*value)->type->kind == TYPE_INTERVAL)
        return raise_not_built(ctx, "A cast to interval_compound<%d>", precision);
    Expr *unit =
        expr_integer(ctx, &type_day_time, (int64_t)decimal_powers[MICROSECOND_DIGITS - precision]);
    TRY(bind_call(ctx, "div", EXPRS(ctx, *value, expr_copy(ctx, unit)), value));
    return bind_call(ctx, "*", EXPRS(ctx, unit, *value), value);
}

static Status fit_length(Ctx *ctx, const char *function, Proto *sized, Expr **value) {
    int32_t length = get_SizedType_length(sized);
    return length > 0 ? bind_call(ctx, function,
                                  EXPRS(ctx, *value, expr_integer(ctx, &type_int, length)), value)
                      : OK;
}

// Our types have no length, and always six digits of a second.
static Status fit_parameter(Ctx *ctx, Proto *type, Expr **value) {
    if (proto_has(type, Type_varchar))
        return fit_length(ctx, "left", get_Type_varchar(type), value);
    if (proto_has(type, Type_fixed_char))
        return fit_length(ctx, "left", get_Type_fixed_char(type), value);
    if (proto_has(type, Type_fixed_binary))
        return fit_length(ctx, "rpad", get_Type_fixed_binary(type), value);
    if (proto_has(type, Type_interval_day))
        return truncate_interval(ctx, get_Type_interval_day(type), value);
    if (proto_has(type, Type_interval_compound))
        return truncate_interval(ctx, get_Type_interval_compound(type), value);
    Proto *precise = proto_has(type, Type_precision_time) ? get_Type_precision_time(type)
                     : proto_has(type, Type_precision_timestamp)
                         ? get_Type_precision_timestamp(type)
                         : get_Type_precision_timestamp_tz(type);
    return truncate_time(ctx, precise, value);
}

static Status consume_cast(const Scope *scope, Proto *message, Expr **out) {
    Consumer *consumer = scope->consumer;
    int32_t behavior = get_Cast_failure_behavior(message);
    if (behavior < 0 || behavior > OnFailure_THROW_EXCEPTION)
        return raise_unknown_value(consumer, "OnFailure", behavior);
    const Type *type;
    TRY(consume_type(consumer, get_Cast_type(message), &type));
    TRY(consume_operand(scope, get_Cast_input(message), out));
    if (behavior == OnFailure_RETURN_NULL)
        TRY(bind_cast(consumer->ctx, *out, type, MODE_TRY, out));
    else
        TRY(convert(consumer->ctx, type, out));
    return fit_parameter(consumer->ctx, without_alias(consumer, get_Cast_type(message)), out);
}

// ---- The rest

static Status consume_nested(const Scope *scope, Proto *message, Expr **out) {
    Ctx *ctx = scope->consumer->ctx;
    ExprList keys = {0}, values = {0};
    if (proto_has(message, Nested_struct)) {
        TRY(consume_operands(scope, get_Record_fields(get_Nested_struct(message)), &values));
        TRY(build_record(ctx, values, out));
    } else if (proto_has(message, Nested_list)) {
        TRY(consume_operands(scope, get_NestedList_values(get_Nested_list(message)), &values));
        TRY(build_list(ctx, values, out));
    } else if (proto_has(message, Nested_map)) {
        ProtoList entries = get_NestedMap_key_values(get_Nested_map(message));
        FOR_EACH (entry, entries) {
            TRY(add_operand(scope, get_NestedEntry_key(*entry), &keys));
            TRY(add_operand(scope, get_NestedEntry_value(*entry), &values));
        }
        TRY(build_map(ctx, keys, values, out));
    } else {
        return raise_unknown(scope->consumer, message, "nested expression");
    }
    return apply_variation(scope->consumer, get_Nested_type_variation_reference(message),
                           &(const Type *){(*out)->type});
}

static Status consume_parameter(Consumer *consumer, Proto *message, Expr **out) {
    uint32_t anchor = get_DynamicParameter_parameter_reference(message);
    Proto *binding = map_get_id(&consumer->parameters, anchor);
    if (!binding)
        return raise_invalid(consumer, "the parameter %u has no value.", anchor);
    const Type *type;
    TRY(consume_type(consumer, get_DynamicParameter_type(message), &type));
    TRY(consume_literal(consumer, get_ParameterBinding_value(binding), out));
    return convert(consumer->ctx, type, out);
}

Status consume_lambda_body(const Scope *scope, Proto *lambda, ExprList parameters, Expr **out) {
    const Type *declared;
    TRY(consume_type_of(scope->consumer, Type_struct, get_Lambda_parameters(lambda), &declared));
    if (declared->fields.count != parameters.count)
        return raise_invalid(scope->consumer, "a lambda has %zu parameters, and is given %zu.",
                             declared->fields.count, parameters.count);
    Scope inner = *scope;
    inner.lambda = &(Lambda){parameters, scope->lambda};
    inner.windows = NULL;
    return consume_operand(&inner, get_Lambda_body(lambda), out);
}

static Status consume_invocation(const Scope *scope, Proto *message, Expr **out) {
    ExprList arguments = {0};
    TRY(consume_operands(scope, get_Record_fields(get_LambdaInvocation_arguments(message)),
                         &arguments));
    Proto *lambda = get_LambdaInvocation_lambda(message);
    return lambda ? consume_lambda_body(scope, lambda, arguments, out)
                  : raise_unknown(scope->consumer, message, "lambda");
}

static Status consume_variable(Consumer *consumer, Proto *message, Expr **out) {
    Ctx *ctx = consumer->ctx;
    if (consumer->reads_clock_per_record)
        return raise_unknown_value(consumer, "Evaluation", Evaluation_PER_RECORD);
    Proto *timestamp = get_ContextVariable_current_timestamp(message);
    Proto *date = timestamp ? NULL : get_ContextVariable_current_date(message);
    Proto *zone = timestamp || date ? NULL : get_ContextVariable_current_timezone(message);
    if (!timestamp && !date && !zone)
        return raise_unknown(consumer, message, "variable");
    const Type *type;
    TRY(timestamp
            ? consume_type_of(consumer, Type_precision_timestamp_tz, timestamp, &type)
            : consume_type_of(consumer, date ? Type_date : Type_string, date ? date : zone, &type));
    TRY(bind_call(ctx,
                  timestamp ? "now"
                  : date    ? "current_date"
                            : "current_timezone",
                  (ExprList){0}, out));
    return truncate_time(ctx, timestamp, out);
}

static Status consume_any(const Scope *scope, Proto *message, Expr **out) {
    Consumer *consumer = scope->consumer;
    Proto *part;
    if ((part = get_Expression_selection(message)))
        return consume_reference(scope, part, out);
    if ((part = get_Expression_literal(message)))
        return consume_literal(consumer, part, out);
    if ((part = get_Expression_scalar_function(message)))
        return consume_scalar_call(scope, part, out);
    if ((part = get_Expression_window_function(message)))
        return consume_window_call(scope, part, NULL, out);
    if ((part = get_Expression_cast(message)))
        return consume_cast(scope, part, out);
    if ((part = get_Expression_if_then(message)))
        return consume_if_then(scope, part, out);
    if ((part = get_Expression_switch_expression(message)))
        return consume_switch(scope, part, out);
    if ((part = get_Expression_singular_or_list(message)))
        return consume_singular_or_list(scope, part, out);
    if ((part = get_Expression_multi_or_list(message)))
        return consume_multi_or_list(scope, part, out);
    if ((part = get_Expression_subquery(message)))
        return consume_subquery(scope, part, out);
    if ((part = get_Expression_nested(message)))
        return consume_nested(scope, part, out);
    if ((part = get_Expression_dynamic_parameter(message)))
        return consume_parameter(consumer, part, out);
    if ((part = get_Expression_lambda_invocation(message)))
        return consume_invocation(scope, part, out);
    if ((part = get_Expression_execution_context_variable(message)))
        return consume_variable(consumer, part, out);
    if (proto_has(message, Expression_lambda))
        return raise_invalid(consumer, "a lambda stands where a value is needed.");
    if (!proto_has(message, Expression_detached_expression_ordinal))
        return raise_unknown(consumer, message, "expression");
    TRY(take_detached(consumer, consumer->subtree->detached_expressions,
                      get_Expression_detached_expression_ordinal(message), &part));
    return consume_operand(scope, part, out);
}

Status consume_operand(const Scope *scope, Proto *message, Expr **out) {
    TRY(consumer_descend(scope->consumer));
    TRY(consume_any(scope, message, out));
    scope->consumer->depth--;
    return check_limits(scope->consumer->ctx); // some forms copy their operands
}

// ---- What relations hold

Status consume_value(const Scope *scope, Proto *message, Expr **out) {
    TRY(consume_operand(scope, message, out));
    return settle_memberships(scope->consumer->ctx, out, false);
}

Status consume_values(const Scope *scope, ProtoList messages, ExprList *values) {
    size_t first = values->count;
    TRY(consume_operands(scope, messages, values));
    for (size_t i = first; i < values->count; i++)
        TRY(settle_memberships(scope->consumer->ctx, &values->items[i], false));
    return OK;
}

Status consume_condition(const Scope *scope, Proto *message, ExprList *conjuncts) {
    Ctx *ctx = scope->consumer->ctx;
    Expr *condition;
    TRY(consume_operand(scope, message, &condition));
    TRY(require_boolean(ctx, condition));
    TRY(settle_memberships(ctx, &condition, true));
    expr_split_conjuncts(ctx->arena, condition, conjuncts);
    return OK;
}

Status consume_sort_keys(const Scope *scope, ProtoList messages, ExprList *keys) {
    Consumer *consumer = scope->consumer;
    FOR_EACH (message, messages) {
        Expr *value;
        TRY(consume_value(scope, get_SortField_expr(*message), &value));
        if (!proto_has(*message, SortField_direction))
            return raise_unknown(consumer, *message, "direction");
        int32_t direction = get_SortField_direction(*message);
        if (direction < Direction_ASC_NULLS_FIRST || direction > Direction_CLUSTERED)
            return raise_unknown_value(consumer, "Direction", direction);
        TRY(require_key(consumer, value));
        SortOrder order = {
            direction == Direction_DESC_NULLS_FIRST || direction == Direction_DESC_NULLS_LAST,
            direction == Direction_ASC_NULLS_LAST || direction == Direction_DESC_NULLS_LAST};
        list_push(consumer->arena, keys, expr_sort_key(consumer->ctx, value, order));
    }
    return OK;
}

Status consume_constant(Consumer *consumer, Proto *message, const Vector **out) {
    Expr *value;
    TRY(consume_value(&(Scope){consumer}, message, &value));
    return expr_is_foldable(value)
               ? evaluate_constant(consumer->ctx, value, out)
               : raise_not_built(consumer->ctx, "\"%s\", where a constant is needed,",
                                 value->label);
}
