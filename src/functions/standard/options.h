// The standard layer: Substrait's functions, where they mean something else than Spark's.
//
// Each is named standard.NAME, and its last argument is a constant that holds its Options. So the
// options take part when two calls are compared, and travel with a plan.
#pragma once

#include "functions/row.h"

typedef enum {
    NO_OPTION,
#define OPTION(id, name, choices) OPTION_##id,
#define CHOICE(word)
#include "functions/standard/options.def"
#undef OPTION
#undef CHOICE
    OPTION_COUNT,
} Option;

typedef enum {
    NO_CHOICE, // the function's own default applies
#define OPTION(id, name, choices)
#define CHOICE(word) CHOICE_##word,
#include "functions/standard/options.def"
#undef OPTION
#undef CHOICE
} Choice;

typedef struct {
    uint8_t choices[OPTION_COUNT];
    uint8_t has_scale, scale; // for decimal arithmetic, in place of the extension's rule
} Options;

const char *option_name(Option option);
const char *option_choices(Option option); // separated by spaces
// The choice that `word` spells in any letter case, if it is among `choices`; else NO_CHOICE.
Choice choice_among(const char *choices, const char *word);

const Vector *options_literal(Arena *arena, Options options);
// Moves the last argument to Binding.data.
Status bind_options(Binding *binding);

INLINE Choice call_choice(const Call *call, Option option) {
    return ((const Options *)call->bound)->choices[option];
}

INLINE bool row_chose(Row row, Option option, Choice choice) {
    return call_choice(row.call, option) == choice;
}

// For arguments outside a function's domain. `otherwise` applies when the call made no choice.
bool put_domain_error(Row row, Choice otherwise);

// The start of an entry.
#define STANDARD(name, parameters, result, more_flags)                                             \
    .names = "standard." name, .signature = "(" parameters ", options const binary) -> " result,   \
    .flags = INTERNAL | (more_flags)
