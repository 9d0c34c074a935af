#include "functions/match.h"

#include "functions/cast.h"
#include "functions/coercion.h"
#include "types/decimal.h"

static bool class_accepts(TypeClass class, const Type *type) {
    switch (class) {
    case CLASS_ANY: return true;
    case CLASS_ATOMIC: return !type_is_nested(type);
    case CLASS_NON_TEMPORAL: return type->kind < TYPE_DATE || type->kind > TYPE_INTERVAL;
    case CLASS_ORDERABLE: return type_is_orderable(type);
    case CLASS_INTEGRAL: return type_is_integral(type);
    case CLASS_FLOATING: return type_is_floating(type);
    case CLASS_NUMERIC: return type_is_numeric(type);
    case CLASS_DECIMAL: return type->kind == TYPE_DECIMAL;
    case CLASS_STRING:
    case CLASS_TEXT: return type->kind == TYPE_STRING;
    case CLASS_TIMESTAMP: return type_is_timestamp(type);
    case CLASS_TIME: return type->kind == TYPE_TIME;
    case CLASS_YEAR_MONTH: return type->kind == TYPE_YEAR_MONTH;
    case CLASS_DAY_TIME: return type->kind == TYPE_DAY_TIME;
    case CLASS_INTERVAL: return type_is_interval(type);
    case CLASS_ARRAY: return type->kind == TYPE_ARRAY;
    case CLASS_MAP: return type->kind == TYPE_MAP;
    case CLASS_STRUCT: return type->kind == TYPE_STRUCT;
    }
    return false;
}

static const Type *plain_string(Arena *arena, const char *collation) {
    return type_string_of(arena, STRING_PLAIN, 0, collation);
}

// The type that a class stands for when nothing says otherwise.
static const Type *class_default(const Match *match, TypeClass class) {
    Arena *arena = match->ctx->arena;
    switch (class) {
    case CLASS_INTEGRAL: return &type_int;
    case CLASS_FLOATING:
    case CLASS_NUMERIC: return &type_double;
    case CLASS_DECIMAL: return type_decimal(arena, DECIMAL_MAX_PRECISION, 18);
    case CLASS_STRING: return plain_string(arena, match->collation);
    case CLASS_TEXT: return &type_string;
    case CLASS_TIMESTAMP: return &type_timestamp;
    case CLASS_TIME: return &type_time;
    case CLASS_YEAR_MONTH: return &type_year_month;
    case CLASS_DAY_TIME:
    case CLASS_INTERVAL: return &type_day_time;
    case CLASS_ARRAY: return type_array(arena, &type_void, true);
    case CLASS_MAP: return type_map(arena, &type_void, &type_void, true);
    case CLASS_STRUCT: return type_struct(arena, (FieldList){0});
    default: return &type_void;
    }
}

// ---- Fitting one type to one pattern

typedef enum { CASTS_NONE, CASTS_OF_NULL, CASTS_IMPLICIT } Casts;

static const Type *fit(const Match *match, const Pattern *pattern, const Type *type, Casts casts);

static const Type *fit_class(const Match *match, TypeClass class, const Type *type, Casts casts) {
    Ctx *ctx = match->ctx;
    if (class_accepts(class, type)) {
        if (class == CLASS_STRING)
            return class_default(match, class);
        return class == CLASS_TEXT ? plain_string(ctx->arena, type->collation) : type;
    }
    const Type *target = class_default(match, class);
    if (type->kind == TYPE_VOID && casts != CASTS_NONE)
        return target;
    if (casts != CASTS_IMPLICIT || class == CLASS_INTEGRAL || type_is_nested(target))
        return NULL;
    if (class == CLASS_DECIMAL && type_is_numeric(type))
        return decimal_type_for(ctx->arena, type);
    return target->kind != TYPE_VOID && coerce_is_implicit(ctx, type, target) ? target : NULL;
}

static const Type *fit_type(const Match *match, const Type *target, const Type *type, Casts casts) {
    bool fits = type_equal(type, target) || (casts != CASTS_NONE && type->kind == TYPE_VOID) ||
                (casts == CASTS_IMPLICIT && coerce_is_implicit(match->ctx, type, target));
    return fits ? target : NULL;
}

static TypeKind container_kind(const Pattern *pattern) {
    return pattern->kind == PATTERN_ARRAY ? TYPE_ARRAY : TYPE_MAP;
}

