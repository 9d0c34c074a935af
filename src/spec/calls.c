#include "spec/calls.h"

// The names that clients give to what is syntax in SQL, and the least arguments that each takes.
static const struct {
    const char *sent, *operator;
    size_t least;
} operators[] = {
    {"==", "=", 2},
    {"=", "=", 2},
    {"<=>", "<=>", 2},
    {"<", "<", 2},
    {"<=", "<=", 2},
    {">", ">", 2},
    {">=", ">=", 2},
    {"+", "+", 2},
    {"-", "-", 2},
    {"*", "*", 2},
    {"/", "/", 2},
    {"%", "%", 2},
    {"&", "&", 2},
    {"|", "|", 2},
    {"^", "^", 2},
    {"~", "~", 1},
    {"and", "and", 2},
    {"or", "or", 2},
    {"not", "not", 1},
    {"!", "not", 1},
    {"in", "in", 1},
    {"timestampadd", "timestampadd", 3},
    {"timestampdiff", "timestampdiff", 3},
};

bool spec_counts_rows(const char *name, SpecExprList arguments) {
    return name_equal_ignoring_case(name, "count") && arguments.count == 1 &&
           arguments.items[0]->kind == SPEC_EXPR_STAR &&
           arguments.items[0]->reference.name.parts.count == 0 &&
           arguments.items[0]->reference.excluded.count == 0;
}

// IGNORE NULLS, which DataFrames pass to these as one more argument.
static bool ends_with_null_rule(const char *name, SpecExprList arguments) {
    size_t count = strcmp(name, "nth_value") == 0                          ? 3
                   : strcmp(name, "lag") == 0 || strcmp(name, "lead") == 0 ? 4
                                                                           : 0;
    const SpecExpr *last =
        count > 0 && arguments.count == count ? arguments.items[count - 1] : NULL;
    return last && last->kind == SPEC_EXPR_LITERAL && last->literal->type->kind == TYPE_BOOLEAN;
}

SpecExpr *spec_dataframe_call(Arena *arena, const char *name, SpecExprList arguments) {
    if (strcmp(name, "when") == 0 && arguments.count >= 2)
        return spec_expr_new(arena, SPEC_EXPR_CASE, arguments);
    if (ends_with_null_rule(name, arguments)) {
        const Vector *ignores = arguments.items[--arguments.count]->literal;
        SpecExpr *call = spec_call(arena, name, arguments);
        call->call.ignore_nulls = vector_is_valid(ignores, 0) && vector_integer(ignores, 0);
        return call;
    }
    if (spec_counts_rows(name, arguments))
        return spec_call(arena, name, LIST_OF(arena, SpecExprList, spec_int(arena, 1)));
    for (size_t i = 0; i < COUNT_OF(operators); i++)
        if (strcmp(name, operators[i].sent) == 0 && arguments.count >= operators[i].least)
            return spec_operator(arena, operators[i].operator, arguments);
    return spec_call(arena, name, arguments);
}
