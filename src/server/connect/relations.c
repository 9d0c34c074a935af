#include "server/connect/translate.h"

#include "base/hash.h"

Status translate_above(Translator *translator, SpecKind kind, Proto *input, Spec **out) {
    Spec *below;
    TRY(translate_relation(translator, input, &below));
    *out = spec_unary(translator->arena, kind, below, (SpecExprList){0});
    return OK;
}

static Status above_both(Translator *translator, SpecKind kind, Proto *left, Proto *right,
                         Spec **out) {
    Spec *inputs[2];
    TRY(translate_relation(translator, left, &inputs[0]));
    TRY(translate_relation(translator, right, &inputs[1]));
    *out = spec_binary(translator->arena, kind, inputs[0], inputs[1]);
    return OK;
}

static Status add_expressions(Translator *translator, ProtoList expressions, SpecExprList *list) {
    return translate_each(translator, translate_expression, expressions, list);
}

// ---- Columns

static Status translate_project(Translator *translator, Proto *project, Spec **out) {
    if (proto_has(project, Project_input))
        TRY(translate_above(translator, SPEC_PROJECT, get_Project_input(project), out));
    else
        *out = spec_unary(translator->arena, SPEC_PROJECT,
                          spec_leaf(translator->arena, SPEC_ONE_ROW), (SpecExprList){0});
    return add_expressions(translator, get_Project_expressions(project), &(*out)->exprs);
}

static Status translate_with_columns(Translator *translator, Proto *with, Spec **out) {
    TRY(translate_above(translator, SPEC_WITH_COLUMNS, get_WithColumns_input(with), out));
    TRY(translate_each(translator, translate_alias, get_WithColumns_aliases(with), &(*out)->exprs));
    FOR_EACH (alias, (*out)->exprs)
        if ((*alias)->alias.names.count != 1)
            return raise_invalid_plan(translator, "a new column has more than one name");
    return OK;
}

static Status translate_rename(Translator *translator, Proto *rename, Spec **out) {
    TRY(translate_above(translator, SPEC_RENAME, get_WithColumnsRenamed_input(rename), out));
    ProtoList pairs = get_WithColumnsRenamed_renames(rename);
    // What Spark 3 sends has the same fields.
    list_extend(translator->arena, &pairs, get_WithColumnsRenamed_rename_columns_map(rename));
    FOR_EACH (pair, pairs) {
        list_push(translator->arena, &(*out)->rename.from, get_Rename_col_name(*pair));
        list_push(translator->arena, &(*out)->rename.to, get_Rename_new_col_name(*pair));
    }
    return OK;
}

static Status translate_drop(Translator *translator, Proto *drop, Spec **out) {
    TRY(translate_above(translator, SPEC_DROP, get_Drop_input(drop), out));
    (*out)->names = get_Drop_column_names(drop);
    return add_expressions(translator, get_Drop_columns(drop), &(*out)->exprs);
}

static Status translate_to_df(Translator *translator, Proto *to_df, Spec **out) {
    TRY(translate_above(translator, SPEC_TO_DF, get_ToDF_input(to_df), out));
    (*out)->names = get_ToDF_column_names(to_df);
    return OK;
}

static Status translate_to_schema(Translator *translator, Proto *to_schema, Spec **out) {
    TRY(translate_above(translator, SPEC_TO_SCHEMA, get_ToSchema_input(to_schema), out));
    TRY(translate_type(translator, get_ToSchema_schema(to_schema), &(*out)->schema.type));
    return (*out)->schema.type->kind == TYPE_STRUCT
               ? OK
               : raise_invalid_plan(translator, "a schema is not a struct");
}

static Status translate_subquery_alias(Translator *translator, Proto *alias, Spec **out) {
    TRY(translate_above(translator, SPEC_ALIAS, get_SubqueryAlias_input(alias), out));
    (*out)->named = (SpecNamed){get_SubqueryAlias_alias(alias), get_SubqueryAlias_qualifier(alias)};
    return OK;
}

// ---- Rows

static Status translate_filter(Translator *translator, Proto *filter, Spec **out) {
    TRY(translate_above(translator, SPEC_FILTER, get_Filter_input(filter), out));
    return translate_onto(translator, get_Filter_condition(filter), &(*out)->exprs);
}

static Status translate_sort(Translator *translator, Proto *sort, Spec **out) {
    TRY(translate_above(translator, SPEC_SORT, get_Sort_input(sort), out));
    (*out)->sort.within_partitions = !get_Sort_is_global(sort);
    TRY(translate_each(translator, translate_sort_order, get_Sort_order(sort), &(*out)->exprs));
    return (*out)->exprs.count > 0 ? OK : raise_invalid_plan(translator, "a sort has no keys");
}

static Status counted(Translator *translator, SpecKind kind, Proto *input, int32_t count,
                      Spec **out) {
    TRY(translate_above(translator, kind, input, out));
    list_push(translator->arena, &(*out)->exprs, spec_int(translator->arena, count));
    return OK;
}

