// The relations that group rows, or turn them into columns and back.
#include "server/connect/plans/translate.h"

typedef enum { GROUP_PLAIN = 1, GROUP_ROLLUP, GROUP_CUBE, GROUP_PIVOT, GROUP_SETS } GroupType;

static SpecExprList each_in_a_row(Arena *arena, SpecExprList exprs) {
    SpecExprList rows = {0};
    FOR_EACH (expr, exprs)
        list_push(arena, &rows, spec_expr_unary(arena, SPEC_EXPR_ROW, *expr));
    return rows;
}

static Status add_grouping_sets(Translator *translator, Proto *aggregate, SpecExprList keys,
                                SpecExprList *list) {
    Arena *arena = translator->arena;
    ProtoList sets = get_Aggregate_grouping_sets(aggregate);
    SpecExprList rows = {0};
    FOR_EACH (set, sets) {
        SpecExprList members = {0};
        TRY(translate_expressions(translator, get_GroupingSets_grouping_set(*set), &members));
        list_push(arena, &rows, spec_expr_new(arena, SPEC_EXPR_ROW, members));
    }
    SpecExpr *choice = spec_expr_new(arena, SPEC_EXPR_GROUPING_SETS, rows);
    choice->listed_keys = keys;
    list_push(arena, list, choice);
    return OK;
}

static Status add_keys(Translator *translator, Proto *aggregate, SpecExprList keys,
                       SpecExprList *list) {
    Arena *arena = translator->arena;
    GroupType type = get_Aggregate_group_type(aggregate);
    switch (type) {
    case GROUP_PLAIN: list_extend(arena, list, keys); return OK;
    case GROUP_SETS: return add_grouping_sets(translator, aggregate, keys, list);
    case GROUP_ROLLUP:
    case GROUP_CUBE:
        list_push(arena, list,
                  spec_expr_new(arena, type == GROUP_CUBE ? SPEC_EXPR_CUBE : SPEC_EXPR_ROLLUP,
                                each_in_a_row(arena, keys)));
        return OK;
    default: return raise_invalid_plan(translator, "a grouping is of an unknown type");
    }
}

Status translate_aggregate(Translator *translator, Proto *aggregate, Spec **out) {
    Arena *arena = translator->arena;
    bool is_pivot = get_Aggregate_group_type(aggregate) == GROUP_PIVOT;
    TRY(translate_above(translator, is_pivot ? SPEC_PIVOT : SPEC_AGGREGATE,
                        get_Aggregate_input(aggregate), out));
    Spec *spec = *out;
    SpecExprList keys = {0}, values = {0};
    TRY(translate_expressions(translator, get_Aggregate_grouping_expressions(aggregate), &keys));
    TRY(translate_expressions(translator, get_Aggregate_aggregate_expressions(aggregate), &values));
    if (is_pivot) {
        Proto *pivot = get_Aggregate_pivot(aggregate);
        spec->pivot = (SpecPivot){.has_keys = true, .keys = keys, .aggregates = values};
        TRY(translate_expression(translator, get_Pivot_col(pivot), &spec->pivot.column));
        return translate_each(translator, translate_literal, get_Pivot_values(pivot),
                              &spec->pivot.values);
    }
    TRY(add_keys(translator, aggregate, keys, &spec->exprs));
    spec->aggregate.key_count = spec->exprs.count;
    list_extend(arena, &spec->exprs, keys);
    list_extend(arena, &spec->exprs, values);
    return OK;
}

Status translate_unpivot(Translator *translator, Proto *message, Spec **out) {
    Arena *arena = translator->arena;
    TRY(translate_above(translator, SPEC_UNPIVOT, get_Unpivot_input(message), out));
    SpecUnpivot *unpivot = &(*out)->unpivot;
    *unpivot = (SpecUnpivot){
        .has_ids = true,
        .has_values = proto_has(message, Unpivot_values),
        .name_column = get_Unpivot_variable_column_name(message),
        .value_columns = LIST_OF(arena, NameList, get_Unpivot_value_column_name(message)),
    };
    SpecExprList values = {0};
    TRY(translate_expressions(translator, get_UnpivotValues_values(get_Unpivot_values(message)),
                              &values));
    unpivot->values = each_in_a_row(arena, values);
    return translate_expressions(translator, get_Unpivot_ids(message), &unpivot->ids);
}

Status translate_transpose(Translator *translator, Proto *transpose, Spec **out) {
    TRY(translate_above(translator, SPEC_TRANSPOSE, get_Transpose_input(transpose), out));
    return translate_expressions(translator, get_Transpose_index_columns(transpose),
                                 &(*out)->exprs);
}
