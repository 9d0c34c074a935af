// DELETE, UPDATE and MERGE, as far as a PLAN_MERGE.
#include "spec/merge.h"
#include "analyzer/lake_rows.h"
#include "analyzer/relations.h"
#include "eval/conditions.h"
#include "sources/files/details.h"

typedef struct {
    const Analyzer *analyzer;
    Ctx *ctx;
    const LakeTable *table;
    Resolved *target, *source; // the source may be NULL
    bool evolves;
    const Type *schema;
} Merge;

// ---- The target

// A view will do if it is the whole table and nothing else.
static Status find_table(Merge *merge) {
    Plan *scan = merge->target->plan;
    AttributeList attributes = merge->target->attributes;
    while (scan->kind == PLAN_PROJECT || scan->kind == PLAN_TAG)
        scan = plan_input(scan);
    const LakeTable *table = merge->table =
        scan->kind == PLAN_SCAN ? source_lake(scan->scan.source) : NULL;
    bool is_whole = table && !table->is_view && !table->is_narrowed &&
                    attributes.count == table->schema->fields.count;
    for (size_t i = 0; is_whole && i < attributes.count; i++)
        is_whole = attributes.items[i]->column.id == scan->scan.columns.items[i].id &&
                   strcmp(attributes.items[i]->column.name, scan->scan.columns.items[i].name) == 0;
    if (!is_whole || options_get(table->options, OPTION_VERSION) ||
        options_get(table->options, OPTION_TIMESTAMP))
        return raise_as(merge->ctx, EXCEPTION_ANALYSIS, E_UNSUPPORTED_FEATURE__TABLE_OPERATION,
                        "DELETE, UPDATE and MERGE need a Delta or Iceberg table, as it is now.");
    merge->target->plan = scan;
    merge->schema = table->schema;
    return OK;
}

static Plan *with_places_last(Ctx *ctx, Plan *scan) {
    ColumnList places =
                   LIST_OF(ctx->arena, ColumnList, scan_add_detail(ctx, scan, DETAIL_FILE_NUMBER)),
               output = {0};
    list_push(ctx->arena, &places, scan_add_detail(ctx, scan, DETAIL_ROW_INDEX));
    FOR_EACH (column, scan->output)
        if (!columns_have(places, column->id))
            list_push(ctx->arena, &output, *column);
    list_extend(ctx->arena, &output, places);
    return plan_keep_columns(ctx, scan, output);
}

// The names from the column down, without the table's.
static Status assigned_path(const Merge *merge, const SpecExpr *spec, NameList *out) {
    Ctx *ctx = merge->ctx;
    Match match;
    TRY(spec_unwrap_text(ctx, spec, &spec));
    if (spec->kind != SPEC_EXPR_COLUMN)
        return raise_at(ctx, spec->origin,
                        E_DATATYPE_MISMATCH__INVALID_ROW_LEVEL_OPERATION_ASSIGNMENTS,
                        "Only a column or a field can be assigned to.");
    TRY(resolve_name(merge->analyzer, spec->reference.name, out));
    TRY(match_attribute(ctx, merge->target->attributes, *out, &match));
    size_t skipped = match.attribute
                         ? match.parts_used - 1
                         : out->count > 1 && qualifier_ends_with(
                                                 ctx, merge->target->attributes.items[0]->qualifier,
                                                 (NameList){out->items, 1, 1});
    *out = (NameList){out->items + skipped, out->count - skipped};
    return OK;
}

// ---- Schema evolution

// The struct with only the field at that path; NULL if it has none.
static const Type *only_path(Ctx *ctx, const Type *type, NameList path) {
    if (path.count == 0)
        return type;
    const Field *found =
        type->kind == TYPE_STRUCT ? field_named(ctx, type->fields, path.items[0]) : NULL;
    const Type *inner =
        found ? only_path(ctx, found->type, (NameList){path.items + 1, path.count - 1}) : NULL;
    return inner ? type_struct(ctx->arena, LIST_OF(ctx->arena, FieldList,
                                                   {found->name, inner, true, found->metadata}))
                 : NULL;
}

