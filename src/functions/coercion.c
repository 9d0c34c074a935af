#include "functions/coercion.h"

#include "base/settings.h"
#include "functions/cast.h"
#include "types/decimal.h"

typedef const Type *Unifier(Ctx *ctx, const Type *a, const Type *b);

// Spark's AtomicType.
static bool is_atomic(const Type *type) {
    return type->kind != TYPE_VOID && type->kind != TYPE_INTERVAL && !type_is_nested(type);
}

// Of an integer or a decimal type.
static int whole_digits(const Type *type) {
    static const int digits[] = {
        [TYPE_TINYINT] = 3, [TYPE_SMALLINT] = 5, [TYPE_INT] = 10, [TYPE_BIGINT] = 20};
    return type_is_integral(type) ? digits[type->kind] : type->precision - type->scale;
}

static int fraction_digits(const Type *type) { return type_is_integral(type) ? 0 : type->scale; }

static bool has_room_for(const Type *type, const Type *other) {
    return whole_digits(type) >= whole_digits(other) &&
           fraction_digits(type) >= fraction_digits(other);
}

// ---- Common types

static bool becomes_nullable(const Field *field, const Type *to) {
    return field->nullable || (field->type->kind != TYPE_VOID && !type_is_nested(to) &&
                               cast_may_give_null(field->type, to, MODE_LEGACY));
}

static const Type *unify_nested(Ctx *ctx, const Type *a, const Type *b, Unifier *unify) {
    if (a->kind != b->kind || !type_is_nested(a) || a->fields.count != b->fields.count)
        return NULL;
    FieldList fields = {0};
    for (size_t i = 0; i < a->fields.count; i++) {
        const Field *first = &a->fields.items[i], *second = &b->fields.items[i];
        const Type *type = unify(ctx, first->type, second->type);
        if (!type || (a->kind == TYPE_STRUCT &&
                      !settings_same_name(ctx->settings, first->name, second->name)))
            return NULL;
        bool nullable = becomes_nullable(first, type) || becomes_nullable(second, type);
        list_push(ctx->arena, &fields, (Field){first->name, type, nullable});
    }
    if (a->kind == TYPE_STRUCT)
        return type_struct(ctx->arena, fields);
    const Field *head = &fields.items[0];
    if (a->kind == TYPE_ARRAY)
        return type_array(ctx->arena, head->type, head->nullable);
    return head->nullable ? NULL : type_map(ctx->arena, head->type, head[1].type, head[1].nullable);
}

// Types do not record how a collation came about, so here the default one yields to any other.
static const Type *common_string(Ctx *ctx, const Type *a, const Type *b) {
    if (a->collation && b->collation && strcmp(a->collation, b->collation) != 0)
        return NULL;
    return type_string_of(ctx->arena, STRING_PLAIN, 0, a->collation ? a->collation : b->collation);
}

static const Type *tightest_number(const Ctx *ctx, const Type *a, const Type *b) {
    const Type *lower = a->kind < b->kind ? a : b, *higher = a->kind < b->kind ? b : a;
    if (higher->kind == TYPE_DECIMAL)
        return type_is_integral(lower) && has_room_for(higher, lower) ? higher : NULL;
    return higher->kind == TYPE_FLOAT && ctx->settings->ansi ? &type_double : higher;
}

Ctx *coerce_without_ansi(const Ctx *ctx) {
    Settings *settings = arena_copy(ctx->arena, ctx->settings, sizeof *settings);
    Ctx *lenient = arena_copy(ctx->arena, ctx, sizeof *ctx);
    settings->ansi = false;
    lenient->settings = settings;
    return lenient;
}

const Type *coerce_tightest(Ctx *ctx, const Type *a, const Type *b) {
    if (b->kind == TYPE_VOID || type_equal(a, b))
        return a;
    if (a->kind == TYPE_VOID)
        return b;
    if (type_is_numeric(a) && type_is_numeric(b))
        return tightest_number(ctx, a, b);
    if (type_is_date_or_timestamp(a) && type_is_date_or_timestamp(b))
        return a->kind == TYPE_TIMESTAMP || b->kind == TYPE_TIMESTAMP ? &type_timestamp
                                                                      : &type_timestamp_ntz;
    if (a->kind != b->kind)
        return NULL;
    if (a->kind == TYPE_STRING)
        return common_string(ctx, a, b);
    if (a->kind == TYPE_TIME)
        return a->precision > b->precision ? a : b;
    if (type_is_ansi_interval(a))
        return type_interval_of(ctx->arena, MIN(a->first_unit, b->first_unit),
                                MAX(a->last_unit, b->last_unit));
    return unify_nested(ctx, a, b, coerce_tightest);
}

