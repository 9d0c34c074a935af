// DataFrame.mergeInto.
#include "server/connect/plans/merges.h"

#include "spec/command.h"

Status translate_clause(Translator *translator, Proto *condition, ProtoList assignments,
                        SpecMergeClause clause, Spec *merge) {
    if ((clause.action == MERGE_INSERT) != (clause.when == WHEN_NOT_MATCHED) ||
        (clause.is_star && clause.when == WHEN_NOT_MATCHED_BY_SOURCE))
        return raise_invalid_plan(translator,
                                  "a merge has an action that does not suit its clause");
    if (condition)
        TRY(translate_expression(translator, condition, &clause.condition));
    FOR_EACH (message, assignments) {
        SpecAssignment assignment;
        TRY(translate_expression(translator, get_Assignment_key(*message), &assignment.column));
        TRY(translate_expression(translator, get_Assignment_value(*message), &assignment.value));
        list_push(translator->arena, &clause.assignments, assignment);
    }
    list_push(translator->arena, &merge->merge->clauses, clause);
    return OK;
}

static Status translate_actions(Translator *translator, MergeCase when, ProtoList expressions,
                                Spec *merge) {
    static const SpecMergeClause kinds[] = {{.action = MERGE_DELETE},
                                            {.action = MERGE_INSERT},
                                            {.action = MERGE_INSERT, .is_star = true},
                                            {.action = MERGE_UPDATE},
                                            {.action = MERGE_UPDATE, .is_star = true}};
    FOR_EACH (expression, expressions) {
        Proto *action = get_Expression_merge_action(*expression);
        uint32_t kind = (uint32_t)get_MergeAction_action_type(action) - 1;
        if (kind >= COUNT_OF(kinds))
            return raise_invalid_plan(translator, "a merge has an unknown action");
        SpecMergeClause clause = kinds[kind];
        clause.when = when;
        TRY(translate_clause(translator, get_MergeAction_condition(action),
                             get_MergeAction_assignments(action), clause, merge));
    }
    return OK;
}

Status translate_merge_into(Translator *translator, Proto *message, Spec **out) {
    SpecName name = {.text = get_MergeInto_target_table_name(message)};
    Spec *target = spec_table(translator->arena, name), *source;
    SpecExpr *condition;
    TRY(translate_relation(translator, get_MergeInto_source_table_plan(message), &source));
    TRY(translate_expression(translator, get_MergeInto_merge_condition(message), &condition));
    Spec *merge = spec_merge(translator->arena, target, source, condition);
    merge->merge->evolves_schema = get_MergeInto_with_schema_evolution(message);
    *out = spec_command(translator->arena, COMMAND_CHANGE_ROWS, merge);
    TRY(translate_actions(translator, WHEN_MATCHED, get_MergeInto_match_actions(message), merge));
    TRY(translate_actions(translator, WHEN_NOT_MATCHED, get_MergeInto_not_matched_actions(message),
                          merge));
    TRY(translate_actions(translator, WHEN_NOT_MATCHED_BY_SOURCE,
                          get_MergeInto_not_matched_by_source_actions(message), merge));
    return merge->merge->clauses.count > 0
               ? OK
               : raise_error(translator->ctx, E_NO_MERGE_ACTION_SPECIFIED,
                             "mergeInto needs an action.");
}