static const Type *container_of(Arena *arena, const Pattern *pattern, const Type *const parts[2],
                                bool nullable) {
    return pattern->kind == PATTERN_ARRAY ? type_array(arena, parts[0], nullable)
                                          : type_map(arena, parts[0], parts[1], nullable);
}

static const Type *fit_container(const Match *match, const Pattern *pattern, const Type *type,
                                 Casts casts) {
    bool is_null = type->kind == TYPE_VOID && casts != CASTS_NONE, nullable = true;
    if (!is_null && type->kind != container_kind(pattern))
        return NULL;
    const Type *parts[2] = {0};
    for (size_t i = 0; i < pattern->parts.count; i++) {
        const Type *part = is_null ? type : type_child(type, i);
        if (!(parts[i] = fit(match, pattern->parts.items[i], part, casts)))
            return NULL;
        nullable = is_null || type->fields.items[i].nullable ||
                   (part->kind != TYPE_VOID && !type_is_nested(part) &&
                    cast_may_give_null(part, parts[i], MODE_LEGACY));
    }
    return container_of(match->ctx->arena, pattern, parts, nullable);
}

static const Type *fit_choices(const Match *match, const Pattern *pattern, const Type *type,
                               Casts casts) {
    const Type *target = casts == CASTS_NONE ? NULL : fit_choices(match, pattern, type, CASTS_NONE);
    for (size_t i = 0; !target && i < pattern->parts.count; i++)
        target = fit(match, pattern->parts.items[i], type, casts);
    return target;
}

// The type that a value must be cast to, or NULL if it cannot fit.
static const Type *fit(const Match *match, const Pattern *pattern, const Type *type, Casts casts) {
    switch (pattern->kind) {
    case PATTERN_TYPE: return fit_type(match, pattern->type, type, casts);
    case PATTERN_CLASS: return fit_class(match, pattern->class, type, casts);
    case PATTERN_CHOICE: return fit_choices(match, pattern, type, casts);
    case PATTERN_VARIABLE: return match->variables[pattern->index];
    case PATTERN_ARRAY:
    case PATTERN_MAP: return fit_container(match, pattern, type, casts);
    default: return NULL;
    }
}

static Casts casts_allowed(bool strict) { return strict ? CASTS_OF_NULL : CASTS_IMPLICIT; }

// ---- Variables

typedef struct {
    TypeList types;
    const Pattern *bound;
    bool strict;
    size_t first_argument, last_argument;
} Uses;

static void collect_uses(Match *match, const Pattern *pattern, Field value, size_t argument,
                         Uses uses[SIGNATURE_VARIABLES]) {
    if (pattern->kind == PATTERN_VARIABLE) {
        Uses *use = &uses[pattern->index];
        if (use->types.count == 0)
            use->first_argument = argument;
        use->last_argument = argument;
        use->strict |= match->arguments[argument].parameter->strict;
        if (pattern->parts.count > 0)
            use->bound = pattern->parts.items[0];
        list_push(match->ctx->arena, &use->types, value.type);
        match->nullable_variables |= (uint32_t)value.nullable << pattern->index;
        return;
    }
    for (size_t i = 0; i < pattern->parts.count; i++)
        if (pattern->kind == PATTERN_CHOICE || value.type->kind == TYPE_VOID)
            collect_uses(match, pattern->parts.items[i], value, argument, uses);
        else if (value.type->kind == container_kind(pattern))
            collect_uses(match, pattern->parts.items[i], value.type->fields.items[i], argument,
                         uses);
}

static const Type *common_type(Ctx *ctx, const Uses *uses) {
    if (!uses->strict)
        return coerce_wider(ctx, uses->types.items, uses->types.count);
    const Type *common = &type_void;
    ctx = coerce_without_ansi(ctx);
    for (size_t i = 0; common && i < uses->types.count; i++)
        common = coerce_tightest(ctx, common, uses->types.items[i]);
    return common;
}

static bool reject(Match *match, MatchOutcome outcome, size_t culprit) {
    match->outcome = outcome;
    match->culprit = culprit;
    return false;
}

static bool reject_misfit(Match *match, const Pattern *pattern, size_t culprit) {
    bool ordering = pattern->kind == PATTERN_CLASS && pattern->class == CLASS_ORDERABLE;
    return reject(match, ordering ? MATCH_NO_ORDER : MATCH_WRONG_TYPE, culprit);
}

