// Casts from VARIANT. The rows are sorted by the type that they hold, and each such group goes
// through the ordinary cast as one vector.
#include "base/uuid.h"
#include "functions/cast/kernels.h"
#include "functions/collections/lists.h"
#include "functions/variants/variants.h"

static Status convert(Call *call, Nodes nodes, const Type *type, Vector **out);

static Status nodes_new(Call *call, size_t count, Nodes *out) {
    *out = (Nodes){call_reserve_elements(call, count, sizeof(VariantNode)), count};
    for (size_t i = 0; out->items && i < count; i++)
        out->items[i].encoded.value.data = NULL;
    return out->items ? OK : FAILED;
}

Status nodes_open(Call *call, Nodes *out) {
    TRY(nodes_new(call, call->count, out));
    for (size_t i = 0; i < call->count; i++)
        if (vector_is_valid(call->result, i))
            TRY(variant_open(call->ctx, vector_variant(call->arguments[0], i), &out->items[i]));
    return OK;
}

static bool holds_value(const VariantNode *node) {
    return node_exists(node) && node->kind != VARIANT_NULL;
}

// Only the try_ forms give NULL, whether or not ANSI mode is on.
static Status refuse(Call *call, const VariantNode *node, Vector *result, size_t row) {
    vector_set_null(call->scratch, result, row);
    if (call->mode == MODE_TRY || !holds_value(node))
        return OK;
    Text json = {call->scratch};
    TRY(variant_write_json(call->ctx, node, cast_zones(call)->session, &json));
    return raise_error(call->ctx, E_INVALID_VARIANT_CAST,
                       "The variant value `%.*s` cannot be cast to \"%s\". Use try_variant_get to "
                       "get NULL instead.",
                       STR_ARGUMENTS(text_str(&json)), type_sql(call->scratch, result->type));
}

// ---- Scalars

// A group is a VariantKind, or one of these. Decimals have one for each scale.
enum { GROUP_OF_DECIMALS = VARIANT_OBJECT + 1, GROUPS = GROUP_OF_DECIMALS + 39 };

// Trims a decimal on the way.
static size_t group_of(VariantNode *node) {
    if (!node_exists(node))
        return VARIANT_NULL;
    if (node->kind != VARIANT_DECIMAL)
        return node->kind;
    node->decimal = variant_decimal_trimmed(node->decimal);
    return GROUP_OF_DECIMALS + (size_t)node->decimal.scale;
}

static const Type *group_type(Arena *arena, size_t group) {
    static const Type *const types[] = {[VARIANT_BOOLEAN] = &type_boolean,
                                        [VARIANT_INTEGER] = &type_bigint,
                                        [VARIANT_DATE] = &type_date,
                                        [VARIANT_TIME] = &type_time,
                                        [VARIANT_TIMESTAMP] = &type_timestamp,
                                        [VARIANT_TIMESTAMP_NTZ] = &type_timestamp_ntz,
                                        [VARIANT_TIMESTAMP_NANOS] = &type_timestamp,
                                        [VARIANT_TIMESTAMP_NTZ_NANOS] = &type_timestamp_ntz,
                                        [VARIANT_FLOAT] = &type_float,
                                        [VARIANT_DOUBLE] = &type_double,
                                        [VARIANT_BINARY] = &type_binary};
    if (group >= GROUP_OF_DECIMALS)
        return type_decimal(arena, DECIMAL_MAX_PRECISION, (int)(group - GROUP_OF_DECIMALS));
    return group < COUNT_OF(types) && types[group] ? types[group] : &type_string;
}

// For a UUID, an array or an object.
static Status gather_texts(Call *call, Nodes nodes, const uint32_t *rows, Vector *values) {
    Text text = {call->scratch};
    for (size_t i = 0; i < values->count; i++) {
        const VariantNode *node = &nodes.items[rows[i]];
        text.length = 0;
        if (node->kind == VARIANT_UUID)
            text_add_uuid(&text, node->bytes.data);
        else
            TRY(variant_write_json(call->ctx, node, cast_zones(call)->session, &text));
        ((View *)values->data)[i] = view_copy(call->scratch, view_of(text_str(&text)));
    }
    return OK;
}

