// Field references and masks.
#include "substrait/consume/consumer.h"

static Status pick_field(Consumer *consumer, ExprList fields, int32_t position, Expr **out) {
    if (position < 0 || (size_t)position >= fields.count)
        return raise_invalid(consumer, "it reads field %d of only %zu.", position, fields.count);
    *out = expr_copy(consumer->ctx, fields.items[position]);
    return OK;
}

static Status require_kind(Consumer *consumer, const Expr *value, TypeKind kind, const char *name) {
    return value->type->kind == kind ? OK
                                     : raise_invalid(consumer, "it reads a %s as a %s.",
                                                     type_sql(consumer->arena, value->type), name);
}

// The fields share `value`, and so are only for pick_field.
static Status struct_fields(Consumer *consumer, Expr *value, ExprList *out) {
    TRY(require_kind(consumer, value, TYPE_STRUCT, "struct"));
    *out = (ExprList){0};
    for (size_t i = 0; i < value->type->fields.count; i++)
        list_push(consumer->arena, out, bind_get_field(consumer->ctx, value, i));
    return OK;
}

// ---- Direct references

// An element that is not there is NULL, and a negative offset counts from the end.
static Status follow_segment(Consumer *consumer, Proto *segment, Expr **value, Proto **next) {
    Ctx *ctx = consumer->ctx;
    Proto *step;
    if ((step = get_Segment_struct_field(segment))) {
        ExprList fields;
        *next = get_FieldSegment_child(step);
        TRY(struct_fields(consumer, *value, &fields));
        return pick_field(consumer, fields, get_FieldSegment_field(step), value);
    }
    if ((step = get_Segment_list_element(segment))) {
        int32_t offset = get_ElementSegment_offset(step);
        *next = get_ElementSegment_child(step);
        TRY(require_kind(consumer, *value, TYPE_ARRAY, "list"));
        return bind_call(ctx, offset < 0 ? "try_element_at" : "get",
                         EXPRS(ctx, *value, expr_integer(ctx, &type_int, offset)), value);
    }
    if (!(step = get_Segment_map_key(segment)))
        return raise_unknown(consumer, segment, "reference");
    Expr *key;
    *next = get_KeySegment_child(step);
    TRY(require_kind(consumer, *value, TYPE_MAP, "map"));
    TRY(consume_literal(consumer, get_KeySegment_map_key(step), &key));
    return bind_call(ctx, "try_element_at", EXPRS(ctx, *value, key), value);
}

static Status follow_segments(Consumer *consumer, Proto *segment, Expr **value) {
    size_t depth = consumer->depth;
    while (segment) {
        TRY(consumer_descend(consumer));
        TRY(follow_segment(consumer, segment, value, &segment));
    }
    consumer->depth = depth;
    return OK;
}

// ---- Masks

static Status gather(Consumer *consumer, ExprList picked, bool keeps_single, Expr **out) {
    if (picked.count != 1 || keeps_single)
        return build_record(consumer->ctx, picked, out);
    *out = picked.items[0];
    return OK;
}

static Status select_fields(Consumer *consumer, Proto *select, ExprList fields, bool keeps_single,
                            ExprList *out);

static Status select_within(Consumer *consumer, Proto *select, bool keeps_single, Expr **value) {
    if (!proto_has(select, Select_struct))
        return raise_unknown(consumer, select, "mask");
    Expr *whole = *value;
    ExprList fields, picked = {0};
    TRY(struct_fields(consumer, whole, &fields));
    TRY(select_fields(consumer, get_Select_struct(select), fields, keeps_single, &picked));
    TRY(gather(consumer, picked, keeps_single, value));
    return null_if_any_is(consumer->ctx, EXPRS(consumer->ctx, whole), value);
}

static Status select_fields(Consumer *consumer, Proto *select, ExprList fields, bool keeps_single,
                            ExprList *out) {
    ProtoList items = get_StructSelect_struct_items(select);
    FOR_EACH (item, items) {
        Expr *value;
        TRY(check_limits(consumer->ctx));
        TRY(pick_field(consumer, fields, get_StructItem_field(*item), &value));
        if (proto_has(*item, StructItem_child))
            TRY(select_within(consumer, get_StructItem_child(*item), keeps_single, &value));
        list_push(consumer->arena, out, value);
    }
    return OK;
}