static bool settle_variables(Match *match) {
    Uses uses[SIGNATURE_VARIABLES] = {0};
    for (size_t i = 0; i < match->count; i++) {
        const MatchedArgument *argument = &match->arguments[i];
        if (argument->given)
            collect_uses(match, argument->parameter->pattern,
                         (Field){.type = argument->given, .nullable = true}, i, uses);
    }
    for (size_t i = 0; i < SIGNATURE_VARIABLES; i++) {
        const Uses *use = &uses[i];
        if (use->types.count == 0)
            continue;
        const Type *type = common_type(match->ctx, use);
        if (!type)
            return reject(match, MATCH_NO_COMMON_TYPE, use->last_argument);
        if (use->bound && !(type = fit(match, use->bound, type, casts_allowed(use->strict))))
            return reject_misfit(match, use->bound, use->first_argument);
        match->variables[i] = type;
    }
    return true;
}

static bool needs_conversion(const Type *from, const Type *to) {
    if (from->kind != to->kind || from->fields.count != to->fields.count)
        return true;
    for (size_t i = 0; i < from->fields.count; i++)
        if (needs_conversion(type_child(from, i), type_child(to, i)))
            return true;
    return from->precision != to->precision || from->scale != to->scale;
}

void match_arguments(Match *match) {
    match->outcome = MATCH_EXACT;
    if (!settle_variables(match))
        return;
    for (size_t i = 0; i < match->count; i++) {
        MatchedArgument *argument = &match->arguments[i];
        const Parameter *parameter = argument->parameter;
        if (!argument->given)
            continue;
        argument->type =
            fit(match, parameter->pattern, argument->given, casts_allowed(parameter->strict));
        if (!argument->type) {
            reject_misfit(match, parameter->pattern, i);
            return;
        }
        if (!parameter->default_text || argument->given->kind != TYPE_VOID)
            if (needs_conversion(argument->given, argument->type))
                match->outcome = MATCH_WITH_CASTS;
    }
}

// ---- Lambdas and results

// A function that pairs two collections up fills the gaps with NULL; keys have no gaps.
static bool may_be_padding(const Match *match, const Pattern *variable) {
    const Pattern *second = match->arguments[1].parameter->pattern;
    return second->kind == PATTERN_ARRAY ||
           (second->kind == PATTERN_MAP && second->parts.items[0]->index != variable->index);
}

FieldList match_lambda_parameters(const Match *match, const Pattern *lambda) {
    FieldList fields = {0};
    for (size_t i = 0; i + 1 < lambda->parts.count; i++) {
        const Pattern *part = lambda->parts.items[i];
        bool nullable =
            part->kind == PATTERN_VARIABLE &&
            (may_be_padding(match, part) || match->nullable_variables >> part->index & 1);
        list_push(match->ctx->arena, &fields,
                  (Field){arena_printf(match->ctx->arena, "x%zu", i), match_result(match, part),
                          nullable});
    }
    return fields;
}

const Type *match_lambda_body(Match *match, const Parameter *lambda, const Type *body) {
    const Pattern *pattern = lambda->pattern->parts.items[lambda->pattern->parts.count - 1];
    Casts casts = casts_allowed(lambda->strict);
    if (pattern->kind != PATTERN_VARIABLE)
        return fit(match, pattern, body, casts);
    const Type **variable = &match->variables[pattern->index];
    if (*variable)
        return coerce_same_structure(body, *variable) ? *variable
                                                      : fit_type(match, *variable, body, casts);
    *variable = pattern->parts.count > 0 ? fit(match, pattern->parts.items[0], body, casts) : body;
    return *variable;
}

const Type *match_result(const Match *match, const Pattern *result) {
    Arena *arena = match->ctx->arena;
    size_t index = result->index;
    switch (result->kind) {
    case PATTERN_TYPE: return result->type;
    case PATTERN_CLASS: return class_default(match, result->class);
    case PATTERN_VARIABLE: return match->variables[index] ? match->variables[index] : &type_void;
    case PATTERN_ARGUMENT: return index < match->count ? match->arguments[index].type : &type_void;
    default: break;
    }
    FieldList fields = {0};
    FOR_EACH (part, result->parts)
        list_push(arena, &fields,
                  (Field){(*part)->name, match_result(match, *part), !(*part)->not_null});
    if (result->kind == PATTERN_STRUCT)
        return type_struct(arena, fields);
    const Field *last = &fields.items[fields.count - 1];
    return container_of(arena, result, (const Type *[]){fields.items[0].type, last->type},
                        last->nullable);
}