// `kind` is a constant, so that each caller gets a loop without the switch.
INLINE Status gather_as(VariantKind kind, Nodes nodes, const uint32_t *rows, Vector *values) {
    void *data = values->data;
    for (size_t i = 0; i < values->count; i++) {
        const VariantNode *node = &nodes.items[rows[i]];
        switch (kind) {
        case VARIANT_BOOLEAN: ((uint8_t *)data)[i] = (uint8_t)node->integer; break;
        case VARIANT_DATE: ((int32_t *)data)[i] = (int32_t)node->integer; break;
        case VARIANT_TIME: ((int64_t *)data)[i] = node->integer * NANOS_PER_MICRO; break;
        case VARIANT_TIMESTAMP_NANOS:
            ((int64_t *)data)[i] = floor_divide(node->integer, NANOS_PER_MICRO);
            break;
        case VARIANT_FLOAT: ((float *)data)[i] = (float)node->real; break;
        case VARIANT_DOUBLE: ((double *)data)[i] = node->real; break;
        case VARIANT_DECIMAL: ((int128_t *)data)[i] = node->decimal.value; break;
        case VARIANT_STRING: ((View *)data)[i] = view_of(node->bytes); break;
        default: ((int64_t *)data)[i] = node->integer;
        }
    }
    return OK;
}

static Status gather(Call *call, Nodes nodes, const uint32_t *rows, Vector *values) {
    switch (nodes.items[rows[0]].kind) {
    case VARIANT_BOOLEAN: return gather_as(VARIANT_BOOLEAN, nodes, rows, values);
    case VARIANT_DATE: return gather_as(VARIANT_DATE, nodes, rows, values);
    case VARIANT_TIME: return gather_as(VARIANT_TIME, nodes, rows, values);
    case VARIANT_TIMESTAMP_NANOS:
    case VARIANT_TIMESTAMP_NTZ_NANOS:
        return gather_as(VARIANT_TIMESTAMP_NANOS, nodes, rows, values);
    case VARIANT_FLOAT: return gather_as(VARIANT_FLOAT, nodes, rows, values);
    case VARIANT_DOUBLE: return gather_as(VARIANT_DOUBLE, nodes, rows, values);
    case VARIANT_DECIMAL: return gather_as(VARIANT_DECIMAL, nodes, rows, values);
    case VARIANT_STRING:
    case VARIANT_BINARY: return gather_as(VARIANT_STRING, nodes, rows, values);
    case VARIANT_UUID:
    case VARIANT_ARRAY:
    case VARIANT_OBJECT: return gather_texts(call, nodes, rows, values);
    default: return gather_as(VARIANT_INTEGER, nodes, rows, values);
    }
}

// The ordinary cast lets too many seconds wrap or saturate, but that of a variant refuses them.
static void drop_distant_seconds(Arena *arena, Vector *seconds) {
    int scale = seconds->type->scale;
    for (size_t i = 0; i < seconds->count; i++) {
        int128_t value = vector_integer(seconds, i);
        if (decimal_compare(value, scale, (int128_t)INT64_MAX + 1, 6) >= 0 ||
            decimal_compare(value, scale, (int128_t)INT64_MIN - 1, 6) <= 0)
            vector_set_null(arena, seconds, i);
    }
}

static Status convert_group(Call *call, Nodes nodes, size_t group, const uint32_t *rows,
                            size_t count, Vector *result) {
    Arena *scratch = call->scratch;
    const Type *from = group_type(scratch, group), *to = result->type;
    bool is_text = group >= VARIANT_UUID && group <= VARIANT_OBJECT;
    if (group == VARIANT_NULL ||
        !(is_text ? to->kind == TYPE_STRING : cast_is_allowed(from, to, MODE_ANSI))) {
        for (size_t i = 0; i < count; i++)
            TRY(refuse(call, &nodes.items[rows[i]], result, rows[i]));
        return OK;
    }
    Vector *values = vector_new(scratch, from, count);
    TRY(gather(call, nodes, rows, values));
    if (to->kind == TYPE_TIMESTAMP && type_is_numeric(from) && !type_is_floating(from))
        drop_distant_seconds(scratch, values);
    Call trying = *call;
    trying.mode = MODE_TRY;
    trying.bound = NULL;
    const Vector *converted;
    TRY(cast_part(&trying, values, to, &converted));
    vector_scatter(scratch, result, converted, rows);
    for (size_t i = 0; converted->validity && i < count; i++)
        if (!vector_is_valid(converted, i))
            TRY(refuse(call, &nodes.items[rows[i]], result, rows[i]));
    return OK;
}

static Status convert_scalars(Call *call, Nodes nodes, Vector *result) {
    uint8_t *groups = RAW_ARRAY(call->scratch, uint8_t, nodes.count);
    uint32_t *rows = RAW_ARRAY(call->scratch, uint32_t, nodes.count + ROW_BLOCK);
    uint32_t places[GROUPS + 1] = {0}; // where each group starts, and then where it ends
    for (size_t i = 0; i < nodes.count; i++)
        places[(groups[i] = (uint8_t)group_of(&nodes.items[i])) + 1]++;
    for (size_t group = 0; group < GROUPS; group++)
        places[group + 1] += places[group];
    for (uint32_t i = 0; i < nodes.count; i++)
        rows[places[groups[i]]++] = i;
    for (size_t group = 0, start = 0; group < GROUPS; start = places[group++])
        if (places[group] > start)
            TRY(convert_group(call, nodes, group, rows + start, places[group] - start, result));
    return OK;
}

