// What a name in an expression refers to. In Spark's order: a lambda's parameter, a column, a
// function that needs no parentheses, an alias in the select list, a column of the enclosing query,
// a SQL function's parameter, a session variable.
#include "analyzer/expressions/file_columns.h"
#include "analyzer/select/select.h"
#include "functions/cast.h"
#include "sql/parser.h"

const char *name_quoted(Ctx *ctx, NameList parts) {
    return parts.count > 0 ? arena_printf(ctx->arena, "`%s`", names_join(ctx->arena, parts, "`.`"))
                           : "";
}

const char *name_dotted(Ctx *ctx, NameList parts) { return names_join(ctx->arena, parts, "."); }

static NameList full_name(Ctx *ctx, const Attribute *attribute) {
    NameList parts = list_clone(ctx->arena, attribute->qualifier);
    if (parts.count == 1 && strcmp(parts.items[0], SPEC_ANONYMOUS_SUBQUERY) == 0)
        parts.count = 0;
    list_push(ctx->arena, &parts, attribute->column.name);
    return parts;
}

Status raise_unresolved_column(Ctx *ctx, NameList parts, AttributeList candidates) {
    const char *name = name_quoted(ctx, parts);
    if (candidates.count == 0)
        return raise_error(ctx, E_UNRESOLVED_COLUMN__WITHOUT_SUGGESTION,
                           "There is no column, variable or parameter named %s.", name);
    NameList known = {0};
    FOR_EACH (candidate, candidates) {
        NameList full = full_name(ctx, *candidate);
        size_t shown = MIN(full.count, parts.count);
        NameList suffix = {full.items + full.count - shown, shown, shown};
        list_push(ctx->arena, &known, name_quoted(ctx, suffix));
    }
    enum { MOST_SUGGESTIONS = 5 };
    NameList suggestions = names_nearest(ctx->arena, name, known, MOST_SUGGESTIONS);
    return raise_error(ctx, E_UNRESOLVED_COLUMN__WITH_SUGGESTION,
                       "There is no column, variable or parameter named %s. Did you mean %s%s?",
                       name, suggestions.count > 1 ? "one of " : "",
                       names_join(ctx->arena, suggestions, ", "));
}

// ---- Matching attributes

bool qualifier_ends_with(const Ctx *ctx, NameList qualifier, NameList suffix) {
    if (suffix.count > qualifier.count)
        return false;
    for (size_t i = 0; i < suffix.count; i++)
        if (!names_match(ctx, qualifier.items[qualifier.count - suffix.count + i], suffix.items[i]))
            return false;
    return true;
}

static Status match_with_qualifier(Ctx *ctx, AttributeList attributes, NameList parts,
                                   size_t qualifier_length, Match *out) {
    const char *name = parts.items[qualifier_length];
    uint64_t hash = attribute_name_hash(name);
    NameList qualifier = {parts.items, qualifier_length, qualifier_length};
    FOR_EACH (slot, attributes) {
        const Attribute *attribute = *slot, *earlier = out->attribute;
        if (attribute->name_hash != hash || !names_match(ctx, attribute->column.name, name) ||
            !qualifier_ends_with(ctx, attribute->qualifier, qualifier))
            continue;
        if (earlier && earlier->column.id != attribute->column.id)
            return raise_error(ctx, E_AMBIGUOUS_REFERENCE, "%s is ambiguous: it could be %s or %s.",
                               name_quoted(ctx, parts), name_quoted(ctx, full_name(ctx, earlier)),
                               name_quoted(ctx, full_name(ctx, attribute)));
        *out = (Match){attribute, qualifier_length + 1};
    }
    return OK;
}

// The longest qualifier that matches wins: catalog, database and table at most.
static Status match_qualified(Ctx *ctx, AttributeList attributes, NameList parts, size_t shortest,
                              Match *out) {
    *out = (Match){0};
    for (size_t used = MIN(parts.count, 4); used > shortest && !out->attribute; used--)
        TRY(match_with_qualifier(ctx, attributes, parts, used - 1, out));
    return OK;
}

Status match_attribute(Ctx *ctx, AttributeList attributes, NameList parts, Match *out) {
    return match_qualified(ctx, attributes, parts, 0, out);
}

