#include "analyzer/resolved.h"

#include "eval/bind.h"
#include "plan/rewrite.h"

uint64_t attribute_name_hash(const char *name) {
    uint64_t hash = 0;
    for (; *name; name++)
        if ((uint8_t)*name < 0x80) // other letters are left out, since their case is harder to tell
            hash = hash * 131 + (uint8_t)ascii_lower(*name);
    return hash;
}

const Attribute *attribute_new(Ctx *ctx, Column column, NameList qualifier) {
    return NEW(ctx->arena, Attribute, column, qualifier, attribute_name_hash(column.name),
               column.id);
}

const Attribute *attribute_with_column(Ctx *ctx, const Attribute *attribute, Column column) {
    return NEW(ctx->arena, Attribute, column, attribute->qualifier, attribute->name_hash,
               attribute->identity);
}

bool attributes_have(AttributeList attributes, ColumnId id) {
    FOR_EACH (attribute, attributes)
        if ((*attribute)->column.id == id)
            return true;
    return false;
}

const char *metadata_when_renamed(Column column) {
    bool is_mark = column.metadata && strcmp(column.metadata, GENERATED_NAME_METADATA) == 0;
    return is_mark ? NULL : column.metadata;
}

bool names_match(const Ctx *ctx, const char *a, const char *b) {
    return settings_same_name(ctx->settings, a, b);
}

Resolved *resolved_new(Ctx *ctx, Plan *plan) {
    Resolved *resolved = NEW(ctx->arena, Resolved, .plan = plan);
    FOR_EACH (column, plan->output)
        list_push(ctx->arena, &resolved->attributes, attribute_new(ctx, *column, (NameList){0}));
    return resolved;
}

Resolved *resolved_over(Ctx *ctx, const Resolved *input, Plan *plan) {
    return NEW(ctx->arena, Resolved, .plan = plan, .attributes = input->attributes,
               .hidden = input->hidden, .below = input->below, .inputs = {input});
}

static NameIndex index_names(Arena *arena, AttributeList attributes) {
    NameIndex index = {attributes, {arena}};
    FOR_EACH (attribute, attributes) {
        void **alike = map_slot_id(&index.by_hash, (*attribute)->name_hash);
        *alike = *alike ? *alike : NEW(arena, AttributeList);
        list_push(arena, (AttributeList *)*alike, *attribute);
    }
    return index;
}

AttributeList resolved_candidates(Ctx *ctx, const Resolved *resolved, NameList parts) {
    enum { NARROW = 64, FEW_SEARCHES = 64 };
    AttributeList all = resolved->attributes, candidates = {0};
    NameIndex *index = (NameIndex *)&resolved->index;
    if (index->covered.items != all.items || index->covered.count != all.count) {
        if (all.count <= NARROW || ++index->searches <= FEW_SEARCHES)
            return all;
        *index = index_names(ctx->arena, all);
    }
    FOR_EACH (part, parts) {
        const AttributeList *alike = map_get_id(&index->by_hash, attribute_name_hash(*part));
        if (alike)
            list_extend(ctx->arena, &candidates, *alike);
    }
    return candidates;
}

void resolved_seal(Resolved *resolved) {
    resolved->hidden = (AttributeList){0};
    resolved->below = NULL;
    resolved->aggregation = NULL;
}

void resolved_qualify(Ctx *ctx, Resolved *resolved, NameList qualifier) {
    resolved->attributes = list_clone(ctx->arena, resolved->attributes);
    FOR_EACH (attribute, resolved->attributes)
        *attribute = NEW(ctx->arena, Attribute, (*attribute)->column, qualifier,
                         (*attribute)->name_hash, (*attribute)->identity);
    resolved_seal(resolved);
}

static bool output_is_attributes(const Resolved *resolved) {
    ColumnList output = resolved->plan->output;
    if (output.count != resolved->attributes.count)
        return false;
    for (size_t i = 0; i < output.count; i++) {
        const Column *column = &resolved->attributes.items[i]->column;
        if (column->id != output.items[i].id || strcmp(column->name, output.items[i].name) != 0)
            return false;
    }
    return true;
}

// Returns whether the id is new to the set.
static bool id_set_add(Map *set, ColumnId id) {
    void **slot = map_slot_id(set, id);
    bool is_new = *slot == NULL;
    *slot = set;
    return is_new;
}

Plan *resolved_plan(Ctx *ctx, const Resolved *resolved) {
    if (output_is_attributes(resolved))
        return resolved->plan;
    ExprList values = {0};
    ColumnList output = {0};
    Map seen = {ctx->arena};
    FOR_EACH (attribute, resolved->attributes) {
        Column column = (*attribute)->column;
        list_push(ctx->arena, &values, expr_column(ctx, column));
        if (!id_set_add(&seen, column.id))
            column.id = column_new_id();
        list_push(ctx->arena, &output, column);
    }
    return plan_project(ctx, resolved->plan, values, output);
}

ExprList resolved_values(Ctx *ctx, const Resolved *resolved) {
    ExprList values = {0};
    FOR_EACH (attribute, resolved->attributes)
        list_push(ctx->arena, &values, expr_column(ctx, (*attribute)->column));
    return values;
}

ColumnList resolved_columns(Ctx *ctx, const Resolved *resolved) {
    ColumnList columns = {0};
    Map seen = {ctx->arena};
    FOR_EACH (attribute, resolved->attributes)
        if (id_set_add(&seen, (*attribute)->column.id))
            list_push(ctx->arena, &columns, (*attribute)->column);
    return columns;
}