// ---- Variants, lists and structs

// Each is built anew, so that its metadata has only the keys that it uses.
static Status convert_variants(Call *call, Nodes nodes, Vector *result) {
    VariantBuilder builder = variant_builder(call->scratch, false);
    for (size_t i = 0; i < nodes.count; i++) {
        Variant variant;
        if (!node_exists(&nodes.items[i])) {
            vector_set_null(call->scratch, result, i);
            continue;
        }
        TRY(variant_add_node(call->ctx, &builder, &nodes.items[i]));
        if (!variant_finish(&builder, call->scratch, &variant))
            return raise_variant_too_large(call->ctx);
        vector_set_variant(result, i, variant);
    }
    return OK;
}

static Status keep_kind(Call *call, Nodes nodes, VariantKind kind, Vector *result) {
    for (size_t i = 0; i < nodes.count; i++)
        if (!node_exists(&nodes.items[i]) || nodes.items[i].kind != kind)
            TRY(refuse(call, &nodes.items[i], result, i));
    return OK;
}

static Status convert_lists(Call *call, Nodes nodes, Vector *result) {
    bool is_map = result->type->kind == TYPE_MAP;
    TRY(keep_kind(call, nodes, is_map ? VARIANT_OBJECT : VARIANT_ARRAY, result));
    Span *spans = result->data;
    size_t total = 0;
    for (size_t i = 0; i < nodes.count; total += spans[i++].length)
        spans[i] = (Span){(uint32_t)total,
                          vector_is_valid(result, i) ? (uint32_t)nodes.items[i].count : 0};
    Nodes items;
    TRY(nodes_new(call, total, &items));
    Vector *keys = result->children[0] =
        vector_new(call->scratch, type_child(result->type, 0), is_map ? total : 0);
    for (size_t i = 0, at = 0; i < nodes.count; i++) {
        for (size_t k = 0; k < spans[i].length; k++, at++) {
            TRY(variant_item(call->ctx, &nodes.items[i], k, &items.items[at]));
            if (!is_map)
                continue;
            Str key;
            TRY(variant_key(call->ctx, &nodes.items[i], k, &key));
            ((View *)keys->data)[at] = view_of(key);
        }
    }
    return convert(call, items, type_child(result->type, is_map), &result->children[is_map]);
}

static Status convert_structs(Call *call, Nodes nodes, Vector *result) {
    TRY(keep_kind(call, nodes, VARIANT_OBJECT, result));
    for (size_t f = 0; f < result->type->fields.count; f++) {
        const Field *field = &result->type->fields.items[f];
        Str name = str_of(field->name);
        Nodes members;
        TRY(nodes_new(call, nodes.count, &members));
        for (size_t i = 0, index; i < nodes.count; i++) {
            if (!vector_is_valid(result, i))
                continue;
            TRY(variant_find(call->ctx, &nodes.items[i], name, &index));
            if (index < nodes.items[i].count)
                TRY(variant_item(call->ctx, &nodes.items[i], index, &members.items[i]));
        }
        TRY(convert(call, members, field->type, &result->children[f]));
    }
    return OK;
}

static Status convert(Call *call, Nodes nodes, const Type *type, Vector **out) {
    TRY(check_limits(call->ctx));
    *out = vector_new(call->scratch, type, nodes.count);
    switch (type->kind) {
    case TYPE_VARIANT: return convert_variants(call, nodes, *out);
    case TYPE_ARRAY:
    case TYPE_MAP: return convert_lists(call, nodes, *out);
    case TYPE_STRUCT: return convert_structs(call, nodes, *out);
    default: return convert_scalars(call, nodes, *out);
    }
}

Status nodes_convert(Call *call, Nodes nodes) {
    return convert(call, nodes, call->type, &call->result);
}

Status cast_from_variant(Call *call) {
    Nodes nodes;
    TRY(nodes_open(call, &nodes));
    return nodes_convert(call, nodes);
}

// Spark shows a variant's timestamps in UTC, whatever the session's zone.
Status variants_print(Call *call, const Vector *variants, const Vector **out) {
    variants = vector_flatten(call->scratch, variants);
    Vector *strings = vector_new(call->scratch, &type_string, variants->count);
    strings->validity = variants->validity;
    *out = strings;
    Text text = {call->scratch};
    for (size_t i = 0; i < variants->count; i++) {
        if (!vector_is_valid(variants, i))
            continue;
        VariantNode node;
        text.length = 0;
        TRY(variant_open(call->ctx, vector_variant(variants, i), &node));
        TRY(variant_write_json(call->ctx, &node, &time_zone_utc, &text));
        ((View *)strings->data)[i] = view_copy(call->scratch, view_of(text_str(&text)));
    }
    return OK;
}
