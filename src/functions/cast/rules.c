// Which casts Spark allows, what they may do, and which kernel performs each.
#include "functions/cast/kernels.h"
#include "functions/coercion.h"
#include "functions/variants/variants.h"

#define KIND(name) BIT(TYPE_##name)
#define INTEGERS (KIND(TINYINT) | KIND(SMALLINT) | KIND(INT) | KIND(BIGINT))
#define EXACT_NUMBERS (INTEGERS | KIND(DECIMAL))
#define NUMBERS (EXACT_NUMBERS | KIND(FLOAT) | KIND(DOUBLE))
#define DATES (KIND(DATE) | KIND(TIMESTAMP) | KIND(TIMESTAMP_NTZ))
#define INTERVALS (KIND(YEAR_MONTH) | KIND(DAY_TIME))

static bool is_among(const Type *type, uint64_t kinds) { return BIT(type->kind) & kinds; }

// ---- What is allowed

// Besides its own kind and STRING.
static uint64_t ansi_targets(const Type *from) {
    if (type_is_numeric(from))
        return NUMBERS | KIND(BOOLEAN) | KIND(TIMESTAMP) | (type_is_floating(from) ? 0 : INTERVALS);
    switch (from->kind) {
    case TYPE_VOID: return UINT64_MAX;
    case TYPE_BOOLEAN: return NUMBERS;
    case TYPE_STRING:
        return NUMBERS | DATES | INTERVALS | KIND(BOOLEAN) | KIND(BINARY) | KIND(TIME) |
               KIND(INTERVAL);
    case TYPE_TIMESTAMP: return DATES | NUMBERS;
    case TYPE_DATE:
    case TYPE_TIMESTAMP_NTZ: return DATES;
    case TYPE_TIME:
    case TYPE_YEAR_MONTH:
    case TYPE_DAY_TIME: return EXACT_NUMBERS;
    default: return 0;
    }
}

static uint64_t legacy_targets(const Type *from) {
    switch (from->kind) {
    case TYPE_BOOLEAN: return KIND(TIMESTAMP);
    case TYPE_DATE: return NUMBERS | KIND(BOOLEAN);
    case TYPE_TIMESTAMP: return KIND(BOOLEAN);
    default: return type_is_integral(from) ? KIND(BINARY) : 0;
    }
}

// Whether a variant can hold the type. An object can be cast to a struct or a map, but not back.
static bool fits_variant(const Type *type, bool objects) {
    if (type->kind == TYPE_MAP)
        return objects && type_child(type, 0)->kind == TYPE_STRING &&
               fits_variant(type_child(type, 1), objects);
    if (!type_is_nested(type))
        return !is_among(type, INTERVALS | KIND(INTERVAL) | KIND(TIME) | KIND(VOID));
    FOR_EACH (field, type->fields)
        if (!fits_variant(field->type, objects))
            return false;
    return objects || type->kind == TYPE_ARRAY;
}

static bool parts_are_allowed(const Type *from, const Type *to, EvalMode mode) {
    if (from->kind != to->kind || from->fields.count != to->fields.count)
        return false;
    for (size_t i = 0; i < from->fields.count; i++) {
        const Field *source = &from->fields.items[i], *target = &to->fields.items[i];
        bool nullable =
            source->nullable ||
            (mode != MODE_ANSI && cast_may_give_null(source->type, target->type, MODE_LEGACY));
        if ((nullable && !target->nullable) ||
            !cast_is_allowed(source->type, target->type, mode == MODE_TRY ? MODE_LEGACY : mode))
            return false;
    }
    return true;
}

bool cast_is_allowed(const Type *from, const Type *to, EvalMode mode) {
    if (from->kind == TYPE_VOID || to->kind == TYPE_STRING)
        return true;
    if (from->kind == TYPE_VARIANT)
        return fits_variant(to, true);
    if (to->kind == TYPE_VARIANT)
        return fits_variant(from, false);
    if (type_is_nested(from))
        return parts_are_allowed(from, to, mode);
    return from->kind == to->kind ||
           is_among(to, ansi_targets(from) | (mode == MODE_LEGACY ? legacy_targets(from) : 0));
}