Status consume_mask(Consumer *consumer, Proto *mask, ExprList fields, ExprList *out) {
    bool keeps_single = get_Mask_maintain_singular_struct(mask);
    if (proto_has(mask, Mask_select))
        return select_fields(consumer, get_Mask_select(mask), fields, keeps_single, out);
    *out = fields;
    return OK;
}

// ---- Roots

// An anchor names the relation that holds the subquery, or one of its inputs.
static const ColumnList *anchored_fields(const Scope *scope, uint32_t anchor) {
    for (; scope && anchor != 0; scope = scope->outer) {
        if (scope->anchor == anchor)
            return &scope->fields;
        for (size_t i = 0; i < COUNT_OF(scope->inputs); i++)
            if (scope->inputs[i] && scope->inputs[i]->anchor == anchor)
                return &scope->inputs[i]->fields;
    }
    return NULL;
}

static Status outer_fields(const Scope *scope, Proto *reference, ColumnList *out) {
    uint32_t steps = get_OuterReference_steps_out(reference);
    const ColumnList *fields =
        anchored_fields(scope->outer, get_OuterReference_rel_reference(reference));
    for (const Scope *outer = scope->outer; outer && steps > 0 && !fields; outer = outer->outer)
        fields = --steps == 0 ? &outer->fields : NULL;
    if (!fields)
        return raise_invalid(scope->consumer, "an outer reference has no enclosing relation.");
    *out = *fields;
    return OK;
}

static Status lambda_fields(const Scope *scope, Proto *reference, ExprList *out) {
    const Lambda *lambda = scope->lambda;
    for (uint32_t steps = get_LambdaReference_steps_out(reference); lambda && steps > 0; steps--)
        lambda = lambda->outer;
    if (!lambda)
        return raise_invalid(scope->consumer, "a parameter reference has no enclosing lambda.");
    *out = lambda->parameters;
    return OK;
}

// Without a root, it is the input's row. Only the field at `wanted` is made, if that is not -1.
static Status root_fields(const Scope *scope, Proto *message, int32_t wanted, ExprList *out) {
    Ctx *ctx = scope->consumer->ctx;
    if (proto_has(message, FieldReference_lambda_parameter_reference))
        return lambda_fields(scope, get_FieldReference_lambda_parameter_reference(message), out);
    ColumnList columns = scope->fields;
    if (proto_has(message, FieldReference_outer_reference))
        TRY(outer_fields(scope, get_FieldReference_outer_reference(message), &columns));
    else
        get_FieldReference_root_reference(message);
    *out = (ExprList){NEW_ARRAY(ctx->arena, Expr *, columns.count), columns.count};
    for (size_t i = 0; i < columns.count; i++)
        if (wanted == -1 || i == (size_t)wanted)
            out->items[i] = expr_column(ctx, columns.items[i]);
    return OK;
}

Status consume_reference(const Scope *scope, Proto *message, Expr **out) {
    Consumer *consumer = scope->consumer;
    Proto *segment = get_FieldReference_direct_reference(message);
    Proto *mask = segment ? NULL : get_FieldReference_masked_reference(message);
    Proto *expression = get_FieldReference_expression(message);
    if (!segment && !mask)
        return raise_unknown(consumer, NULL, "reference");
    if (expression)
        TRY(consume_operand(scope, expression, out));
    if (expression && segment)
        return follow_segments(consumer, segment, out);
    Proto *first = get_Segment_struct_field(segment);
    if (segment && !first)
        return raise_invalid(consumer, "a reference reads a row as a list or a map.");
    ExprList fields, picked = {0};
    TRY(expression
            ? struct_fields(consumer, *out, &fields)
            : root_fields(scope, message, first ? get_FieldSegment_field(first) : -1, &fields));
    if (mask) {
        TRY(consume_mask(consumer, mask, fields, &picked));
        return gather(consumer, picked, get_Mask_maintain_singular_struct(mask), out);
    }
    TRY(pick_field(consumer, fields, get_FieldSegment_field(first), out));
    return follow_segments(consumer, get_FieldSegment_child(first), out);
}
