#include "eval/evaluator.h"
#include "functions/cast.h"
#include "substrait/produce/producer.h"

static Status put_expressions(const Frame *frame, uint32_t field, ExprList exprs, Text *out) {
    FOR_EACH (expr, exprs)
        TRY(put_expression(frame, field, *expr, out));
    return OK;
}

Status put_sort_key(const Frame *frame, uint32_t field, const Expr *key, Text *out) {
    static const int32_t directions[2][2] = {
        {Direction_ASC_NULLS_FIRST, Direction_ASC_NULLS_LAST},
        {Direction_DESC_NULLS_FIRST, Direction_DESC_NULLS_LAST}};
    PROTO_NESTED (out, field) {
        TRY(put_expression(frame, SortField_expr, expr_input(key, 0), out));
        put_SortField_direction(out, directions[key->order.descending][key->order.nulls_last]);
    }
    return OK;
}

// ---- References

static void put_position(Text *out, ptrdiff_t position) {
    PROTO_NESTED (out, FieldReference_direct_reference)
        PROTO_NESTED (out, Segment_struct_field)
            put_FieldSegment_field(out, (int32_t)position);
}

static Status produce_column(const Frame *frame, const Expr *column, Text *out) {
    uint32_t steps = 0;
    for (const Frame *owner = frame; owner; owner = owner->outer, steps++) {
        ptrdiff_t position = column_find(owner->columns, column->column);
        if (position < 0)
            continue;
        put_position(out, position);
        PROTO_NESTED (out,
                      steps > 0 ? FieldReference_outer_reference : FieldReference_root_reference)
            if (steps > 0)
                proto_put_int64(
                    out, owner->anchor ? OuterReference_rel_reference : OuterReference_steps_out,
                    owner->anchor ? owner->anchor : steps);
        return OK;
    }
    return raise_error(frame->producer->ctx, E_INTERNAL_ERROR, "No input has the column %s.",
                       column->label);
}

static void produce_variable(const Variables *variables, ColumnId id, Text *out) {
    uint32_t steps = 0;
    for (; column_find(variables->parameters, id) < 0; variables = variables->outer)
        steps++;
    put_position(out, column_find(variables->parameters, id));
    PROTO_NESTED (out, FieldReference_lambda_parameter_reference)
        put_LambdaReference_steps_out(out, steps);
}

static Status produce_lambda(const Frame *frame, const Expr *lambda, Text *out) {
    Producer *producer = frame->producer;
    const Type *parameters = plan_schema(producer->ctx, &(Plan){.output = lambda->parameters});
    PROTO_NESTED (out, Lambda_parameters)
        TRY(produce_struct_type(producer, parameters, false, out));
    Frame inner = *frame;
    inner.variables = &(Variables){lambda->parameters, frame->variables};
    return put_expression(&inner, Lambda_body, expr_input(lambda, 0), out);
}

// ---- Calls and casts

static Status produce_scalar(const Frame *frame, const Translation *call, bool nullable,
                             Text *out) {
    PROTO_NESTED (out, Expression_scalar_function)
        TRY(produce_call(frame, call, nullable, CALL_FIELDS(ScalarFunction), out));
    return OK;
}

// Starts a cast, whose input is what is written until end_cast. Without `type` there is none.
typedef struct {
    size_t cast, input;
} OpenCast;

static Status begin_cast(Producer *producer, const Type *type, bool nullable, EvalMode mode,
                         Text *out, OpenCast *open) {
    *open = (OpenCast){0};
    if (!type)
        return OK;
    open->cast = proto_begin(out, Expression_cast);
    PROTO_NESTED (out, Cast_type)
        TRY(produce_type(producer, type, nullable, out));
    put_Cast_failure_behavior(out,
                              mode == MODE_TRY ? OnFailure_RETURN_NULL : OnFailure_THROW_EXCEPTION);
    open->input = proto_begin(out, Cast_input);
    return OK;
}

static void end_cast(Text *out, OpenCast open) {
    if (open.cast == 0)
        return;
    proto_end(out, open.input);
    proto_end(out, open.cast);
}

// From the type that the plan's function gives to the call's own.
static Status begin_conversion(Producer *producer, const Translation *translation, const Expr *call,
                               Text *out, OpenCast *open) {
    return begin_cast(producer, type_same(translation->type, call->type) ? NULL : call->type,
                      call->nullable, MODE_ANSI, out, open);
}

static Status produce_expression(const Frame *frame, const Expr *expr, Text *out);