// Past 38 digits it is the fraction that gives way.
static const Type *wider_decimal(Ctx *ctx, const Type *a, const Type *b) {
    if (!type_is_numeric(a) || !type_is_numeric(b))
        return NULL;
    if (type_is_floating(a) || type_is_floating(b))
        return &type_double;
    int whole = MAX(whole_digits(a), whole_digits(b));
    int scale = MAX(fraction_digits(a), fraction_digits(b));
    scale = MIN(scale, DECIMAL_MAX_PRECISION - whole);
    return type_decimal(ctx->arena, whole + scale, scale);
}

// What a string is read as when it meets `other` in ANSI mode.
static const Type *ansi_string_target(const Type *other) {
    if (type_is_numeric(other))
        return type_is_integral(other) ? &type_bigint : &type_double;
    return is_atomic(other) && !type_is_ansi_interval(other) ? other : NULL;
}

static const Type *promote_string(Ctx *ctx, const Type *a, const Type *b) {
    if ((a->kind == TYPE_STRING) == (b->kind == TYPE_STRING))
        return NULL;
    const Type *string = a->kind == TYPE_STRING ? a : b, *other = string == a ? b : a;
    if (ctx->settings->ansi)
        return ansi_string_target(other);
    bool prints = is_atomic(other) && other->kind != TYPE_BINARY && other->kind != TYPE_BOOLEAN;
    return prints ? common_string(ctx, string, string) : NULL;
}

static const Type *wider_without_strings(Ctx *ctx, const Type *a, const Type *b) {
    if (type_is_nested(a) && type_is_nested(b) && !type_equal(a, b))
        return unify_nested(ctx, a, b, wider_without_strings);
    const Type *type = coerce_tightest(ctx, a, b);
    return type ? type : wider_decimal(ctx, a, b);
}

static const Type *wider(Ctx *ctx, const Type *a, const Type *b) {
    if (type_is_nested(a) && type_is_nested(b) && !type_equal(a, b))
        return unify_nested(ctx, a, b, wider);
    const Type *type = wider_without_strings(ctx, a, b);
    return type ? type : promote_string(ctx, a, b);
}

static bool holds_strings(const Type *type) {
    while (type->kind == TYPE_ARRAY)
        type = type_child(type, 0);
    return type->kind == TYPE_STRING;
}

const Type *coerce_wider(Ctx *ctx, const Type *const *types, size_t count) {
    const Type *common = &type_void;
    // Without ANSI, strings go first: INT and DATE have no common type, but each has with STRING.
    for (size_t i = 0; !ctx->settings->ansi && common && i < count; i++)
        if (holds_strings(types[i]))
            common = wider(ctx, common, types[i]);
    for (size_t i = 0; common && i < count; i++)
        common = wider(ctx, common, types[i]);
    return common;
}

Status coerce_raise_different(Ctx *ctx, const char *what, TypeList types) {
    Text names = {ctx->arena};
    FOR_EACH (type, types)
        if (type == types.items || !type_equal(*type, type[-1]))
            text_printf(&names, "%s\"%s\"", names.length > 0 ? ", " : "",
                        type_sql(ctx->arena, *type));
    return raise_error(ctx, E_DATATYPE_MISMATCH__DATA_DIFF_TYPES,
                       "The inputs of `%s` have no common type: %s.", what, text_finish(&names));
}

const Type *coerce_wider_without_strings(Ctx *ctx, const Type *const *types, size_t count) {
    const Type *common = &type_void;
    for (size_t i = 0; common && i < count; i++)
        common = wider_without_strings(ctx, common, types[i]);
    return common;
}