static Status match_by_name(Ctx *ctx, const Resolved *resolved, NameList parts, Match *out) {
    TRY(match_attribute(ctx, resolved_candidates(ctx, resolved, parts), parts, out));
    if (!out->attribute)
        TRY(match_attribute(ctx, resolved->implicit, parts, out));
    return out->attribute ? OK : match_qualified(ctx, resolved->hidden, parts, 1, out);
}

// ---- Matching by plan id

static bool has_plan_id(const Resolved *resolved, PlanId plan_id) {
    return resolved->plan_id.present && resolved->plan_id.value == plan_id.value;
}

const Resolved *find_by_plan_id(const Resolved *resolved, PlanId plan_id) {
    for (; resolved && !has_plan_id(resolved, plan_id); resolved = resolved->inputs[0]) {
        const Resolved *found = find_by_plan_id(resolved->inputs[1], plan_id);
        if (found)
            return found;
    }
    return resolved;
}

// The same column as `resolved` gives it, which an outer join may have made nullable.
static const Attribute *attribute_in(const Resolved *resolved, const Attribute *wanted) {
    AttributeList lists[] = {resolved->attributes, resolved->hidden};
    for (size_t i = 0; wanted && i < COUNT_OF(lists); i++)
        FOR_EACH (attribute, lists[i])
            if ((*attribute)->identity == wanted->identity)
                return *attribute;
    return NULL;
}

// `depth` counts the steps from an input of the operator down to the DataFrame that was named.
static Status match_by_plan_id(Ctx *ctx, const Resolved *top, PlanId plan_id, NameList parts,
                               Match *out, size_t *depth) {
    const Resolved *node = top;
    for (; !has_plan_id(node, plan_id) && node->inputs[0] && !node->inputs[1]; ++*depth)
        node = node->inputs[0];
    *out = (Match){0};
    if (has_plan_id(node, plan_id)) {
        TRY(match_by_name(ctx, node, parts, out));
    } else if (node->inputs[1]) {
        // A join whose condition is being resolved has no id yet: it is the operator itself.
        *depth += node->plan_id.present;
        Match right;
        size_t right_depth = *depth;
        TRY(match_by_plan_id(ctx, node->inputs[0], plan_id, parts, out, depth));
        TRY(match_by_plan_id(ctx, node->inputs[1], plan_id, parts, &right, &right_depth));
        if (out->attribute && right.attribute && (*depth == 0) == (right_depth == 0))
            return raise_error(ctx, E_AMBIGUOUS_COLUMN_REFERENCE,
                               "The DataFrame of column %s is on both sides of a join. Give each "
                               "side an alias, and qualify the column with it.",
                               name_quoted(ctx, parts));
        if (right.attribute && (!out->attribute || right_depth == 0)) {
            *out = right;
            *depth = right_depth;
        }
    }
    out->attribute = attribute_in(top, out->attribute);
    return OK;
}

Status match_column(Ctx *ctx, const Resolved *resolved, PlanId plan_id, NameList parts,
                    Match *out) {
    return plan_id.present ? match_by_plan_id(ctx, resolved, plan_id, parts, out, &(size_t){0})
                           : match_by_name(ctx, resolved, parts, out);
}

Status match_dataframe(Ctx *ctx, const Resolved *resolved, PlanId plan_id,
                       const AttributeList **out) {
    const Resolved *node = resolved;
    while (!has_plan_id(node, plan_id) && node->inputs[0] && !node->inputs[1])
        node = node->inputs[0];
    const AttributeList *left = NULL, *right = NULL;
    if (has_plan_id(node, plan_id)) {
        left = &node->attributes;
    } else if (node->inputs[1]) {
        TRY(match_dataframe(ctx, node->inputs[0], plan_id, &left));
        TRY(match_dataframe(ctx, node->inputs[1], plan_id, &right));
    }
    if (left && right)
        return raise_error(ctx, E_AMBIGUOUS_COLUMN_REFERENCE,
                           "The DataFrame of the * is on both sides of a join. Give each side an "
                           "alias, and qualify the * with it.");
    *out = left ? left : right;
    if (!*out)
        return OK;
    AttributeList *found = NEW(ctx->arena, AttributeList);
    FOR_EACH (wanted, **out) {
        const Attribute *attribute = attribute_in(resolved, *wanted);
        if (attribute)
            list_push(ctx->arena, found, attribute);
    }
    *out = found->count == (*out)->count ? found : NULL;
    return OK;
}