static Status produce_cast(const Frame *frame, const Expr *cast, Text *out) {
    Producer *producer = frame->producer;
    Expr *value = expr_input(cast, 0);
    EvalMode mode = cast->call.mode;
    if (value->type->kind == TYPE_VOID)
        return produce_expression(frame, expr_null(producer->ctx, cast->type), out);
    if (mode == MODE_LEGACY && cast_is_allowed(value->type, cast->type, MODE_ANSI) &&
        !cast_may_fail(value->type, cast->type, MODE_ANSI) && cast->type->kind != TYPE_STRING)
        mode = MODE_ANSI;
    if (mode == MODE_LEGACY || !type_survives(cast->type) || !type_survives(value->type)) {
        Translation call = translate_spark_cast(producer, value, cast->type, mode);
        return produce_scalar(frame, &call, cast->nullable, out);
    }
    OpenCast open;
    TRY(begin_cast(producer, cast->type, cast->nullable, mode, out, &open));
    TRY(produce_expression(frame, value, out));
    end_cast(out, open);
    return OK;
}

static Status produce_function(const Frame *frame, const Expr *call, Text *out) {
    Producer *producer = frame->producer;
    if (call_has_own_zone(producer->ctx, call))
        return raise_no_form(producer, "a call in another time zone than the session's");
    switch (expr_role(call)) {
    case ROLE_CAST: return produce_cast(frame, call, out);
    case ROLE_GET_FIELD:
        PROTO_NESTED (out, Expression_selection) {
            put_position(out, (ptrdiff_t)vector_integer(expr_input(call, 1)->literal, 0));
            TRY(put_expression(frame, FieldReference_expression, expr_input(call, 0), out));
        }
        return OK;
    case ROLE_IN:
        PROTO_NESTED (out, Expression_singular_or_list)
            for (size_t i = 0; i < call->inputs.count; i++)
                TRY(put_expression(frame, i == 0 ? SingularOrList_value : SingularOrList_options,
                                   expr_input(call, i), out));
        return OK;
    default: break;
    }
    Translation translation;
    OpenCast open;
    TRY(translate_call(producer, call, &translation));
    TRY(begin_conversion(producer, &translation, call, out, &open));
    TRY(produce_scalar(frame, &translation, call->nullable, out));
    end_cast(out, open);
    return OK;
}

// ---- Windows

// A RANGE bound is held as the sort key plus or minus a constant, maybe under a cast.
static Status range_offset(Producer *producer, const Plan *window, FrameBound bound,
                           const Vector **offset, bool *precedes) {
    size_t key = window->window.partition_count;
    const Expr *value = window->exprs.items[key + window->window.order_count + bound.range_key];
    while (expr_role(value) == ROLE_CAST)
        value = expr_input(value, 0);
    if (value->kind != EXPR_CALL || value->inputs.count != 2 ||
        expr_input(value, 1)->kind != EXPR_LITERAL || expr_input(value, 1)->nullable)
        return raise_no_form(producer, "this RANGE frame");
    *offset = expr_input(value, 1)->literal;
    *precedes = (strcmp(value->call.name, "-") == 0) != window->exprs.items[key]->order.descending;
    return OK;
}

static Status produce_bound(const Frame *frame, const Plan *window, bool is_range, FrameBound bound,
                            Text *out) {
    Producer *producer = frame->producer;
    const Vector *offset = literal_integer(producer->arena, &type_bigint, bound.rows);
    bool precedes = false;
    if (bound.kind == BOUND_OFFSET && is_range)
        TRY(range_offset(producer, window, bound, &offset, &precedes));
    bool is_count = type_is_integral(offset->type);
    int128_t count = is_count ? vector_integer(offset, 0) : 1;
    if (bound.kind != BOUND_OFFSET || count == 0) {
        proto_put_empty(out, bound.kind == BOUND_UNBOUNDED ? Bound_unbounded : Bound_current_row);
        return OK;
    }
    PROTO_NESTED (out, precedes != (count < 0) ? Bound_preceding : Bound_following) {
        if (is_count)
            put_Offset_offset(out, (int64_t)MIN(MAX(count, -count), INT64_MAX));
        else
            TRY(put_expression(frame, Offset_offset_expr, expr_literal(producer->ctx, offset),
                               out));
    }
    return OK;
}

Status produce_window_call(const Frame *frame, const Plan *window, const Expr *call, Text *out) {
    Translation translation;
    OpenCast open;
    WindowFrame extent = call->call.frame;
    if (call->call.order_count > 0)
        return raise_no_form(frame->producer, "WITHIN GROUP over a window");
    TRY(translate_call(frame->producer, call, &translation));
    TRY(begin_conversion(frame->producer, &translation, call, out, &open));
    PROTO_NESTED (out, Expression_window_function) {
        TRY(produce_call(frame, &translation, true, CALL_FIELDS(WindowFunction), out));
        put_WindowFunction_phase(out, Phase_INITIAL_TO_RESULT);
        size_t partitions = window->window.partition_count;
        TRY(put_expressions(frame, WindowFunction_partitions,
                            (ExprList){window->exprs.items, partitions}, out));
        for (size_t i = 0; i < window->window.order_count; i++)
            TRY(put_sort_key(frame, WindowFunction_sorts, window->exprs.items[partitions + i],
                             out));
        put_WindowFunction_bounds_type(out, extent.is_range ? BoundsType_RANGE : BoundsType_ROWS);
        PROTO_NESTED (out, WindowFunction_lower_bound)
            TRY(produce_bound(frame, window, extent.is_range, extent.start, out));
        PROTO_NESTED (out, WindowFunction_upper_bound)
            TRY(produce_bound(frame, window, extent.is_range, extent.end, out));
    }
    end_cast(out, open);
    return OK;
}