Status raise_cast_not_allowed(Ctx *ctx, const Type *from, const Type *to, EvalMode mode) {
    Condition condition = E_DATATYPE_MISMATCH__CAST_WITHOUT_SUGGESTION;
    const char *advice = "";
    if (mode != MODE_LEGACY && type_is_numeric(from) && to->kind == TYPE_DATE) {
        condition = E_DATATYPE_MISMATCH__CAST_WITH_FUNC_SUGGESTION;
        advice = " Use date_from_unix_date.";
    } else if (mode != MODE_LEGACY && from->kind == TYPE_DATE && type_is_numeric(to)) {
        condition = E_DATATYPE_MISMATCH__CAST_WITH_FUNC_SUGGESTION;
        advice = " Use unix_date.";
    } else if (mode == MODE_ANSI && cast_is_allowed(from, to, MODE_LEGACY)) {
        condition = E_DATATYPE_MISMATCH__CAST_WITH_CONF_SUGGESTION;
        advice = " That needs spark.sql.ansi.enabled set to false.";
    }
    return raise_error(ctx, condition, "Cannot cast \"%s\" to \"%s\".%s",
                       type_sql(ctx->arena, from), type_sql(ctx->arena, to), advice);
}

const Type *type_without_lengths(Arena *arena, const Type *type) {
    if (type->string_kind != STRING_PLAIN)
        return type_string_of(arena, STRING_PLAIN, 0, type->collation);
    if (!type_is_nested(type))
        return type;
    Type *copy = arena_copy(arena, type, sizeof *type);
    copy->fields = list_clone(arena, type->fields);
    FOR_EACH (field, copy->fields)
        field->type = type_without_lengths(arena, field->type);
    return copy;
}

// ---- What may happen

// Whether every value of a boolean or number fits the decimal type, even after rounding up.
static bool always_fits(const Type *from, const Type *decimal) {
    static const int digits[] = {[TYPE_BOOLEAN] = 1,
                                 [TYPE_TINYINT] = 3,
                                 [TYPE_SMALLINT] = 5,
                                 [TYPE_INT] = 10,
                                 [TYPE_BIGINT] = 20};
    int room = decimal->precision - decimal->scale;
    if (from->kind == TYPE_DECIMAL)
        return room >= from->precision - from->scale + (decimal->scale < from->scale);
    return is_among(from, INTEGERS | KIND(BOOLEAN)) && room >= digits[from->kind];
}

// This decides a result's nullability, so it is Spark's own estimate, cautious as that is.
bool cast_may_give_null(const Type *from, const Type *to, EvalMode mode) {
    if (from->kind == TYPE_VOID || type_equal(from, to))
        return false;
    if (from->kind == TYPE_STRING)
        return !is_among(to, KIND(STRING) | KIND(BINARY));
    if (mode == MODE_TRY)
        return !coerce_is_lossless(from, to);
    if (from->kind == TYPE_VARIANT)
        return true;
    if (from->kind == TYPE_DATE)
        return !is_among(to, KIND(STRING) | KIND(TIMESTAMP));
    switch (to->kind) {
    case TYPE_DATE: return from->kind != TYPE_TIMESTAMP;
    case TYPE_TIMESTAMP: return type_is_floating(from);
    case TYPE_DECIMAL: return !always_fits(from, to);
    default:
        return type_is_integral(to) && (is_among(from, NUMBERS & ~INTEGERS) ||
                                        (from->kind == TYPE_TIMESTAMP && to->kind <= TYPE_INT) ||
                                        (from->kind == TYPE_TIME && to->kind <= TYPE_SMALLINT));
    }
}

static bool value_may_be_refused(const Type *from, const Type *to) {
    if (from->kind == TYPE_STRING)
        return !is_among(to, KIND(BINARY) | KIND(INTERVAL));
    if (to->kind == TYPE_DECIMAL)
        return !always_fits(from, to);
    if (type_is_integral(to))
        return !is_among(from, INTEGERS | KIND(BOOLEAN)) || from->kind > to->kind;
    return to->kind == TYPE_TIMESTAMP && type_is_floating(from);
}