const Type *coerce_for_comparison(Ctx *ctx, const Type *a, const Type *b) {
    const Type *type = coerce_tightest(ctx, a, b);
    if (type)
        return type;
    if (type_is_nested(a))
        return coerce_same_structure(a, b) ? type_as_nullable(ctx->arena, a) : NULL;
    if ((a->kind == TYPE_STRING) == (b->kind == TYPE_STRING))
        return wider_decimal(ctx, a, b);
    const Type *other = a->kind == TYPE_STRING ? b : a;
    bool keeps_number =
        !ctx->settings->ansi && type_is_numeric(other) && other->kind != TYPE_DECIMAL;
    return keeps_number ? other : ansi_string_target(other);
}

bool coerce_same_structure(const Type *a, const Type *b) {
    if (!type_is_nested(a))
        return type_equal(a, b);
    if (a->kind != b->kind || a->fields.count != b->fields.count)
        return false;
    for (size_t i = 0; i < a->fields.count; i++)
        if (!coerce_same_structure(type_child(a, i), type_child(b, i)))
            return false;
    return true;
}

// ---- Casts that need not be written

typedef bool CastTest(const Type *from, const Type *to);

static bool fields_convert(const Type *from, const Type *to, CastTest *converts) {
    if (from->kind != to->kind || from->fields.count != to->fields.count)
        return false;
    for (size_t i = 0; i < from->fields.count; i++)
        if ((from->fields.items[i].nullable && !to->fields.items[i].nullable) ||
            !converts(type_child(from, i), type_child(to, i)))
            return false;
    return true;
}

static bool legacy_is_implicit(const Type *from, const Type *to) {
    if (from->kind == TYPE_VOID || type_same(from, to))
        return true;
    if (type_is_nested(from))
        return from->kind != TYPE_STRUCT && fields_convert(from, to, legacy_is_implicit);
    if (to->kind == TYPE_STRING)
        return is_atomic(from);
    if (from->kind == TYPE_STRING)
        return type_is_numeric(to) || type_is_date_or_timestamp(to) || to->kind == TYPE_TIME ||
               to->kind == TYPE_BINARY;
    return from->kind == to->kind || (type_is_numeric(from) && type_is_numeric(to)) ||
           (type_is_date_or_timestamp(from) && type_is_date_or_timestamp(to));
}

bool coerce_is_implicit(const Ctx *ctx, const Type *from, const Type *to) {
    if (!ctx->settings->ansi)
        return legacy_is_implicit(from, to);
    return (from->kind == TYPE_STRING && is_atomic(to)) || coerce_is_assignable(from, to);
}

static bool number_is_lossless(const Type *from, const Type *to) {
    if (from->kind != TYPE_DECIMAL && to->kind != TYPE_DECIMAL)
        return from->kind <= to->kind;
    if (!type_is_exact(from) || !type_is_exact(to))
        return false;
    if (to->kind == TYPE_DECIMAL)
        return has_room_for(to, from);
    return from->scale == 0 && from->precision < whole_digits(to) - (to->kind == TYPE_BIGINT);
}

bool coerce_is_lossless(const Type *from, const Type *to) {
    if (from->kind == TYPE_VOID || type_equal(from, to))
        return true;
    if (type_is_nested(from))
        return fields_convert(from, to, coerce_is_lossless);
    if (type_is_numeric(from) && type_is_numeric(to))
        return number_is_lossless(from, to);
    if (to->kind == TYPE_STRING)
        return to->string_kind == STRING_PLAIN ||
               (from->kind == TYPE_STRING && from->string_kind != STRING_PLAIN &&
                from->length <= to->length);
    if (from->kind == TYPE_BIGINT || to->kind == TYPE_BIGINT)
        return from->kind == TYPE_TIMESTAMP || to->kind == TYPE_TIMESTAMP;
    return (type_is_date_or_timestamp(from) && type_is_timestamp(to)) ||
           (from->kind == to->kind && from->precision <= to->precision);
}

bool coerce_is_assignable(const Type *from, const Type *to) {
    if (from->kind == TYPE_VOID)
        return true;
    if (type_is_nested(from))
        return fields_convert(from, to, coerce_is_assignable);
    return from->kind == to->kind || to->kind == TYPE_STRING ||
           (type_is_numeric(from) && type_is_numeric(to)) ||
           (type_is_date_or_timestamp(from) && type_is_date_or_timestamp(to));
}