// ---- The rest

static Status produce_subquery(const Frame *frame, const Expr *subquery, Text *out) {
    static const struct {
        uint32_t kind, relation;
    } fields[] = {[SUBQUERY_SCALAR] = {Subquery_scalar, ScalarSubquery_input},
                  [SUBQUERY_EXISTS] = {Subquery_set_predicate, SetPredicate_tuples},
                  [SUBQUERY_IN] = {Subquery_in_predicate, InPredicate_haystack}};
    SubqueryKind kind = subquery->subquery.kind;
    const Plan *plan = subquery->subquery.plan;
    PROTO_NESTED (out, fields[kind].kind) {
        if (kind == SUBQUERY_EXISTS)
            put_SetPredicate_predicate_op(out, PredicateOp_EXISTS);
        TRY(put_expressions(frame, InPredicate_needles, subquery->inputs, out));
        PROTO_NESTED (out, fields[kind].relation)
            TRY(produce_relation(frame->producer, plan, plan->output, frame, out));
    }
    return OK;
}

static Status produce_case(const Frame *frame, const Expr *expr, Text *out) {
    size_t last = expr->inputs.count - 1;
    for (size_t i = 0; i < last; i += 2) {
        PROTO_NESTED (out, IfThen_ifs) {
            TRY(put_expression(frame, IfClause_if, expr_input(expr, i), out));
            TRY(put_expression(frame, IfClause_then, expr_input(expr, i + 1), out));
        }
    }
    return put_expression(frame, IfThen_else, expr_input(expr, last), out);
}

// Names and units are put back by a cast, whose own argument is marked by having no label.
static Status produce_constant(const Frame *frame, const Expr *expr, Text *out) {
    Producer *producer = frame->producer;
    if (!type_survives(expr->type) && expr->label) {
        Expr *bare = expr_copy(producer->ctx, expr);
        bare->label = NULL;
        Translation cast = translate_spark_cast(producer, bare, expr->type, MODE_ANSI);
        return produce_scalar(frame, &cast, expr->nullable, out);
    }
    PROTO_NESTED (out, Expression_literal)
        TRY(produce_literal(producer, expr->literal, 0, out));
    return OK;
}

static Status produce_expression(const Frame *frame, const Expr *expr, Text *out) {
    TRY(check_limits(frame->producer->ctx));
    Translation call = {"boolean", expr->kind == EXPR_AND ? "and" : "or", "bool",
                        .arguments = expr->inputs, .type = expr->type};
    switch (expr->kind) {
    case EXPR_LITERAL: return produce_constant(frame, expr, out);
    case EXPR_CALL: return produce_function(frame, expr, out);
    case EXPR_COALESCE:
        call = (Translation){"comparison", "coalesce", "any", .arguments = expr->inputs,
                             .type = expr->type};
        return produce_scalar(frame, &call, expr->nullable, out);
    case EXPR_AND:
    case EXPR_OR: return produce_scalar(frame, &call, expr->nullable, out);
    case EXPR_COLUMN:
        PROTO_NESTED (out, Expression_selection)
            TRY(produce_column(frame, expr, out));
        return OK;
    case EXPR_VARIABLE:
        PROTO_NESTED (out, Expression_selection)
            produce_variable(frame->variables, expr->column, out);
        return OK;
    case EXPR_LAMBDA:
        PROTO_NESTED (out, Expression_lambda)
            TRY(produce_lambda(frame, expr, out));
        return OK;
    case EXPR_CASE:
        PROTO_NESTED (out, Expression_if_then)
            TRY(produce_case(frame, expr, out));
        return OK;
    case EXPR_SUBQUERY:
        PROTO_NESTED (out, Expression_subquery)
            TRY(produce_subquery(frame, expr, out));
        return OK;
    default: return raise_no_form(frame->producer, "the expression \"%s\"", expr->label);
    }
}

Status put_expression(const Frame *frame, uint32_t field, const Expr *expr, Text *out) {
    PROTO_NESTED (out, field)
        TRY(produce_expression(frame, expr, out));
    return OK;
}