// ---- Finding a value. Each of these leaves `out->value` NULL when it has none of that name.

typedef struct {
    NameList parts;
    PlanId plan_id;
    Origin origin;
    bool in_aggregate;
    bool is_outer; // it is written in a subquery of the scope that is searched
} Name;

// Gives `out` the value that the first `used` parts name, or the field that the rest name in it.
static Status select_fields(Ctx *ctx, const Name *name, size_t used, Expr *value, Named *out) {
    value->origin = name->origin;
    for (size_t i = used; i < name->parts.count; i++)
        TRY(extract_by_name(ctx, value, name->parts.items[i], &value));
    *out = (Named){.value = value, .name = name->parts.items[name->parts.count - 1]};
    return OK;
}

static Status read_match(Ctx *ctx, const Name *name, Match match, Named *out) {
    Column column = match.attribute->column;
    column.name = name->parts.items[match.parts_used - 1]; // as it was spelled here
    TRY(select_fields(ctx, name, match.parts_used, expr_column(ctx, column), out));
    if (match.parts_used == name->parts.count)
        out->attribute = strcmp(column.name, match.attribute->column.name) == 0
                             ? match.attribute
                             : attribute_with_column(ctx, match.attribute, column);
    return OK;
}

// A function that uses a parameter twice doubles it, so nested calls can grow without bound.
enum { LARGEST_ARGUMENT = 1 << 17 };

static Status find_parameter(Ctx *ctx, const Parameters *parameters, const Name *name, Named *out) {
    for (; parameters; parameters = parameters->outer) {
        Match match;
        TRY(match_attribute(ctx, parameters->names, name->parts, &match));
        for (size_t i = 0; match.attribute && i < parameters->names.count; i++) {
            if (parameters->names.items[i] != match.attribute)
                continue;
            if (expr_size(parameters->values.items[i]) > LARGEST_ARGUMENT)
                return raise_as(ctx, EXCEPTION_ANALYSIS, E_FAILED_TO_PARSE_TOO_COMPLEX,
                                "An argument expands to more than %d operations. Compute a part of "
                                "it in a subquery.",
                                LARGEST_ARGUMENT);
            Expr *value = expr_copy(ctx, parameters->values.items[i]);
            Name unplaced = {.parts = name->parts, .origin = value->origin};
            return select_fields(ctx, &unplaced, match.parts_used, value, out);
        }
    }
    return OK;
}

// In the places that have a fallback, a name that is ambiguous or lacks a field is passed over.
static bool try_relation(Ctx *ctx, const Resolved *resolved, const Name *name, Match *out) {
    Named unused;
    if (match_column(ctx, resolved, name->plan_id, name->parts, out) != OK ||
        (out->attribute && read_match(ctx, name, *out, &unused) != OK))
        *out = (Match){0};
    return out->attribute != NULL;
}

static bool may_be_in_key(const Scope *scope, const Name *name, const Attribute *attribute) {
    FOR_EACH (start, scope->not_keys)
        if (*start == name->origin.start)
            return false;
    return columns_have(scope->aggregation->key_reads, attribute->column.id);
}

// Above an aggregate, its input's columns may be read by further aggregates and as parts of keys.
static bool try_aggregate_input(const Scope *scope, const Name *name, Match *out) {
    if (try_relation(scope->ctx, scope->aggregation->input, name, out) &&
        !(name->in_aggregate || name->is_outer || may_be_in_key(scope, name, out->attribute)))
        *out = (Match){0};
    return out->attribute != NULL;
}

// As in Spark, df["v"] above an aggregate that does not group by it means any result named v.
static bool try_aggregate_result(const Scope *scope, const Name *name, Match *out) {
    Name plain = *name;
    plain.plan_id = (PlanId){0};
    return name->plan_id.present &&
           try_relation(scope->ctx, scope->aggregation->input, name, &(Match){0}) &&
           try_relation(scope->ctx, scope->input, &plain, out);
}

