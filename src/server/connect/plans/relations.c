// Relations: the choice among them all, and those that change one input's columns or rows.
#include "server/connect/plans/translate.h"

#include "base/hash.h"

Status translate_above(Translator *translator, SpecKind kind, Proto *input, Spec **out) {
    Spec *below;
    TRY(translate_relation(translator, input, &below));
    *out = spec_unary(translator->arena, kind, below, (SpecExprList){0});
    return OK;
}

// ---- Columns

static Status translate_project(Translator *translator, Proto *project, Spec **out) {
    if (proto_has(project, Project_input))
        TRY(translate_above(translator, SPEC_PROJECT, get_Project_input(project), out));
    else
        *out = spec_unary(translator->arena, SPEC_PROJECT,
                          spec_leaf(translator->arena, SPEC_ONE_ROW), (SpecExprList){0});
    return translate_expressions(translator, get_Project_expressions(project), &(*out)->exprs);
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
    return translate_expressions(translator, get_Drop_columns(drop), &(*out)->exprs);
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
                  : translate_expressions(translator, keys, &(*out)->exprs);
}

static Status translate_observe(Translator *translator, Proto *observe, Spec **out) {
    TRY(translate_above(translator, SPEC_OBSERVE, get_CollectMetrics_input(observe), out));
    (*out)->text = get_CollectMetrics_name(observe);
    return translate_expressions(translator, get_CollectMetrics_metrics(observe), &(*out)->exprs);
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
    return translate_expressions(translator, get_Hint_parameters(hint), &(*out)->exprs);
}

// ---- Choosing

static const struct {
    Proto *(*get)(Proto *relation);
    RelationTranslation *translate;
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
