// schema_of_variant and its aggregate: an outline that widens to fit each value that it is shown.
#include "functions/aggregate.h"
#include "functions/variants/variants.h"
#include "types/identifier.h"

enum { MIXED = VARIANT_OBJECT + 1 }; // kinds that have no common one

typedef struct Outline Outline;

typedef struct {
    uint8_t kind;                // a VariantKind, or MIXED
    uint8_t whole_digits, scale; // integers count theirs too, in case a decimal joins them
} Traits;

// Zeroed, it has seen only nulls.
struct Outline {
    Traits traits;
    Str key;             // of a member
    LIST(Outline) parts; // an object's members in order, or an array's element under an empty key
};

static bool is_number(unsigned kind) {
    return kind == VARIANT_INTEGER || (kind >= VARIANT_FLOAT && kind <= VARIANT_DECIMAL);
}

static bool is_moment(unsigned kind) {
    return kind == VARIANT_DATE || kind == VARIANT_TIMESTAMP || kind == VARIANT_TIMESTAMP_NTZ;
}

static uint8_t wider_kind(uint8_t low, uint8_t high) {
    if (low == high || low == VARIANT_NULL)
        return high;
    if (is_number(low) && is_number(high))
        return low == VARIANT_INTEGER ? high : VARIANT_DOUBLE;
    if (is_moment(low) && is_moment(high))
        return low == VARIANT_DATE ? high : VARIANT_TIMESTAMP;
    return MIXED;
}

// Returns whether the outline has parts to widen too.
static bool widen(Outline *outline, Traits seen) {
    Traits own = outline->traits;
    own = (Traits){wider_kind(MIN(own.kind, seen.kind), MAX(own.kind, seen.kind)),
                   MAX(own.whole_digits, seen.whole_digits), MAX(own.scale, seen.scale)};
    if (own.kind == VARIANT_DECIMAL && own.whole_digits + own.scale > DECIMAL_MAX_PRECISION)
        own.kind = VARIANT_DOUBLE;
    outline->traits = own;
    return own.kind == seen.kind && (own.kind == VARIANT_ARRAY || own.kind == VARIANT_OBJECT);
}

