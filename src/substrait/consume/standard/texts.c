// The standard string functions, and the names that DataFusion has for some.
#include "eval/evaluator.h"
#include "substrait/consume/calls.h"

static bool is_case_sensitive(const Invocation *call) {
    return has_chosen(call, OPTION_CASE_SENSITIVITY, NO_CHOICE) ||
           has_chosen(call, OPTION_CASE_SENSITIVITY, CHOICE_CASE_SENSITIVE);
}

// So that Spark's function can prepare for it.
static Status fold_constant(Ctx *ctx, Expr **value) {
    const Vector *literal;
    if ((*value)->kind == EXPR_LITERAL || !expr_is_foldable(*value))
        return OK;
    TRY(evaluate_constant(ctx, *value, &literal));
    *value = expr_literal(ctx, literal);
    return OK;
}

static Status build_match(Invocation *call, Expr **out) {
    Ctx *ctx = call->ctx;
    for (Expr **value = call->arguments.items; value < call->arguments.items + 2; value++) {
        if (!is_case_sensitive(call))
            TRY(bind_standard(ctx, "fold", EXPRS(ctx, *value), call->options, value));
        TRY(fold_constant(ctx, value));
    }
    return build_target(call, out);
}

// The standard's has no escape character. DataFusion gives one, or NULL for a backslash.
static Status build_like(Invocation *call, Expr **out) {
    Ctx *ctx = call->ctx;
    Expr **pattern = &call->arguments.items[1];
    if (call->arguments.count == 2)
        TRY(bind_call(ctx, "replace",
                      EXPRS(ctx, *pattern, expr_string(ctx, "\\"), expr_string(ctx, "\\\\")),
                      pattern));
    else if (argument(call, 2)->kind == EXPR_LITERAL && argument(call, 2)->nullable)
        call->arguments.count = 2;
    return build_match(call, out);
}

// The `concat` of DuckDB and of DataFusion skips NULLs.
static Status build_concat(Invocation *call, Expr **out) {
    Ctx *ctx = call->ctx;
    bool skips_nulls =
        has_chosen(call, OPTION_NULL_HANDLING, NO_CHOICE)
            ? call->consumer->producer != PRODUCER_OTHER && strcmp(call->name, "concat") == 0
            : has_chosen(call, OPTION_NULL_HANDLING, CHOICE_IGNORE_NULLS);
    ExprList arguments = skips_nulls ? EXPRS(ctx, expr_string(ctx, "")) : (ExprList){0};
    list_extend(ctx->arena, &arguments, call->arguments);
    return bind_call(ctx, skips_nulls ? "concat_ws" : "concat", arguments, out);
}

static Status build_substring(Invocation *call, Expr **out) {
    const Expr *start = argument(call, 1);
    call->name = "substring";
    bool is_positive = start->kind == EXPR_LITERAL && type_is_integral(start->type) &&
                       !start->nullable && vector_integer(start->literal, 0) > 0;
    return is_positive ? build_target(call, out) : build_own(call, out);
}

static Status build_trim(Invocation *call, Expr **out) {
    if (call->arguments.count == 2)
        call->arguments = EXPRS(call->ctx, argument(call, 1), argument(call, 0));
    return build_target(call, out);
}

static Status build_case_change(Invocation *call, Expr **out) {
    return has_chosen(call, OPTION_CHAR_SET, CHOICE_ASCII_ONLY) ? build_own(call, out)
                                                                : build_target(call, out);
}

static Status build_replace(Invocation *call, Expr **out) {
    return is_case_sensitive(call) ? build_target(call, out) : build_own(call, out);
}

// With no separator, the text is one piece.
static Status build_split(Invocation *call, Expr **out) {
    Ctx *ctx = call->ctx;
    Expr **separator = &call->arguments.items[1];
    TRY(convert(ctx, &type_string, separator));
    *separator = expr_coalesce(ctx, EXPRS(ctx, *separator, expr_string(ctx, "")));
    return build_own(call, out);
}

static Status build_regex(Invocation *call, Expr **out) {
    TRY(choose(call, OPTION_CASE_SENSITIVITY, "CASE_SENSITIVE CASE_INSENSITIVE"));
    return build_own(call, out);
}

#define CASE HAS(CASE_SENSITIVITY)
#define REGEX (CASE | HAS(MULTILINE) | HAS(DOTALL) | HAS(LOOKAROUND))

const StandardFunction standard_texts[] = {
    {"like", build_like, 2, 3, "like", CASE},
    {"ilike", build_like, 2, 3, "ilike"},
    {"contains", build_match, 2, 2, "contains", CASE},
    {"starts_with", build_match, 2, 2, "startswith", CASE},
    {"ends_with", build_match, 2, 2, "endswith", CASE},
    {"concat str_concat", build_concat, 1, UNLIMITED, .options = HAS(NULL_HANDLING)},
    {"concat_ws", build_target, 2, UNLIMITED, "concat_ws"},
    {"substring substr", build_substring, 2, 3, "substring", HAS(NEGATIVE_START),
     .defaults = {INT32_MAX}},
    {"left", build_target, 2, 2, "left"},
    {"right", build_target, 2, 2, "right"},
    {"lpad", build_target, 2, 3, "lpad"},
    {"rpad", build_target, 2, 3, "rpad"},
    {"center", build_own, 3, 3, .options = HAS(PADDING)},
    {"trim btrim", build_trim, 1, 2, "trim", HAS(SPACES_ONLY)},
    {"ltrim", build_trim, 1, 2, "ltrim", HAS(SPACES_ONLY)},
    {"rtrim", build_trim, 1, 2, "rtrim", HAS(SPACES_ONLY)},
    {"lower", build_case_change, 1, 1, "lower", HAS(CHAR_SET) | HAS(FULL_UNICODE)},
    {"upper", build_case_change, 1, 1, "upper", HAS(CHAR_SET) | HAS(FULL_UNICODE)},
    {"swapcase capitalize title initcap", build_own, 1, 1, .options = HAS(CHAR_SET)},
    {"char_length character_length", build_target, 1, 1, "length", .result = &type_bigint},
    {"bit_length", build_target, 1, 1, "bit_length", .result = &type_bigint},
    {"octet_length", build_target, 1, 1, "octet_length", .result = &type_bigint},
    {"repeat", build_target, 2, 2, "repeat"},
    {"reverse", build_target, 1, 1, "reverse"},
    {"replace", build_replace, 3, 3, "replace", CASE},
    {"replace_slice", build_own, 4, 4},
    {"strpos count_substring", build_own, 2, 2, .options = CASE},
    {"string_split", build_split, 2, 2},
    {"regexp_count_substring", build_regex, 2, 3, .options = REGEX, .defaults = {1}},
    {"regexp_match_substring", build_regex, 2, 5, .options = REGEX, .defaults = {1, 1, 0}},
    {"regexp_match_substring_all", build_regex, 4, 4, .options = REGEX},
    {"regexp_replace", build_regex, 3, 5, .options = REGEX, .defaults = {1, 0}},
    {"regexp_string_split", build_regex, 2, 2, .options = REGEX},
    {"regexp_strpos", build_regex, 4, 4, .options = REGEX},
    {0},
};