static Status evolve(Merge *merge, const SpecMergeClause *clause) {
    Ctx *ctx = merge->ctx;
    const Type *source = plan_schema(ctx, &(Plan){.output = resolved_columns(ctx, merge->source)});
    if (clause->is_star)
        return schema_merged(ctx, merge->schema, source, true, &merge->schema);
    FOR_EACH (assignment, clause->assignments) {
        NameList path;
        TRY(assigned_path(merge, assignment->column, &path));
        const Type *part = only_path(ctx, source, path);
        if (part)
            TRY(schema_merged(ctx, merge->schema, part, true, &merge->schema));
    }
    return OK;
}

// ---- New rows

typedef struct {
    NameList path; // what is left of it
    Expr *value;   // NULL for DEFAULT
    bool is_star;
} Assignment;

typedef LIST(Assignment) AssignmentList;

static AssignmentList assignments_into(Ctx *ctx, AssignmentList all, const Field *field) {
    AssignmentList inner = {0};
    FOR_EACH (one, all)
        if (names_match(ctx, one->path.items[0], field->name))
            list_push(
                ctx->arena, &inner,
                (Assignment){{one->path.items + 1, one->path.count - 1}, one->value, one->is_star});
    return inner;
}

// At any depth of structs.
static bool lacks_fields(const Ctx *ctx, const Type *type, const Type *whole) {
    if (type->kind != TYPE_STRUCT || whole->kind != TYPE_STRUCT)
        return false;
    FOR_EACH (field, whole->fields) {
        ptrdiff_t index = field_position(ctx, type, field->name);
        if (index < 0 || lacks_fields(ctx, type_child(type, (size_t)index), field->type))
            return true;
    }
    return false;
}

static Status assign_field(const Merge *merge, const Field *field, AssignmentList assignments,
                           Expr **value);

// UPDATE SET * leaves the fields of a struct that the source lacks as they were. A struct that was
// NULL stays so if the source's is too.
static Status spread_star(const Merge *merge, const Field *field, Expr *source, Expr **value) {
    Ctx *ctx = merge->ctx;
    Expr *was_null, *is_null;
    AssignmentList assignments = {0};
    TRY(build_test(ctx, ROLE_IS_NULL, expr_copy(ctx, *value), NULL, &was_null));
    TRY(build_test(ctx, ROLE_IS_NULL, expr_copy(ctx, source), NULL, &is_null));
    NamedList parts = extract_all_fields(ctx, source);
    FOR_EACH (part, parts)
        list_push(ctx->arena, &assignments,
                  (Assignment){LIST_OF(ctx->arena, NameList, part->name), part->value, true});
    TRY(assign_field(merge, field, assignments, value));
    Expr *both = expr_and(ctx, LIST_OF(ctx->arena, ExprList, was_null, is_null));
    *value =
        expr_case(ctx, LIST_OF(ctx->arena, ExprList, both, expr_null(ctx, (*value)->type), *value));
    return OK;
}

static Status assign_whole(const Merge *merge, const Field *field, Assignment assignment,
                           Expr **value) {
    Ctx *ctx = merge->ctx;
    if (!assignment.value)
        return default_value(ctx, field, value);
    if (assignment.is_star && lacks_fields(ctx, assignment.value->type, field->type))
        return spread_star(merge, field, assignment.value, value);
    return (merge->evolves ? assign_filling : assign_by_name)(ctx, merge->table, assignment.value,
                                                              field, value);
}

// `value` holds the old one, in the field's type.
static Status assign_field(const Merge *merge, const Field *field, AssignmentList assignments,
                           Expr **value) {
    Ctx *ctx = merge->ctx;
    if (assignments.count == 0)
        return OK;
    FOR_EACH (one, assignments) {
        if (one->path.count == 0 && assignments.count > 1)
            return raise_error(ctx, E_DELTA_CONFLICT_SET_COLUMN, "`%s` is assigned to twice.",
                               field->name);
        if (one->path.count == 0)
            return assign_whole(merge, field, *one, value);
        if (field->type->kind != TYPE_STRUCT ||
            field_position(ctx, field->type, one->path.items[0]) < 0)
            return raise_error(ctx, E_FIELD_NOT_FOUND, "`%s` is not a struct with the field `%s`.",
                               field->name, one->path.items[0]);
    }
    NamedList parts = extract_all_fields(ctx, *value);
    for (size_t i = 0; i < parts.count; i++) {
        const Field *inner = &field->type->fields.items[i];
        TRY(assign_field(merge, inner, assignments_into(ctx, assignments, inner),
                         &parts.items[i].value));
    }
    TRY(build_struct(ctx, parts, value));
    return assign_by_name(ctx, merge->table, *value, field, value);
}

