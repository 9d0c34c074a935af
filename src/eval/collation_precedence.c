#include "eval/collation_precedence.h"

#include "functions/match.h"
#include "types/collation.h"

// ---- Strength

typedef enum { STRENGTH_DEFAULT, STRENGTH_IMPLICIT, STRENGTH_EXPLICIT } Strength;

static bool is_call_to(const Expr *expr, const char *name) {
    return expr->kind == EXPR_CALL && strcmp(expr->call.name, name) == 0;
}

// What a field of the value comes from, as nearly as can be told.
static const Expr *field_source(const Expr *value, size_t index) {
    bool is_built =
        is_call_to(value, "named_struct") || (is_call_to(value, "map") && value->inputs.count == 2);
    if (!is_built)
        return value;
    return expr_input(value, value->type->kind == TYPE_STRUCT ? 2 * index + 1 : index);
}

static Status find_strength(Ctx *ctx, const Expr *expr, Strength *strongest) {
    TRY(check_limits(ctx));
    if (!type_contains(expr->type, TYPE_STRING))
        return OK;
    if (is_call_to(expr, "collate")) {
        *strongest = STRENGTH_EXPLICIT;
    } else if (expr->kind == EXPR_COLUMN || expr->kind == EXPR_VARIABLE ||
               expr->kind == EXPR_SUBQUERY ||
               (expr_role(expr) == ROLE_CAST &&
                type_contains(expr_input(expr, 0)->type, TYPE_STRING))) {
        *strongest = MAX(*strongest, STRENGTH_IMPLICIT);
    } else if (expr_role(expr) == ROLE_GET_FIELD) {
        const Expr *source = field_source(expr_input(expr, 0), expr_field_index(expr));
        TRY(find_strength(ctx, source, strongest));
    } else {
        FOR_EACH (input, expr->inputs)
            TRY(find_strength(ctx, *input, strongest));
    }
    return OK;
}

// ---- Unifying, in place, on copies of the types

// A type, or part of one, and the expression that it belongs to.
typedef struct {
    Type *type;
    const Expr *source;
} Site;

typedef LIST(Site) SiteList;

static Site site_of(Arena *arena, const Type **type, const Expr *source) {
    *type = type_copy(arena, *type);
    return (Site){(Type *)*type, source};
}

static Site site_child(Site site, size_t index) {
    bool is_whole = site.source->type->kind == site.type->kind &&
                    site.source->type->fields.count == site.type->fields.count;
    return (Site){(Type *)type_child(site.type, index),
                  is_whole ? field_source(site.source, index) : site.source};
}

static const char *collation_shown(const Type *type) {
    return type->collation ? type->collation : "UTF8_BINARY";
}

static Status find_winner(Ctx *ctx, const char *what, SiteList sites, const char **out) {
    const Type *winner = NULL, *rival = NULL;
    Strength best = STRENGTH_DEFAULT;
    FOR_EACH (site, sites) {
        if (site->type->kind != TYPE_STRING)
            continue;
        Strength strength = STRENGTH_DEFAULT;
        TRY(find_strength(ctx, site->source, &strength));
        if (!winner || strength > best) {
            winner = site->type;
            rival = NULL;
            best = strength;
        } else if (strength == best && !collations_agree(site->type, winner)) {
            rival = site->type;
        }
    }
    *out = rival ? COLLATION_INDETERMINATE : winner ? winner->collation : NULL;
    if (!rival || best != STRENGTH_EXPLICIT)
        return OK;
    return raise_error(ctx, E_COLLATION_MISMATCH__EXPLICIT,
                       "`%s` is given both COLLATE %s and COLLATE %s.", what,
                       collation_shown(winner), collation_shown(rival));
}

static Status unify_sites(Ctx *ctx, const char *what, SiteList sites) {
    const char *collation;
    TRY(find_winner(ctx, what, sites, &collation));
    size_t width = 0;
    FOR_EACH (site, sites) {
        if (site->type->kind == TYPE_STRING)
            site->type->collation = collation;
        width = MAX(width, site->type->fields.count);
    }
    for (size_t i = 0; i < width; i++) {
        SiteList children = {0};
        FOR_EACH (site, sites)
            if (i < site->type->fields.count)
                list_push(ctx->arena, &children, site_child(*site, i));
        TRY(unify_sites(ctx, what, children));
    }
    return OK;
}