static Status match_left_out(Ctx *ctx, const Resolved *below, const Name *name, Match *out) {
    TRY(check_limits(ctx));
    for (; below && !try_relation(ctx, below, name, out); below = below->below) {
        if (!below->deduplication)
            continue;
        TRY(match_left_out(ctx, below->below, name, out));
        return out->attribute ? plan_expose_first(ctx, below->deduplication, &out->attribute) : OK;
    }
    return OK;
}

static Status match_in_scope(const Scope *scope, const Name *name, Match *out) {
    Ctx *ctx = scope->ctx;
    *out = (Match){0};
    bool above_aggregate = scope->aggregation && scope->aggregation->plan;
    if (!scope->input || (above_aggregate && scope->clause == CLAUSE_HAVING &&
                          try_aggregate_input(scope, name, out)))
        return OK;
    if (scope->clause != CLAUSE_ORDER_BY)
        TRY(match_column(ctx, scope->input, name->plan_id, name->parts, out));
    else if (!scope->skips_input)
        try_relation(ctx, scope->input, name, out);
    if (out->attribute || (above_aggregate && try_aggregate_input(scope, name, out)))
        return OK;
    if (name->is_outer || (scope->clause != CLAUSE_ORDER_BY && scope->clause != CLAUSE_WHERE))
        return OK;
    if (above_aggregate && try_aggregate_result(scope, name, out))
        return OK;
    return match_left_out(ctx, scope->input->below, name, out);
}

static Status find_column(const Scope *scope, const Name *name, Named *out) {
    Match match;
    TRY(match_in_scope(scope, name, &match));
    if (!match.attribute)
        return OK;
    bool above_aggregate = scope->aggregation && scope->aggregation->plan;
    if (!above_aggregate && scope->input->hidden.count > 0)
        TRY(plan_expose(scope->ctx, scope->input->plan, match.attribute->column.id));
    return read_match(scope->ctx, name, match, out);
}

static Status find_bare_function(const Scope *scope, const Name *name, Named *out) {
    static const char *const functions[][2] = {
        {"current_date", "current_date"}, {"current_timestamp", "current_timestamp"},
        {"current_time", "current_time"}, {"current_user", "current_user"},
        {"user", "current_user"},         {"session_user", "current_user"},
    };
    const char *word = name->parts.items[0];
    if (name->parts.count > 1)
        return OK;
    if (name_equal_ignoring_case(word, "grouping__id")) {
        out->name = "grouping__id";
        return resolve_grouping_call(scope, (ExprList){0}, true, &out->value);
    }
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        if (!name_equal_ignoring_case(word, functions[i][0]))
            continue;
        TRY(build_call(scope->analyzer, functions[i][1], (ExprList){0}, &out->value));
        out->name = out->value->label;
    }
    return OK;
}

static Status find_alias(const Scope *scope, const Name *name, Named *out) {
    if (!scope->select || (scope->clause == CLAUSE_GROUP_BY && name->parts.count > 1))
        return OK;
    Expr *value;
    TRY(select_find_alias(scope, name->parts.items[0], &value));
    if (!value)
        return OK;
    TRY(select_fields(scope->ctx, name, 1, value, out));
    if (name->parts.count > 1 && select_item_is_read_by(scope->select, value))
        out->value->label = arena_printf(scope->ctx->arena, "lateralAliasReference(%s)", out->name);
    return OK;
}

static Status find_generated(const Scope *scope, const Name *name, Named *out) {
    Expr *value = NULL;
    if (scope->select)
        TRY(select_find_generated(scope, name->parts.items[0], &value));
    return value ? select_fields(scope->ctx, name, 1, value, out) : OK;
}

Status resolve_outer_attribute(const Scope *scope, const Attribute *attribute, Expr **out) {
    Ctx *ctx = scope->ctx;
    const char *name = name_dotted(ctx, full_name(ctx, attribute));
    if (scope->clause == CLAUSE_GROUP_BY || scope->clause == CLAUSE_ORDER_BY)
        return raise_error(ctx, E_UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY__CORRELATED_REFERENCE,
                           "A subquery cannot group or sort by the outer column %s.", name);
    list_push(ctx->arena, &scope->analyzer->correlation->references, attribute->column);
    *out = expr_column(ctx, attribute->column);
    (*out)->label = arena_printf(ctx->arena, "outer(%s)", name);
    return OK;
}