static Status add_assignment(const Scope *scope, NameList path, const SpecExpr *spec,
                             AssignmentList *out) {
    Assignment assignment = {path};
    NameList name = spec->kind == SPEC_EXPR_COLUMN ? spec->reference.name.parts : (NameList){0};
    Match column = {0};
    if (name.count == 1)
        TRY(match_attribute(scope->ctx, scope->input->attributes, name, &column));
    if (name.count != 1 || column.attribute || !name_equal_ignoring_case(name.items[0], "default"))
        TRY(resolve_expr(scope, spec, &assignment.value));
    list_push(scope->ctx->arena, out, assignment);
    return OK;
}

static Status expand_star_clause(const Merge *merge, AssignmentList *out) {
    Ctx *ctx = merge->ctx;
    FOR_EACH (field, merge->schema->fields) {
        NameList name = LIST_OF(ctx->arena, NameList, field->name);
        Match match;
        TRY(match_attribute(ctx, merge->source->attributes, name, &match));
        if (match.attribute)
            list_push(ctx->arena, out,
                      (Assignment){name, expr_column(ctx, match.attribute->column), true});
        else if (!merge->evolves &&
                 !lake_generation(merge->table, (size_t)(field - merge->schema->fields.items)))
            return raise_error(
                ctx, E_DELTA_MERGE_UNRESOLVED_EXPRESSION,
                "Cannot resolve %s in a clause with *: the source has no such column.",
                field->name);
    }
    return OK;
}

static Status list_assignments(const Merge *merge, const Scope *scope,
                               const SpecMergeClause *clause, AssignmentList *out) {
    Ctx *ctx = merge->ctx;
    FieldList fields = merge->schema->fields;
    if (clause->is_star)
        return expand_star_clause(merge, out);
    if (clause->values.count > 0 && clause->values.count != fields.count)
        return raise_error(ctx, E_ASSIGNMENT_ARITY_MISMATCH,
                           "The table has %zu columns, and INSERT %zu values.", fields.count,
                           clause->values.count);
    for (size_t i = 0; i < clause->values.count; i++)
        TRY(add_assignment(scope, LIST_OF(ctx->arena, NameList, fields.items[i].name),
                           clause->values.items[i], out));
    FOR_EACH (assignment, clause->assignments) {
        NameList path;
        TRY(assigned_path(merge, assignment->column, &path));
        if (!field_named(ctx, fields, path.items[0]))
            return raise_unresolved_column(ctx, path, merge->target->attributes);
        TRY(add_assignment(scope, path, assignment->value, out));
    }
    return OK;
}

static Status add_new_row(const Merge *merge, const Scope *scope, const SpecMergeClause *clause,
                          ExprList *out) {
    Ctx *ctx = merge->ctx;
    FieldList fields = merge->schema->fields;
    AttributeList old = merge->target->attributes;
    AssignmentList assignments = {0};
    TRY(list_assignments(merge, scope, clause, &assignments));
    ExprList values = {NEW_ARRAY(ctx->arena, Expr *, fields.count), fields.count, fields.count};
    for (size_t i = 0; i < fields.count; i++) {
        const Field *field = &fields.items[i];
        AssignmentList own = assignments_into(ctx, assignments, field);
        bool has_old = clause->action == MERGE_UPDATE && i < old.count;
        if (own.count == 0 && (!has_old || lake_generation(merge->table, i)))
            continue;
        Expr **value = &values.items[i];
        *value = has_old ? expr_column(ctx, old.items[i]->column)
                         : expr_null(ctx, type_as_nullable(ctx->arena, field->type));
        if (has_old && !type_same((*value)->type, field->type))
            TRY(assign_filling(ctx, merge->table, *value, field, value));
        FOR_EACH (one, own)
            one->is_star &= has_old && merge->evolves;
        TRY(assign_field(merge, field, own, value));
    }
    TRY(complete_row(ctx, merge->table, merge->schema, values.items));
    list_extend(ctx->arena, out, values);
    return OK;
}

// ---- Clauses