Status collations_unify(Ctx *ctx, const char *what, ExprList values, TypeList types) {
    bool any_collated = false;
    FOR_EACH (type, types)
        any_collated |= type_has_collation(*type);
    SiteList sites = {0};
    for (size_t i = 0; any_collated && i < types.count; i++)
        list_push(ctx->arena, &sites, site_of(ctx->arena, &types.items[i], values.items[i]));
    return unify_sites(ctx, what, sites);
}

// ---- Calls

// The groups that follow those of the variables.
enum { GROUP_STRINGS = SIGNATURE_VARIABLES, GROUP_COMPARED, GROUP_COUNT };

static bool is_comparison(const Function *function) {
    return role_is_comparison(function->role) || function->role == ROLE_IN;
}

static void group_sites(Arena *arena, const Pattern *pattern, Site site,
                        SiteList groups[GROUP_COUNT]) {
    TypeKind kind = site.type->kind;
    if (pattern->kind == PATTERN_VARIABLE)
        list_push(arena, &groups[pattern->index], site);
    else if (pattern->kind == PATTERN_CLASS && pattern->class == CLASS_STRING &&
             kind == TYPE_STRING)
        list_push(arena, &groups[GROUP_STRINGS], site);
    else if (pattern->kind == PATTERN_CHOICE)
        FOR_EACH (choice, pattern->parts)
            group_sites(arena, *choice, site, groups);
    else if ((pattern->kind == PATTERN_ARRAY && kind == TYPE_ARRAY) ||
             (pattern->kind == PATTERN_MAP && kind == TYPE_MAP))
        for (size_t i = 0; i < pattern->parts.count; i++)
            group_sites(arena, pattern->parts.items[i], site_child(site, i), groups);
}

Status collations_unify_arguments(const char *name, const Function *function, Expr *const *values,
                                  Match *match) {
    Ctx *ctx = match->ctx;
    SiteList groups[GROUP_COUNT] = {0};
    for (size_t i = 0; i < match->count; i++) {
        MatchedArgument *argument = &match->arguments[i];
        if (!argument->given)
            continue;
        const Pattern *pattern = argument->parameter->pattern;
        Site site = site_of(ctx->arena, &argument->given, values[i]);
        if (is_comparison(function) && pattern->kind == PATTERN_CLASS &&
            pattern->class == CLASS_ANY)
            list_push(ctx->arena, &groups[GROUP_COMPARED], site);
        else
            group_sites(ctx->arena, pattern, site, groups);
    }
    for (size_t group = 0; group < GROUP_COUNT; group++)
        TRY(unify_sites(ctx, name, groups[group]));
    SiteList strings = groups[GROUP_STRINGS];
    match->collation = strings.count > 0 ? strings.items[0].type->collation : NULL;
    return OK;
}

static const char *const never_compare =
    "array ascii base64 bit_length char_length character_length collate collation concat"
    " concat_ws count elt encode format_string isnotnull isnull left len length levenshtein lpad"
    " mask named_struct octet_length overlay printf repeat reverse right rpad substr substring"
    " typeof";

// Spark finds these out while it analyzes, and the others only when it runs.
static const char *const plainly_compare =
    "contains endswith find_in_set initcap instr lcase locate lower ltrim position replace rtrim"
    " split startswith substring_index translate trim ucase upper";

Status collations_check_call(const Binding *binding) {
    for (size_t i = 0; i < binding->count; i++) {
        const Type *type = binding->arguments[i].type;
        if (!type_has_indeterminate_collation(type))
            continue;
        Str name = str_of(binding->name);
        Condition condition =
            is_comparison(binding->function) || words_include(plainly_compare, name)
                ? E_INDETERMINATE_COLLATION_IN_EXPRESSION
                : E_INDETERMINATE_COLLATION;
        if (!words_include(never_compare, name))
            return collation_require_known(binding->ctx, condition, binding->name, type);
    }
    return OK;
}
