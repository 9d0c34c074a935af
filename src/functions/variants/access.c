// Looks inside variants: by path, and at all the items of an array or object.
#include "functions/cast/kernels.h"
#include "functions/collections/lists.h"
#include "functions/variants/variants.h"

// ---- Paths: `$`, and then any of .key, ['key'], ["key"] and [index]

typedef struct {
    Str key; // its `data` is NULL for an index
    size_t index;
} Step;

typedef LIST(Step) Path;

static size_t find_any(Str text, size_t at, char one, char other) {
    while (at < text.length && text.data[at] != one && text.data[at] != other)
        at++;
    return at;
}

// Returns the step's length, or 0 if `text` begins with none.
static size_t parse_step(Str text, Step *out) {
    if (text.data[0] == '.') {
        size_t end = find_any(text, 1, '.', '[');
        out->key = str_slice(text, 1, end);
        return end > 1 ? end : 0;
    }
    if (text.data[0] != '[' || text.length < 3)
        return 0;
    size_t end = 1;
    if (text.data[1] == '\'' || text.data[1] == '"') {
        end = find_any(text, 2, text.data[1], text.data[1]);
        out->key = str_slice(text, 2, end++);
    } else {
        for (; end < text.length && ascii_is_digit(text.data[end]); end++)
            if ((out->index = out->index * 10 + (size_t)(text.data[end] - '0')) > INT32_MAX)
                return 0;
    }
    return end > 1 && end < text.length && text.data[end] == ']' ? end + 1 : 0;
}

static Status parse_path(Call *call, Str text, Path *path) {
    path->count = 0;
    bool is_valid = str_starts_with(text, STR("$"));
    for (size_t at = 1; is_valid && at < text.length;) {
        Step step = {0};
        size_t length = parse_step(str_from(text, at), &step);
        list_push(call->scratch, path, step);
        is_valid = length > 0;
        at += length;
    }
    if (is_valid)
        return OK;
    return raise_error(call->ctx, E_INVALID_VARIANT_GET_PATH,
                       "The path `%.*s` is not valid. A path is `$` and then steps such as .name, "
                       "['a name'] or [0].",
                       STR_ARGUMENTS(text));
}

static Status follow_path(Ctx *ctx, Path path, VariantNode *node) {
    FOR_EACH (step, path) {
        size_t index = step->index;
        bool is_there = node->kind == (step->key.data ? VARIANT_OBJECT : VARIANT_ARRAY);
        if (is_there && step->key.data)
            TRY(variant_find(ctx, node, step->key, &index));
        if (!is_there || index >= node->count) {
            node->encoded.value.data = NULL;
            return OK;
        }
        TRY(variant_item(ctx, node, index, node));
    }
    return OK;
}

static Status get(Call *call) {
    Nodes nodes;
    TRY(nodes_open(call, &nodes));
    const View *texts = call->arguments[1]->data, *parsed = NULL;
    Path path = {0};
    for (size_t i = 0; i < nodes.count; i++) {
        if (!node_exists(&nodes.items[i]))
            continue;
        if (!parsed || !(call->constants[1] || view_equal(*parsed, texts[i])))
            TRY(parse_path(call, view_str(parsed = &texts[i]), &path));
        TRY(follow_path(call->ctx, path, &nodes.items[i]));
    }
    return nodes_convert(call, nodes);
}

Status bind_variant_get(Binding *binding) {
    binding->result = binding->count > 2 ? binding->arguments[2].given : &type_variant;
    binding->count = 2;
    if (!cast_is_allowed(&type_variant, binding->result, MODE_ANSI))
        return raise_cast_not_allowed(binding->ctx, &type_variant, binding->result, MODE_ANSI);
    return OK;
}

// ---- is_variant_null

INLINE bool is_null_row(Row row) {
    VariantNode node;
    if (arg_is_null(row, 0))
        return put_bool(row, false);
    return variant_open(row.call->ctx, vector_variant(arg_vector(row, 0), row.index), &node) ==
               OK &&
           put_bool(row, node.kind == VARIANT_NULL);
}

KERNEL(is_null, map_rows, is_null_row)

// ---- variant_explode

static Status put_item(Call *call, const VariantNode *parent, size_t index, Vector *items,
                       size_t row) {
    VariantNode item;
    TRY(variant_item(call->ctx, parent, index, &item));
    ((int32_t *)items->children[0]->data)[row] = (int32_t)index;
    vector_set_variant(items->children[2], row, item.encoded);
    if (parent->kind == VARIANT_ARRAY) {
        vector_set_null(call->scratch, items->children[1], row);
        return OK;
    }
    Str key;
    TRY(variant_key(call->ctx, parent, index, &key));
    ((View *)items->children[1]->data)[row] = view_of(key);
    return OK;
}

static Status explode(Call *call) {
    Nodes nodes;
    TRY(nodes_open(call, &nodes));
    Span *spans = result_spans(call);
    for (size_t i = 0; i < nodes.count; i++) {
        const VariantNode *node = &nodes.items[i];
        spans[i].length =
            node_exists(node) && node->kind >= VARIANT_ARRAY ? (uint32_t)node->count : 0;
    }
    Picks picks;
    TRY(result_lay_out(call, &picks));
    Vector *items = vector_new(call->scratch, type_child(call->type, 0), picks.count);
    result_set_child(call, 0, items);
    for (size_t i = 0; i < nodes.count; i++)
        for (size_t k = 0; k < spans[i].length; k++)
            TRY(put_item(call, &nodes.items[i], k, items, spans[i].start + k));
    return OK;
}

#define GETTER(name, mode)                                                                         \
    .names = name, .signature = "(v strict variant, path strict text, type any?) -> ?",            \
    .flags = (mode), .bind = bind_variant_get, .prepare = cast_prepare, .kernel = get,             \
    .label = "$0($1, $2)"

const Function variant_access_functions[] = {
    {GETTER("variant_get", ALWAYS_NULLABLE),
     .doc = "What lies at `path` in a variant, cast to the type that the string `type` names, or "
            "else as a variant. NULL if nothing is there. `v:a.b` is `variant_get(v, '$.a.b')`.",
     .example = {"variant_get(parse_json('{\"oak\": [3, \"8\"]}'), '$.oak[1]', 'int')", "8"}},
    {GETTER("try_variant_get", TRY_MODE), .doc = "As `variant_get`, but NULL where the cast fails.",
     .example = {"try_variant_get(parse_json('[3, \"oak\"]'), '$', 'array<int>')", "[3, null]"}},
    {.names = "is_variant_null",
     .signature = "(v strict variant) -> boolean",
     .flags = HANDLES_NULLS | NEVER_NULL,
     .kernel = is_null,
     .doc = "Whether a variant holds JSON's null. False for SQL's NULL.",
     .example = {"is_variant_null(parse_json('null'))", "true"}},
    {.names = "variant_explode",
     .signature = "(input strict variant) -> "
                  "array<struct<pos: int not null, key: text, value: variant not null> not null>",
     .flags = GENERATOR | NAMED_ARGUMENTS,
     .kernel = explode,
     .doc = "A row of `pos`, `key` and `value` for each item of a variant array or object. Also "
            "`variant_explode_outer`.",
     .example = {"(SELECT max(key) FROM variant_explode(parse_json('{\"ash\": 8, \"oak\": 3}')))",
                 "oak"}},
    {0},
};