static Status find_outer_column(const Scope *scope, const Name *name, Named *out) {
    const Correlation *correlation = scope->analyzer->correlation;
    if (!correlation)
        return OK;
    Name from_inside = *name;
    from_inside.is_outer = true;
    Match match;
    if (match_in_scope(correlation->outer, &from_inside, &match) != OK || !match.attribute)
        return OK; // as in Spark, an ambiguous outer name is just not found
    TRY(plan_expose(scope->ctx, correlation->outer->input->plan, match.attribute->column.id));
    Expr *value;
    TRY(resolve_outer_attribute(scope, match.attribute, &value));
    TRY(select_fields(scope->ctx, name, match.parts_used, value, out));
    if (match.parts_used < name->parts.count)
        out->value->label = label_with_alias(scope->ctx, out->value, out->name);
    return OK;
}

static Status find_function_parameter(const Scope *scope, const Name *name, Named *out) {
    return find_parameter(scope->ctx, scope->analyzer->function_parameters, name, out);
}

static Status find_variable(const Scope *scope, const Name *name, Named *out) {
    Ctx *ctx = scope->ctx;
    const Analyzer *analyzer = scope->analyzer;
    const Environment *environment = analyzer->environment;
    for (size_t used = MIN(name->parts.count, 3); environment->find_variable && used > 0; used--) {
        Lookup lookup = {
            {name->parts.items, used, used}, analyzer->database, analyzer->visible_temporaries};
        Variable variable = {0};
        TRY(environment->find_variable(ctx, environment, lookup, &variable));
        if (!variable.value)
            continue;
        Expr *value = expr_literal(ctx, variable.value);
        value->label = arena_printf(ctx->arena, "variablereference(system.session.%s=%s)",
                                    variable.name, literal_sql(ctx, variable.value));
        return select_fields(ctx, name, used, value, out);
    }
    return OK;
}

static Status find_file_metadata(const Scope *scope, const Name *name, Named *out) {
    size_t used;
    Expr *value;
    TRY(resolve_file_metadata(scope, name->plan_id, name->parts, &used, &value));
    return value ? select_fields(scope->ctx, name, used, value, out) : OK;
}

static Status raise_not_found(const Scope *scope, const Name *name) {
    Ctx *ctx = scope->ctx;
    if (name->plan_id.present && !find_by_plan_id(scope->input, name->plan_id))
        return raise_error(ctx, E_CANNOT_RESOLVE_DATAFRAME_COLUMN,
                           "Column %s belongs to a DataFrame that is not part of this one.",
                           name_quoted(ctx, name->parts));
    return raise_unresolved_column(ctx, name->parts,
                                   scope->input ? scope->input->attributes : (AttributeList){0});
}

Status resolve_column(const Scope *scope, const SpecExpr *spec, Named *out) {
    typedef struct {
        Status (*find)(const Scope *scope, const Name *name, Named *out);
        bool is_foreign;
    } Finder;
    static const Finder by_name[] = {{find_column},
                                     {find_bare_function},
                                     {find_alias},
                                     {find_outer_column, true},
                                     {find_function_parameter, true},
                                     {find_variable, true},
                                     {find_generated}};
    static const Finder by_plan_id[] = {{find_column}, {find_outer_column, true}};

    Name name = {.plan_id = spec->reference.plan_id,
                 .origin = spec->origin,
                 .in_aggregate = scope->in_aggregate};
    if (spec->reference.name.text)
        TRY(sql_parse_column_name(scope->ctx, spec->reference.name.text, &name.parts));
    else
        TRY(resolve_name(scope->analyzer, spec->reference.name, &name.parts));

    *out = (Named){0};
    if (!name.plan_id.present)
        TRY(find_parameter(scope->ctx, scope->parameters, &name, out));
    const Finder *finders = name.plan_id.present ? by_plan_id : by_name;
    size_t count = name.plan_id.present ? COUNT_OF(by_plan_id) : COUNT_OF(by_name);
    for (size_t i = 0; i < count && !out->value && !spec->reference.is_metadata; i++) {
        TRY(finders[i].find(scope, &name, out));
        out->is_foreign = out->value && finders[i].is_foreign;
    }
    if (!out->value)
        TRY(find_file_metadata(scope, &name, out));
    return out->value ? OK : raise_not_found(scope, &name);
}