static Status translate_limit(Translator *translator, Proto *limit, Spec **out) {
    return counted(translator, SPEC_LIMIT, get_Limit_input(limit), get_Limit_limit(limit), out);
}

static Status translate_offset(Translator *translator, Proto *offset, Spec **out) {
    return counted(translator, SPEC_OFFSET, get_Offset_input(offset), get_Offset_offset(offset),
                   out);
}

static Status translate_tail(Translator *translator, Proto *tail, Spec **out) {
    return counted(translator, SPEC_TAIL, get_Tail_input(tail), get_Tail_limit(tail), out);
}

static Status translate_deduplicate(Translator *translator, Proto *deduplicate, Spec **out) {
    SpecKind kind =
        get_Deduplicate_within_watermark(deduplicate) ? SPEC_DEDUPLICATE_RECENT : SPEC_DEDUPLICATE;
    TRY(translate_above(translator, kind, get_Deduplicate_input(deduplicate), out));
    (*out)->names = get_Deduplicate_column_names(deduplicate);
    if (get_Deduplicate_all_columns_as_keys(deduplicate) == ((*out)->names.count > 0))
        return raise_invalid_plan(translator, "duplicates go by either some columns or all");
    return OK;
}

static Status translate_sample(Translator *translator, Proto *sample, Spec **out) {
    TRY(translate_above(translator, SPEC_SAMPLE, get_Sample_input(sample), out));
    SampleInfo draw = {get_Sample_lower_bound(sample), get_Sample_upper_bound(sample),
                       get_Sample_with_replacement(sample), get_Sample_seed(sample)};
    (*out)->sample =
        (SpecSample){draw, proto_has(sample, Sample_seed), get_Sample_deterministic_order(sample)};
    return OK;
}

static Status translate_repartition(Translator *translator, Proto *repartition, Spec **out) {
    TRY(translate_above(translator, SPEC_REPARTITION, get_Repartition_input(repartition), out));
    (*out)->repartition = (SpecRepartition){true, get_Repartition_num_partitions(repartition),
                                            !get_Repartition_shuffle(repartition)};
    return OK;
}

static Status translate_repartition_by(Translator *translator, Proto *by, Spec **out) {
    TRY(translate_above(translator, SPEC_REPARTITION, get_RepartitionByExpression_input(by), out));
    (*out)->repartition = (SpecRepartition){proto_has(by, RepartitionByExpression_num_partitions),
                                            get_RepartitionByExpression_num_partitions(by)};
    ProtoList keys = get_RepartitionByExpression_partition_exprs(by);
    Proto *direct =
        keys.count == 1 ? get_Expression_direct_shuffle_partition_id(keys.items[0]) : NULL;
    (*out)->repartition.by_id = direct != NULL;
    return direct ? translate_onto(translator, get_DirectPartition_child(direct), &(*out)->exprs)
                  : add_expressions(translator, keys, &(*out)->exprs);
}

static Status translate_observe(Translator *translator, Proto *observe, Spec **out) {
    TRY(translate_above(translator, SPEC_OBSERVE, get_CollectMetrics_input(observe), out));
    (*out)->text = get_CollectMetrics_name(observe);
    return add_expressions(translator, get_CollectMetrics_metrics(observe), &(*out)->exprs);
}

static Status translate_watermark(Translator *translator, Proto *watermark, Spec **out) {
    TRY(translate_above(translator, SPEC_WATERMARK, get_WithWatermark_input(watermark), out));
    SpecExpr *time = spec_column(translator->arena, get_WithWatermark_event_time(watermark));
    (*out)->text = get_WithWatermark_delay_threshold(watermark);
    list_push(translator->arena, &(*out)->exprs, time);
    return OK;
}

static Status translate_hint(Translator *translator, Proto *hint, Spec **out) {
    TRY(translate_above(translator, SPEC_HINT, get_Hint_input(hint), out));
    (*out)->text = get_Hint_name(hint);
    return add_expressions(translator, get_Hint_parameters(hint), &(*out)->exprs);
}

// ---- Several inputs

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