static Status add_condition(const Scope *scope, const SpecExpr *spec, ExprList *out) {
    Ctx *ctx = scope->ctx;
    Expr *condition = expr_boolean(ctx, true);
    if (spec)
        TRY(resolve_expr(scope, spec, &condition));
    if (condition->type->kind != TYPE_BOOLEAN && condition->type->kind != TYPE_VOID)
        return raise_error(ctx, E_DATATYPE_MISMATCH__FILTER_NOT_BOOLEAN,
                           "The condition \"%s\" must be a BOOLEAN.", condition->label);
    TRY(build_cast(ctx, condition, &type_boolean, MODE_ANSI, &condition));
    list_push(ctx->arena, out, condition);
    return OK;
}

static Status check_clauses(Ctx *ctx, const SpecMerge *spec) {
    static const Condition not_last[] = {E_NON_LAST_MATCHED_CLAUSE_OMIT_CONDITION,
                                         E_NON_LAST_NOT_MATCHED_BY_TARGET_CLAUSE_OMIT_CONDITION,
                                         E_NON_LAST_NOT_MATCHED_BY_SOURCE_CLAUSE_OMIT_CONDITION};
    bool is_closed[COUNT_OF(not_last)] = {0};
    FOR_EACH (clause, spec->clauses) {
        if (is_closed[clause->when])
            return raise_error(ctx, not_last[clause->when],
                               "Only the last WHEN clause of its kind may have no condition.");
        is_closed[clause->when] = !clause->condition;
    }
    return spec->clauses.count > 0
               ? OK
               : raise_error(ctx, E_MERGE_WITHOUT_WHEN, "MERGE needs a WHEN clause.");
}

static Status add_clauses(const Merge *merge, const Spec *spec, MergeInfo *info, ExprList *exprs) {
    Ctx *ctx = merge->ctx;
    const Resolved *both =
        merge->source ? join_sides(ctx, JOIN_INNER, merge->target, merge->source) : merge->target;
    const Resolved *in_view[] = {both, merge->source, merge->target}; // for each MergeCase
    Scope scope = scope_of(merge->analyzer, CLAUSE_WHERE, both);
    TRY(add_condition(&scope, spec->exprs.count > 0 ? spec->exprs.items[0] : NULL, exprs));
    if (merge->source && !expr_is_deterministic(exprs->items[0]))
        return raise_error(ctx, E_UNSUPPORTED_MERGE_CONDITION__NON_DETERMINISTIC,
                           "The condition after ON must be deterministic.");
    FOR_EACH (clause, spec->merge->clauses) {
        list_push(ctx->arena, &info->clauses, (MergeClause){clause->when, clause->action});
        scope = scope_of(merge->analyzer, CLAUSE_WHERE, in_view[clause->when]);
        TRY(add_condition(&scope, clause->condition, exprs));
        scope.clause = CLAUSE_SELECT;
        if (clause->action != MERGE_DELETE)
            TRY(add_new_row(merge, &scope, clause, exprs));
    }
    return OK;
}

Status analyze_merge(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    Ctx *ctx = analyzer->ctx;
    Merge merge = {analyzer, ctx};
    TRY(check_clauses(ctx, spec->merge));
    TRY(analyze(analyzer, spec_input(spec), &merge.target));
    TRY(find_table(&merge));
    if (spec->inputs.count > 1) {
        TRY(analyze(analyzer, spec->inputs.items[1], &merge.source));
        merge.evolves = spec->merge->evolves_schema ||
                        merge.table->format->grows_unasked(ctx, merge.table, true);
    }
    FOR_EACH (clause, spec->merge->clauses)
        if (merge.evolves)
            TRY(evolve(&merge, clause));
    MergeInfo *info = NEW(ctx->arena, MergeInfo, .schema = merge.schema);
    Plan *plan = NEW(ctx->arena, Plan, .kind = PLAN_MERGE, .merge = info);
    TRY(add_clauses(&merge, spec, info, &plan->exprs));
    list_push(ctx->arena, &plan->inputs, with_places_last(ctx, merge.target->plan));
    if (merge.source)
        list_push(ctx->arena, &plan->inputs, merge.source->plan);
    plan->output =
        LIST_OF(ctx->arena, ColumnList, column_new("_action", &type_tinyint, true),
                column_new("_file", &type_int, true), column_new("_row", &type_bigint, true));
    list_extend(ctx->arena, &plan->output, columns_of_schema(ctx, merge.schema));
    *out = resolved_new(ctx, plan);
    return OK;
}
