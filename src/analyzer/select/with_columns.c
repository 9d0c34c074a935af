// withColumn, and |> SET. A chain of thousands must stay small, so they seldom restate every
// column.
#include "analyzer/relations.h"
#include "analyzer/select/select.h"
#include "types/metadata.h"
#include "vector/arrow/c_data.h"

// Puts each new column in the place of those of its name, or else last.
static Status place_new_columns(const Select *select, bool must_replace, AttributeList *out) {
    Ctx *ctx = select->scope.ctx;
    const Resolved *input = select->input;
    *out = input->attributes; // pushing leaves the input's part of the list as it is
    bool is_copy = false;
    FOR_EACH (item, select->items) {
        const Attribute *added = item->attribute;
        bool replaced = false;
        for (size_t i = 0; i < out->count; i++) {
            const Attribute *old = out->items[i];
            if (old->name_hash != added->name_hash ||
                !names_match(ctx, old->column.name, added->column.name))
                continue;
            if (i >= input->attributes.count || old != input->attributes.items[i])
                return raise_error(ctx, E_COLUMN_ALREADY_EXISTS, "The column `%s` is given twice.",
                                   added->column.name);
            if (replaced && must_replace)
                return raise_error(ctx, E_AMBIGUOUS_REFERENCE, "Several columns are named `%s`.",
                                   added->column.name);
            *out = is_copy ? *out : list_clone(ctx->arena, *out);
            out->items[i] = added;
            is_copy = replaced = true;
        }
        if (!replaced && must_replace)
            return raise_unresolved_column(ctx, LIST_OF(ctx->arena, NameList, added->column.name),
                                           input->attributes);
        if (!replaced)
            list_push(ctx->arena, out, added);
    }
    return OK;
}

// The general way, which restates every column.
static Status project_with_columns(Select *select, const Spec *spec, AttributeList attributes,
                                   Resolved **out) {
    Ctx *ctx = select->scope.ctx;
    ItemList added = select->items;
    select->items = (ItemList){0};
    FOR_EACH (attribute, attributes) {
        Item item = {expr_column(ctx, (*attribute)->column), *attribute};
        FOR_EACH (candidate, added)
            item = candidate->attribute == *attribute ? *candidate : item;
        list_push(ctx->arena, &select->items, item);
    }
    return select_finish_ungrouped(select, spec, out);
}

// Unlike an alias in a select list, withColumn does not pass on the metadata of a plain column.
// That of an extension type stays, since it says what the values are.
static Status add_new_column(Select *select, const SpecExpr *spec) {
    Ctx *ctx = select->scope.ctx;
    size_t position = select->items.count;
    TRY(select_add(select, spec));
    if (spec->kind != SPEC_EXPR_ALIAS || spec->alias.metadata || select->items.count == position)
        return OK;
    Item *item = &select->items.items[position];
    Column column = item->attribute->column;
    if (column.metadata && !item->is_generated &&
        !metadata_get(ctx, column.metadata, ARROW_EXTENSION_NAME)) {
        column.metadata = NULL;
        item->attribute = attribute_with_column(ctx, item->attribute, column);
    }
    return OK;
}

Status analyze_with_columns(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    Ctx *ctx = analyzer->ctx;
    Resolved *input;
    TRY(analyze(analyzer, spec_input(spec), &input));
    Select *select = select_new(analyzer, input);
    FOR_EACH (item, spec->exprs)
        TRY(spec->pipe == SPEC_PIPE_NONE ? add_new_column(select, *item)
                                         : select_add(select, *item));
    AttributeList attributes;
    TRY(place_new_columns(select, spec->pipe == SPEC_PIPE_SET, &attributes));
    if (select_aggregates(select))
        return project_with_columns(select, spec, attributes, out);

    Plan *plan = input->plan;
    TRY(select_build_generators_and_windows(select, &plan));
    Item *only = select->items.count == 1 && plan == input->plan ? select->items.items : NULL;
    if (only && !plan_can_absorb(ctx, plan, only->value)) {
        // Start from the visible columns, so that replaced ones do not pile up along a chain.
        plan = plan_keep_columns(ctx, plan, resolved_columns(ctx, input));
        list_push(ctx->arena, &plan->exprs, only->value);
        list_push(ctx->arena, &plan->output, only->attribute->column);
    } else {
        FOR_EACH (item, select->items)
            if (!item_is_plain(item))
                TRY(plan_add_column(ctx, &plan, item->value, item->attribute->column));
    }
    *out = resolved_over(ctx, input, plan);
    (*out)->attributes = attributes;
    (*out)->below = input;
    return OK;
}
