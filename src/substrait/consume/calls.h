// Calls of every kind: reading them, and the two extensions that they resolve to.
#pragma once

#include "functions/standard/options.h"
#include "substrait/consume/consumer.h"

typedef struct {
    const char *name;      // without its signature
    const char *extension; // a URN or a URI; NULL if the plan gives none
} Declared;

typedef struct Invocation Invocation;
typedef Status Builder(Invocation *call, Expr **out);

// A standard function.
typedef struct {
    const char *names; // separated by spaces
    Builder *build;
    size_t fewest, most; // of its arguments that are values
    const char *target;  // for the builder: a function of ours
    uint64_t options;    // BIT(Option) of each that it has
    Option enumerations[3];
    const Type *result;  // to cast the target's to, or NULL
    int64_t defaults[3]; // of the arguments after the fewest
} StandardFunction;

#define HAS(option) BIT(OPTION_##option)
#define UNLIMITED SIZE_MAX

// Each ends with an entry that has no names.
extern const StandardFunction standard_numbers[], standard_texts[], standard_times[],
    standard_conditions[], standard_aggregates[];

struct Invocation {
    const Scope *scope;
    Proto *message;
    uint32_t reference;
    ProtoList retired_arguments, argument_messages, preferences;
    Proto *output_type;
    // Only for aggregates and window functions. `place` adds a call to `node`, and gives its
    // column.
    int32_t phase, invocation;
    Expr *filter;
    ExprList sorts;
    Status (*place)(Invocation *call, Expr *aggregate, Expr **out);
    void *node;

    // consume_call fills in the rest.
    Consumer *consumer;
    Ctx *ctx;
    const char *name;
    const StandardFunction *function; // NULL under Spark's URN
    ExprList arguments;               // NULL for a lambda; a column of no plan for a type
    ProtoList lambdas;                // one for each argument, or NULL
    Expr *state;                      // in a later phase, the intermediate value
    Options options;
    const Type *declared; // may be NULL
};

Status consume_call(Invocation *call, Expr **out);

static inline Expr *argument(const Invocation *call, size_t index) {
    return call->arguments.items[index];
}

static inline bool has_chosen(const Invocation *call, Option option, Choice choice) {
    return call->options.choices[option] == choice;
}

static inline bool gives_state(const Invocation *call) {
    return call->phase == Phase_INITIAL_TO_INTERMEDIATE ||
           call->phase == Phase_INTERMEDIATE_TO_INTERMEDIATE;
}

// Takes the first of the call's preferences that is among `choices`, or refuses the call.
Status choose(Invocation *call, Option option, const char *choices);
// The scale for a decimal result that the extension derives as `derived`. Where the producer has
// rules of its own, it is at least `places`, and no less than the plan declares.
int decimal_places(Invocation *call, const Type *derived, int places);

Status bind_standard(Ctx *ctx, const char *name, ExprList arguments, Options options, Expr **out);
// One of Spark's functions, with the call's lambdas and clauses.
Status bind_target(Invocation *call, const char *name, ExprList arguments, Expr **out);
// Places an aggregate or a window function. Between phases its state is our own, as a BINARY.
Status place_whole(Invocation *call, Expr *whole, Expr **out);
Status raise_arguments(const Invocation *call);

Builder build_target;   // the entry's target, with the same arguments
Builder build_as_given; // the standard layer's function of this name
Builder build_own;      // likewise, with the entry's defaults
Builder build_moment_arithmetic;