static const Attribute *attribute_read_by(const Resolved *input, size_t likely_index,
                                          const Expr *value) {
    AttributeList attributes = input->attributes;
    for (size_t i = 0; value->kind == EXPR_COLUMN && i < attributes.count; i++) {
        const Attribute *attribute = attributes.items[(likely_index + i) % attributes.count];
        if (attribute->column.id == value->column)
            return attribute;
    }
    return NULL;
}

Resolved *resolved_project(Ctx *ctx, const Resolved *input, ExprList values, NameList names) {
    Resolved *result =
        resolved_over(ctx, input, plan_project(ctx, input->plan, (ExprList){0}, (ColumnList){0}));
    result->attributes = (AttributeList){0};
    result->below = input;
    Map seen = {ctx->arena};
    for (size_t i = 0; i < values.count; i++) {
        Expr *value = values.items[i];
        const Attribute *attribute = attribute_read_by(input, i, value);
        if (!attribute || strcmp(attribute->column.name, names.items[i]) != 0) {
            Column column = column_new(names.items[i], value->type, value->nullable);
            column.metadata = attribute ? metadata_when_renamed(attribute->column) : NULL;
            attribute = attribute_new(ctx, column, (NameList){0});
        }
        list_push(ctx->arena, &result->attributes, attribute);
        if (id_set_add(&seen, attribute->column.id)) {
            list_push(ctx->arena, &result->plan->exprs, value);
            list_push(ctx->arena, &result->plan->output, attribute->column);
        }
    }
    return result;
}

// ---- Reaching columns that were left out

Status plan_expose(Ctx *ctx, Plan *plan, ColumnId id) {
    const uint64_t closed = BIT(PLAN_AGGREGATE) | BIT(PLAN_UNION) | BIT(PLAN_RECURSIVE);
    if (BIT(plan->kind) & closed || columns_have(plan->output, id))
        return OK;
    TRY(check_limits(ctx));
    FOR_EACH (input, plan->inputs) {
        TRY(plan_expose(ctx, *input, id));
        ptrdiff_t index = column_find((*input)->output, id);
        if (index < 0)
            continue;
        Column column = (*input)->output.items[index];
        if (plan->kind == PLAN_PROJECT) {
            list_push(ctx->arena, &plan->exprs, expr_column(ctx, column));
            list_push(ctx->arena, &plan->output, column);
        } else if (plan->kind == PLAN_EXPAND) {
            ColumnList passed = {&column, 1, 1};
            expand_pass_on(ctx, plan, passed, passed);
        } else {
            plan_refresh_output(ctx, plan);
        }
        break;
    }
    return OK;
}

Status plan_expose_for(Ctx *ctx, Plan *plan, const Expr *expr) {
    ColumnList read = {0};
    expr_collect_columns(ctx->arena, expr, &read);
    FOR_EACH (column, read)
        TRY(plan_expose(ctx, plan, column->id));
    return OK;
}

Status plan_expose_first(Ctx *ctx, Plan *aggregate, const Attribute **attribute) {
    Column column = (*attribute)->column;
    if (columns_have((ColumnList){aggregate->output.items, aggregate_keys(aggregate).count},
                     column.id))
        return OK;
    TRY(plan_expose(ctx, plan_input(aggregate), column.id));
    Expr *first;
    TRY(bind_call(ctx, "first", LIST_OF(ctx->arena, ExprList, expr_column(ctx, column)), &first));
    column.id = column_new_id();
    *attribute = attribute_with_column(ctx, *attribute, column);
    list_push(ctx->arena, &aggregate->exprs, first);
    list_push(ctx->arena, &aggregate->output, column);
    return OK;
}

// ---- Adding columns
//
// Every projection restates all the columns, so one for each call of withColumn would take room
// quadratic in the length of a chain. A new column joins the projection before it instead. If it
// reads columns which that one computes, and the projection is wide, it takes copies of their
// definitions, up to a size.

enum { WIDE_PROJECTION = 64, LARGEST_INLINED = 128 };

// Finds the definitions that `value` needs in order to be computed in `plan` itself.
static bool find_definitions(Ctx *ctx, const Plan *plan, const Expr *value, ColumnList *columns,
                             ExprList *definitions) {
    if (plan->kind != PLAN_PROJECT)
        return false;
    ColumnList read = {0};
    expr_collect_columns(ctx->arena, value, &read);
    size_t size = expr_size(value);
    FOR_EACH (column, read) {
        ptrdiff_t index = column_find(plan->output, column->id);
        Expr *definition = index < 0 ? NULL : plan->exprs.items[index];
        if (!definition || expr_is_column(definition, column->id))
            continue;
        size += expr_size(definition);
        if (plan->output.count < WIDE_PROJECTION || size > LARGEST_INLINED ||
            !expr_is_deterministic(definition) || expr_contains(definition, EXPR_SUBQUERY))
            return false;
        list_push(ctx->arena, columns, *column);
        list_push(ctx->arena, definitions, definition);
    }
    return true;
}

bool plan_can_absorb(Ctx *ctx, const Plan *plan, const Expr *value) {
    return find_definitions(ctx, plan, value, &(ColumnList){0}, &(ExprList){0});
}

Status plan_add_column(Ctx *ctx, Plan **plan, Expr *value, Column column) {
    ColumnList columns = {0};
    ExprList definitions = {0};
    if (find_definitions(ctx, *plan, value, &columns, &definitions)) {
        Substitution substitution = substitution_new(ctx, columns, definitions);
        TRY(substitute_in_expr(ctx, &substitution, &value));
    } else {
        *plan = plan_keep_columns(ctx, *plan, (*plan)->output);
    }
    list_push(ctx->arena, &(*plan)->exprs, value);
    list_push(ctx->arena, &(*plan)->output, column);
    return OK;
}
