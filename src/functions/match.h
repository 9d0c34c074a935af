// Matches the types of a call's arguments against a signature, and works out the casts they need.
#pragma once

#include "functions/signature.h"

typedef struct {
    const Parameter *parameter;
    const Type *given; // NULL for a lambda, which is matched later with match_lambda_body
    const Type *type;  // what it must be cast to
} MatchedArgument;

typedef enum {
    MATCH_EXACT, // casts change at most a collation or a nested nullability
    MATCH_WITH_CASTS,
    MATCH_WRONG_TYPE,     // the `culprit` does not fit its pattern
    MATCH_NO_COMMON_TYPE, // it shares a variable with an argument that it cannot meet
    MATCH_NO_ORDER,       // it is not `orderable`
} MatchOutcome;

typedef struct ArgumentMatch {
    Ctx *ctx;
    MatchedArgument *arguments;
    size_t count;
    const char *collation; // of every `string`
    // Filled in by match_arguments.
    MatchOutcome outcome;
    size_t culprit;
    const Type *variables[SIGNATURE_VARIABLES];
    uint32_t nullable_variables; // a bit for each that stands for a value which may be NULL
} Match;

void match_arguments(Match *match);

// What a lambda of this pattern may take as its parameters.
FieldList match_lambda_parameters(const Match *match, const Pattern *lambda);
// The type that its body must be cast to; NULL if there is none.
const Type *match_lambda_body(Match *match, const Parameter *lambda, const Type *body);
const Type *match_result(const Match *match, const Pattern *result);