static Status translate_join(Translator *translator, Proto *join, Spec **out) {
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

static Status translate_lateral_join(Translator *translator, Proto *join, Spec **out) {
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

static Status translate_as_of_join(Translator *translator, Proto *join, Spec **out) {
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

static Status translate_set_operation(Translator *translator, Proto *operation, Spec **out) {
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

static Status translate_with_relations(Translator *translator, Proto *with, Spec **out) {
    TRY(translate_above(translator, SPEC_WITH_RELATIONS, get_WithRelations_root(with), out));
    ProtoList references = get_WithRelations_references(with);
    FOR_EACH (reference, references) {
        Spec *input;
        TRY(translate_relation(translator, *reference, &input));
        list_push(translator->arena, &(*out)->inputs, input);
    }
    return OK;
}

// ---- Grouping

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
        TRY(add_expressions(translator, get_GroupingSets_grouping_set(*set), &members));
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

static Status translate_aggregate(Translator *translator, Proto *aggregate, Spec **out) {
    Arena *arena = translator->arena;
    bool is_pivot = get_Aggregate_group_type(aggregate) == GROUP_PIVOT;
    TRY(translate_above(translator, is_pivot ? SPEC_PIVOT : SPEC_AGGREGATE,
                        get_Aggregate_input(aggregate), out));
    Spec *spec = *out;
    SpecExprList keys = {0}, values = {0};
    TRY(add_expressions(translator, get_Aggregate_grouping_expressions(aggregate), &keys));
    TRY(add_expressions(translator, get_Aggregate_aggregate_expressions(aggregate), &values));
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

static Status translate_unpivot(Translator *translator, Proto *message, Spec **out) {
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
    TRY(add_expressions(translator, get_UnpivotValues_values(get_Unpivot_values(message)),
                        &values));
    unpivot->values = each_in_a_row(arena, values);
    return add_expressions(translator, get_Unpivot_ids(message), &unpivot->ids);
}

static Status translate_transpose(Translator *translator, Proto *transpose, Spec **out) {
    TRY(translate_above(translator, SPEC_TRANSPOSE, get_Transpose_input(transpose), out));
    return add_expressions(translator, get_Transpose_index_columns(transpose), &(*out)->exprs);
}

// ---- Choosing

static const struct {
    Proto *(*get)(Proto *relation);
    Status (*translate)(Translator *translator, Proto *message, Spec **out);
} translations[] = {
    {get_Relation_sql, translate_sql},
    {get_Relation_read, translate_read},
    {get_Relation_local_relation, translate_local},
    {get_Relation_cached_local_relation, translate_cached},
    {get_Relation_chunked_cached_local_relation, translate_chunked},
    {get_Relation_range, translate_range},
    {get_Relation_unresolved_table_valued_function, translate_table_function},
    {get_Relation_project, translate_project},
    {get_Relation_with_columns, translate_with_columns},
    {get_Relation_with_columns_renamed, translate_rename},
    {get_Relation_drop, translate_drop},
    {get_Relation_to_df, translate_to_df},
    {get_Relation_to_schema, translate_to_schema},
    {get_Relation_subquery_alias, translate_subquery_alias},
    {get_Relation_filter, translate_filter},
    {get_Relation_sort, translate_sort},
    {get_Relation_limit, translate_limit},
    {get_Relation_offset, translate_offset},
    {get_Relation_tail, translate_tail},
    {get_Relation_deduplicate, translate_deduplicate},
    {get_Relation_sample, translate_sample},
    {get_Relation_repartition, translate_repartition},
    {get_Relation_repartition_by_expression, translate_repartition_by},
    {get_Relation_hint, translate_hint},
    {get_Relation_join, translate_join},
    {get_Relation_lateral_join, translate_lateral_join},
    {get_Relation_set_op, translate_set_operation},
    {get_Relation_with_relations, translate_with_relations},
    {get_Relation_aggregate, translate_aggregate},
    {get_Relation_unpivot, translate_unpivot},
    {get_Relation_transpose, translate_transpose},
    {get_Relation_map_partitions, translate_map_partitions},
    {get_Relation_group_map, translate_group_map},
    {get_Relation_apply_in_pandas_with_state, translate_group_state},
    {get_Relation_co_group_map, translate_cogroup_map},
    {get_Relation_common_inline_user_defined_table_function, translate_python_table},
    {get_Relation_fill_na, translate_fill},
    {get_Relation_drop_na, translate_drop_nulls},
    {get_Relation_replace, translate_replace},
    {get_Relation_summary, translate_summary},
    {get_Relation_describe, translate_describe},
    {get_Relation_crosstab, translate_crosstab},
    {get_Relation_cov, translate_covariance},
    {get_Relation_corr, translate_correlation},
    {get_Relation_approx_quantile, translate_quantiles},
    {get_Relation_sample_by, translate_sample_by},
    {get_Relation_freq_items, translate_frequent_items},
    {get_Relation_as_of_join, translate_as_of_join},
    {get_Relation_collect_metrics, translate_observe},
    {get_Relation_with_watermark, translate_watermark},
    {get_Relation_cached_remote_relation, translate_checkpoint},
    {get_Relation_parse, translate_parse},
    {get_Relation_extension, translate_relation_extension},
};

Status translate_relation(Translator *translator, Proto *relation, Spec **out) {
    TRY(check_limits(translator->ctx));
    if (!relation)
        return raise_invalid_plan(translator, "a relation is missing");
    PlanId plan_id = plan_id_in(get_Relation_common(relation), RelationCommon_plan_id);
    for (size_t i = 0; i < COUNT_OF(translations); i++) {
        Proto *message = translations[i].get(relation);
        if (message) {
            TRY(translations[i].translate(translator, message, out));
            (*out)->plan_id = plan_id;
            // Plan ids are part of the spelling, and each client has its own.
            (*out)->digest = hash_mix(proto_digest(message),
                                      hash_bytes(str_of(translator->client->server_side_id)));
            return OK;
        }
    }
    if (proto_has(relation, Relation_catalog))
        return translate_catalog(translator, get_Relation_catalog(relation), plan_id, out);
    return proto_refuse(translator->ctx, relation);
}