bool cast_may_fail(const Type *from, const Type *to, EvalMode mode) {
    if (from->kind == TYPE_VOID || to->kind == TYPE_STRING || type_equal(from, to))
        return false;
    if (from->kind == TYPE_VARIANT || to->kind == TYPE_VARIANT)
        return true;
    if (type_is_nested(from)) {
        bool fails = false;
        for (size_t i = 0; i < from->fields.count; i++)
            fails |= cast_may_fail(type_child(from, i), type_child(to, i), mode);
        return fails;
    }
    // Intervals, and dates too distant for a timestamp, raise even when ANSI mode is off.
    if (from->kind != to->kind && (is_among(from, INTERVALS) || is_among(to, INTERVALS) ||
                                   (is_among(from, DATES) && type_is_timestamp(to))))
        return mode != MODE_TRY;
    return mode == MODE_ANSI && value_may_be_refused(from, to);
}

// ---- The kernel

static bool keeps_bits(const Type *from, const Type *to) {
    if (from->layout == LAYOUT_STRING)
        return to->layout == LAYOUT_STRING && to->kind >= from->kind; // show() prints BINARY in hex
    if (from->kind != to->kind)
        return false;
    for (size_t i = 0; i < from->fields.count; i++)
        if (!keeps_bits(type_child(from, i), type_child(to, i)))
            return false;
    return from->layout == to->layout && from->scale == to->scale &&
           from->precision <= to->precision && from->last_unit <= to->last_unit;
}

const Function *cast_function(const Type *from, const Type *to) {
    if (from->kind == TYPE_VOID)
        return &cast_to_null;
    if (keeps_bits(from, to))
        return &cast_retype;
    if (from->kind == TYPE_VARIANT)
        return CAST_WITH(cast_from_variant);
    if (to->kind == TYPE_VARIANT)
        return CAST_WITH(cast_to_variant);
    if (to->kind == TYPE_STRING)
        return printing_cast(from);
    if (from->kind == TYPE_STRING)
        return parsing_cast(to);
    if (type_is_nested(from))
        return &cast_nested;
    if (to->kind == TYPE_BINARY)
        return &cast_integer_to_binary;
    bool numeric = is_among(from, NUMBERS | KIND(BOOLEAN)) && is_among(to, NUMBERS | KIND(BOOLEAN));
    return numeric ? numeric_cast(from, to) : temporal_cast(from, to);
}

// ---- int(x) and its like

#define ALIAS(name, sql, call, result)                                                             \
    {                                                                                              \
        .names = name, .signature = "(expr any) -> ?", .rewrite = "CAST(expr AS " sql ")",         \
        .label = "$1", .doc = "`expr` cast to " sql ".", .example = {                              \
            name "(" call ")",                                                                     \
            result                                                                                 \
        }                                                                                          \
    }

const Function cast_functions[] = {
    ALIAS("bigint", "BIGINT", "'5000000000'", "5000000000"),
    ALIAS("binary", "BINARY", "'flint'", "flint"),
    ALIAS("boolean", "BOOLEAN", "'yes'", "true"),
    ALIAS("date", "DATE", "'2031-7-4'", "2031-07-04"),
    ALIAS("decimal", "DECIMAL(10,0)", "2.5", "3"),
    ALIAS("double", "DOUBLE", "'25e6'", "2.5E7"),
    ALIAS("float", "FLOAT", "16777217", "1.6777216E7"),
    ALIAS("int", "INT", "-7.9", "-7"),
    ALIAS("smallint", "SMALLINT", "' 300 '", "300"),
    ALIAS("string", "STRING", "array(1, NULL)", "[1, null]"),
    ALIAS("time", "TIME", "'7:45 pm'", "19:45:00"),
    ALIAS("timestamp", "TIMESTAMP", "'2031-07-04T8:30'", "2031-07-04 08:30:00"),
    ALIAS("tinyint", "TINYINT", "true", "1"),
    {0},
};