// Adds it if it is new.
static Outline *part_named(Arena *arena, Outline *outline, Str key) {
    size_t low = 0;
    for (size_t high = outline->parts.count; low < high;) {
        size_t middle = (low + high) / 2;
        int order = variant_key_compare(outline->parts.items[middle].key, key);
        if (order == 0)
            return &outline->parts.items[middle];
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    list_push(arena, &outline->parts, (Outline){0});
    Outline *part = &outline->parts.items[low];
    memmove(part + 1, part, (outline->parts.count - 1 - low) * sizeof *part);
    *part = (Outline){.key = {str_copy(arena, key), key.length}};
    return part;
}

static Traits traits_of(const VariantNode *node) {
    switch (node->kind) {
    case VARIANT_INTEGER: return (Traits){VARIANT_INTEGER, 20};
    case VARIANT_TIMESTAMP_NANOS: return (Traits){VARIANT_TIMESTAMP};
    case VARIANT_TIMESTAMP_NTZ_NANOS: return (Traits){VARIANT_TIMESTAMP_NTZ};
    case VARIANT_DECIMAL: {
        Decimal decimal = variant_decimal_trimmed(node->decimal);
        return (Traits){VARIANT_DECIMAL, (uint8_t)(decimal.precision - decimal.scale),
                        (uint8_t)decimal.scale};
    }
    default: return (Traits){node->kind};
    }
}

static Status outline_add(Ctx *ctx, Arena *arena, Outline *outline, const VariantNode *node) {
    if (!widen(outline, traits_of(node)))
        return OK;
    TRY(check_limits(ctx));
    for (size_t i = 0; i < node->count; i++) {
        Str key = STR("");
        VariantNode item;
        if (node->kind == VARIANT_OBJECT)
            TRY(variant_key(ctx, node, i, &key));
        TRY(variant_item(ctx, node, i, &item));
        TRY(outline_add(ctx, arena, part_named(arena, outline, key), &item));
    }
    return OK;
}

static Status outline_merge(Call *call, Outline *into, const Outline *from) {
    if (!widen(into, from->traits))
        return OK;
    TRY(check_limits(call->ctx));
    FOR_EACH (part, from->parts)
        TRY(outline_merge(call, part_named(call->heap, into, part->key), part));
    return OK;
}

static Status outline_print(Ctx *ctx, const Outline *outline, Text *out) {
    static const char *const names[] = {[VARIANT_NULL] = "VOID",
                                        [VARIANT_BOOLEAN] = "BOOLEAN",
                                        [VARIANT_INTEGER] = "BIGINT",
                                        [VARIANT_DATE] = "DATE",
                                        [VARIANT_TIME] = "TIME(6)",
                                        [VARIANT_TIMESTAMP] = "TIMESTAMP",
                                        [VARIANT_TIMESTAMP_NTZ] = "TIMESTAMP_NTZ",
                                        [VARIANT_FLOAT] = "FLOAT",
                                        [VARIANT_DOUBLE] = "DOUBLE",
                                        [VARIANT_DECIMAL] = "DECIMAL",
                                        [VARIANT_STRING] = "STRING",
                                        [VARIANT_BINARY] = "BINARY",
                                        [VARIANT_UUID] = "UUID",
                                        [VARIANT_ARRAY] = "ARRAY<",
                                        [VARIANT_OBJECT] = "OBJECT<",
                                        [MIXED] = "VARIANT"};
    Traits traits = outline->traits;
    text_add(out, names[traits.kind]);
    if (traits.kind == VARIANT_DECIMAL)
        text_printf(out, "(%d,%d)", traits.whole_digits + traits.scale, traits.scale);
    if (traits.kind != VARIANT_ARRAY && traits.kind != VARIANT_OBJECT)
        return OK;
    TRY(check_limits(ctx));
    FOR_EACH (part, outline->parts) {
        text_add(out, part > outline->parts.items ? ", " : "");
        if (traits.kind == VARIANT_OBJECT) {
            text_add_identifier(out, part->key);
            text_add(out, ": ");
        }
        TRY(outline_print(ctx, part, out));
    }
    text_add(out, traits.kind == VARIANT_ARRAY && outline->parts.count == 0 ? "VOID>" : ">");
    return OK;
}

// ---- The two functions

static bool add_argument(Row row, Arena *arena, Outline *outline) {
    Ctx *ctx = row.call->ctx;
    VariantNode node;
    return variant_open(ctx, vector_variant(arg_vector(row, 0), row.index), &node) == OK &&
           outline_add(ctx, arena, outline, &node) == OK;
}

static bool finish_row(Row row, void *state) {
    return outline_print(row.call->ctx, state, row_text(row)) == OK && put_text(row);
}

INLINE bool schema_row(Row row) {
    Outline outline = {0};
    return add_argument(row, row.call->scratch, &outline) && finish_row(row, &outline);
}

KERNEL(schema_of, map_rows, schema_row)

static bool update_row(Row row, void *state) { return add_argument(row, row.call->heap, state); }

static bool merge_one(Call *call, void *into, const void *from) {
    return outline_merge(call, into, from) == OK;
}

static Status update(Call *call, States states) {
    return update_states(call, states, update_row, SHAPE_ANY);
}

static Status merge(Call *call, States into, States from) {
    return merge_states(call, into, from, merge_one);
}

static Status finish(Call *call, States states) {
    call->text = (Text){call->scratch};
    return finish_states(call, states, finish_row, SHAPE_ANY);
}

// Each is followed by its key, and then by its parts.
typedef struct {
    uint32_t key_length, part_count;
    Traits traits;
    uint8_t unused;
} SavedOutline;

static Status save(Call *call, const void *state, Text *out) {
    const Outline *outline = state;
    TRY(check_limits(call->ctx));
    SavedOutline saved = {(uint32_t)outline->key.length, (uint32_t)outline->parts.count,
                          outline->traits};
    text_append(out, (Str){(const char *)&saved, sizeof saved});
    text_append(out, outline->key);
    FOR_EACH (part, outline->parts)
        TRY(save(call, part, out));
    return OK;
}

static Status load_next(Call *call, Str *bytes, Outline *out) {
    TRY(check_limits(call->ctx));
    SavedOutline saved = {0};
    copy_bytes(&saved, bytes->data, MIN(bytes->length, sizeof saved));
    size_t end = sizeof saved + saved.key_length;
    if (end > bytes->length || saved.traits.kind > MIXED)
        return raise_error(call->ctx, E_INTERNAL_ERROR, "A saved variant schema is damaged.");
    *out =
        (Outline){saved.traits,
                  {str_copy(call->heap, str_slice(*bytes, sizeof saved, end)), saved.key_length}};
    *bytes = str_from(*bytes, end);
    for (size_t i = 0; i < saved.part_count; i++) {
        Outline part;
        TRY(load_next(call, bytes, &part));
        list_push(call->heap, &out->parts, part);
    }
    return OK;
}

static Status load(Call *call, Str saved, void *state) { return load_next(call, &saved, state); }

static const AggregateOps schema_ops = {sizeof(Outline), update, merge, finish, save, load, true};

const Function variant_schema_functions[] = {
    {.names = "schema_of_variant",
     .signature = "(v strict variant) -> text",
     .kernel = schema_of,
     .doc = "The type of what a variant holds, in SQL, with OBJECT for STRUCT.",
     .example = {"schema_of_variant(parse_json('{\"oak\": [3, 1e2]}'))",
                 "OBJECT<oak: ARRAY<DOUBLE>>"}},
    {.names = "schema_of_variant_agg",
     .signature = "(v strict variant) -> text",
     .flags = NEVER_NULL,
     .aggregate = &schema_ops,
     .doc = "The type that fits what all of a group's variants hold.",
     .example = {"(SELECT schema_of_variant_agg(parse_json(j)) FROM VALUES ('3'), ('0.5') AS t(j))",
                 "DECIMAL(21,1)"}},
    {0},
};
