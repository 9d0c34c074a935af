// The relations that have several inputs.
#include "server/connect/plans/translate.h"

static Status above_both(Translator *translator, SpecKind kind, Proto *left, Proto *right,
                         Spec **out) {
    Spec *inputs[2];
    TRY(translate_relation(translator, left, &inputs[0]));
    TRY(translate_relation(translator, right, &inputs[1]));
    *out = spec_binary(translator->arena, kind, inputs[0], inputs[1]);
    return OK;
}

static Status finish_join(Translator *translator, int32_t type, Proto *condition, Spec *join) {
    enum { TYPE_OF_CROSS_JOIN = 7 };
    static const JoinKind kinds[] = {JOIN_INNER, JOIN_FULL, JOIN_LEFT, JOIN_RIGHT,
                                     JOIN_ANTI,  JOIN_SEMI, JOIN_INNER};
    if (type < 1 || type > (int32_t)COUNT_OF(kinds))
        return raise_invalid_plan(translator, "a join is of an unknown type");
    if (condition && join->join.using_columns.count > 0)
        return raise_invalid_plan(translator, "a join has both a condition and USING columns");
    join->join.kind = kinds[type - 1];
    join->join.cross = type == TYPE_OF_CROSS_JOIN;
    return condition ? translate_onto(translator, condition, &join->exprs) : OK;
}

// A typed join gives pairs. Each side gets one more column, which holds its row or its only value.
static Spec *join_in_pairs(Arena *arena, Spec *join, const bool is_struct[2]) {
    SpecExprList pair = {0};
    for (size_t i = 0; i < 2; i++) {
        const char *hidden = i == 0 ? "__left_row" : "__right_row";
        SpecExpr *row =
            spec_operator(arena, is_struct[i] ? "struct" : "coalesce", EXPRS(spec_star(arena)));
        join->inputs.items[i] = spec_unary(arena, SPEC_WITH_COLUMNS, join->inputs.items[i],
                                           EXPRS(spec_alias(arena, row, hidden)));
        list_push(arena, &pair,
                  spec_alias(arena, spec_column(arena, hidden), i == 0 ? "_1" : "_2"));
    }
    return spec_unary(arena, SPEC_PROJECT, join, pair);
}

Status translate_join(Translator *translator, Proto *join, Spec **out) {
    TRY(above_both(translator, SPEC_JOIN, get_Join_left(join), get_Join_right(join), out));
    (*out)->join.using_columns = get_Join_using_columns(join);
    TRY(finish_join(translator, get_Join_join_type(join), get_Join_join_condition(join), *out));
    Proto *typed = get_Join_join_data_type(join);
    if (typed)
        *out = join_in_pairs(translator->arena, *out,
                             (bool[]){get_JoinDataType_is_left_struct(typed),
                                      get_JoinDataType_is_right_struct(typed)});
    return OK;
}

Status translate_lateral_join(Translator *translator, Proto *join, Spec **out) {
    TRY(above_both(translator, SPEC_JOIN, get_LateralJoin_left(join), get_LateralJoin_right(join),
                   out));
    (*out)->join.lateral = true;
    return finish_join(translator, get_LateralJoin_join_type(join),
                       get_LateralJoin_join_condition(join), *out);
}

static Status translate_as_of_rules(Translator *translator, Proto *join, SpecAsOfJoin *out) {
    static const char *const directions[] = {
        [AS_OF_BACKWARD] = "backward", [AS_OF_FORWARD] = "forward", [AS_OF_NEAREST] = "nearest"};
    const char *kind = name_lower(translator->arena, get_AsOfJoin_join_type(join)),
               *direction = get_AsOfJoin_direction(join);
    bool is_left = strcmp(kind, "left") == 0 || strcmp(kind, "leftouter") == 0 ||
                   strcmp(kind, "left_outer") == 0;
    if (!is_left && strcmp(kind, "inner") != 0)
        return raise_as(translator->ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNNAMED,
                        "An as-of join is inner or left, not '%s'.", kind);
    *out = (SpecAsOfJoin){.join = {is_left ? JOIN_LEFT : JOIN_INNER,
                                   .using_columns = get_AsOfJoin_using_columns(join)},
                          .allows_equal = get_AsOfJoin_allow_exact_matches(join)};
    for (; out->direction < COUNT_OF(directions); out->direction++)
        if (name_equal_ignoring_case(direction, directions[out->direction]))
            return OK;
    return raise_error(translator->ctx, E_AS_OF_JOIN__UNSUPPORTED_DIRECTION,
                       "An as-of join goes backward, forward or to the nearest, not '%s'.",
                       direction);
}

Status translate_as_of_join(Translator *translator, Proto *join, Spec **out) {
    Arena *arena = translator->arena;
    TRY(above_both(translator, SPEC_AS_OF_JOIN, get_AsOfJoin_left(join), get_AsOfJoin_right(join),
                   out));
    SpecExprList *parts = &(*out)->exprs;
    Proto *condition = get_AsOfJoin_join_expr(join), *tolerance = get_AsOfJoin_tolerance(join);
    TRY(translate_onto(translator, get_AsOfJoin_left_as_of(join), parts));
    TRY(translate_onto(translator, get_AsOfJoin_right_as_of(join), parts));
    if (condition)
        TRY(translate_onto(translator, condition, parts));
    else
        list_push(arena, parts, spec_literal(arena, literal_boolean(arena, true)));
    if (tolerance)
        TRY(translate_onto(translator, tolerance, parts));
    return translate_as_of_rules(translator, join, &(*out)->as_of);
}

Status translate_set_operation(Translator *translator, Proto *operation, Spec **out) {
    static const SpecKind kinds[] = {SPEC_INTERSECT, SPEC_UNION, SPEC_EXCEPT};
    int32_t type = get_SetOperation_set_op_type(operation);
    if (type < 1 || type > (int32_t)COUNT_OF(kinds))
        return raise_invalid_plan(translator, "a set operation is of an unknown type");
    SpecSetOperation set = {get_SetOperation_is_all(operation), get_SetOperation_by_name(operation),
                            get_SetOperation_allow_missing_columns(operation)};
    if (set.by_name ? kinds[type - 1] != SPEC_UNION : set.allow_missing_columns)
        return raise_invalid_plan(translator, "only a union by name can match columns by name");
    TRY(above_both(translator, kinds[type - 1], get_SetOperation_left_input(operation),
                   get_SetOperation_right_input(operation), out));
    (*out)->set = set;
    return OK;
}

Status translate_with_relations(Translator *translator, Proto *with, Spec **out) {
    TRY(translate_above(translator, SPEC_WITH_RELATIONS, get_WithRelations_root(with), out));
    ProtoList references = get_WithRelations_references(with);
    FOR_EACH (reference, references) {
        Spec *input;
        TRY(translate_relation(translator, *reference, &input));
        list_push(translator->arena, &(*out)->inputs, input);
    }
    return OK;
}
