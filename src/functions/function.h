// A function's entry in the registry, and the two moments in its life: binding and calling.
#pragma once

#include "vector/compare.h"

typedef struct Function Function;
typedef struct AggregateOps AggregateOps;
typedef struct WindowOps WindowOps;

// What an invalid argument or an overflow does: see row_fail in row.h.
typedef enum { MODE_ANSI, MODE_LEGACY, MODE_TRY } EvalMode;

// ---- Binding: once for each call in a query, after its arguments have matched the signature

typedef struct {
    const Type *type;  // what the kernel gets; `bind` may change it to ask for a cast
    const Type *given; // what the caller wrote
    bool nullable;
    bool foldable;             // binding_constant can give its value
    bool literal;              // written as one, rather than only foldable
    bool defaulted;            // the caller left it out
    const char *label;         // as it appears in a generated column name
    const char *name;          // a column's or a struct field's own name; else NULL
    const char *metadata;      // likewise
    const Vector *replacement; // `bind` may set it, to pass this literal instead
    SortOrder order;           // of a WITHIN GROUP key
} Argument;

typedef struct Binding Binding;

struct Binding {
    Ctx *ctx;
    const Function *function; // `bind` may switch to another entry, to pick a kernel
    const char *name;         // the one that was called, in lower case
    Argument *arguments;
    size_t count;       // `bind` may lower it, to drop arguments that the kernel does not need
    size_t order_count; // the last arguments are this many WITHIN GROUP keys
    bool distinct;
    // The signature and flags fill these in, and `bind` may change them.
    const Type *result;
    bool nullable;
    EvalMode mode;
    const char *label;   // NULL for the usual one
    const void *data;    // anything in ctx->arena; it becomes Call.bound
    const Vector *value; // if `bind` sets it, the whole call is this literal
    Status (*fold)(Binding *binding, size_t index, const Vector **out);
};

// The value of a foldable argument, cast to its `type`, as a literal.
static inline Status binding_constant(Binding *binding, size_t index, const Vector **out) {
    return binding->fold(binding, index, out);
}

// The same, unwrapped. For NULL, the string has no `data` and the integer is zero.
Status binding_str(Binding *binding, size_t index, Str *out);
Status binding_integer(Binding *binding, size_t index, int64_t *out);

// Gives this one call a copy of its entry, to change.
Function *binding_own_function(Binding *binding);

// Raises unless values of the type can be compared.
Status binding_require_order(const Binding *binding, const Type *type);

// ---- Calling: one Call for each worker, reused from batch to batch

typedef struct Call Call;

struct Call {
    Ctx *ctx;
    const Function *function;
    EvalMode mode;
    const void *bound;
    const Type *type; // the result's
    size_t argument_count;
    const Type *const *types;       // each argument's; a lambda's is that of its body
    const Vector *const *constants; // the literal, for each argument that is one; else NULL
    void *state;                    // from `prepare`, in ctx->arena; arena_defer frees the rest

    // For each batch. There is at least one row, and there may be more than BATCH_ROWS.
    Arena *scratch;
    size_t count;
    const Vector **arguments; // flat, unless a flag says otherwise; NULL for a lambda
    // A new flat vector. Unless the function HANDLES_NULLS, it is already NULL wherever an argument
    // is, and those rows need no computing. A kernel fills it in, or points `result` elsewhere.
    Vector *result;
    Text text;          // see row_text
    uint32_t partition; // Spark's partition number, and the place in it of row 0; only for
    uint64_t first_row; // functions that READ_POSITION

    // Evaluates the lambda at `argument` for `count` rows. `parameters` has a vector for each
    // parameter that the signature allows. Row i sees the columns of the call's row `owners[i]`.
    Status (*run_lambda)(Call *call, size_t argument, const Vector *const *parameters,
                         const uint32_t *owners, size_t count, const Vector **out);

    // Aggregates only.
    Arena *heap;             // for states that grow; lasts as long as they do
    const SortOrder *orders; // of WITHIN GROUP, whose keys are the last `order_count` arguments
    size_t order_count;
};

typedef Status Kernel(Call *call);

// ---- The entry

typedef enum {
    HANDLES_NULLS = 1 << 0, // without it, a NULL argument gives NULL; an aggregate skips the row
    NEVER_NULL = 1 << 1,    // without these two, the result is nullable when an argument is
    ALWAYS_NULLABLE = 1 << 2,
    NEVER_FAILS = 1 << 3,      // raises for no input, so it may be reordered and run on spare rows
    NONDETERMINISTIC = 1 << 4, // never folded, shared or moved
    READS_POSITION = 1 << 5,   // uses `partition` and `first_row`, so it sees rows in order
    TRY_MODE = 1 << 6,         // runs in MODE_TRY, and is always nullable
    TAKES_NARROW = 1 << 7,     // arguments may be ENCODING_NARROW
    TAKES_ENCODED = 1 << 8,    // arguments come in any encoding, and `result` is not made for it
    GENERATOR = 1 << 9,        // gives an array of structs, each of which becomes a row
    ORDER_SENSITIVE = 1 << 10, // an aggregate that must see its rows in order
    INTERNAL = 1 << 11,        // left out of SHOW FUNCTIONS and the docs
    NAMED_ARGUMENTS = 1 << 12, // a call may say `name => value`
    WITHIN_GROUP = 1 << 13,    // an aggregate that takes that clause; its keys follow the arguments
    KEEPS_LITERALS = 1 << 14,  // literals after the first argument stay ENCODING_CONSTANT
    IGNORES_DUPLICATES = 1 << 15, // an aggregate that is cheaper when it is made DISTINCT
    RUNS_PYTHON = 1 << 16, // may have side effects, so it runs for every row and for no other
} FunctionFlag;

// The functions that the optimizer, the sources and the executor reason about.
typedef enum {
    ROLE_NONE,
    ROLE_EQUAL,
    ROLE_NOT_EQUAL,
    ROLE_LESS,
    ROLE_LESS_EQUAL,
    ROLE_GREATER,
    ROLE_GREATER_EQUAL,
    ROLE_NULL_SAFE_EQUAL,
    ROLE_NOT,
    ROLE_IS_NULL,
    ROLE_IS_NOT_NULL,
    ROLE_IN, // the value, then the list
    ROLE_ADD,
    ROLE_SUBTRACT,
    ROLE_MULTIPLY,
    ROLE_DIVIDE,
    ROLE_LIKE,
    ROLE_STARTS_WITH,
    ROLE_GET_FIELD, // the struct, then the field's position as an INT literal
    ROLE_CAST,
    ROLE_COUNT, // count(*) has no arguments
    ROLE_SUM,
    ROLE_AVERAGE,
    ROLE_MIN,
    ROLE_MAX,
    ROLE_ROW_NUMBER,
    ROLE_RANK,
    ROLE_DENSE_RANK,
} Role;

// Entries that share a name are overloads, tried in order: first for an exact match, then with
// implicit casts. signature.h has the grammar of signatures. Some examples:
//     (str string, pos int, len int = 2147483647) -> string
//     (left T:integral, right T) -> T
//     (sep string, values string...) -> string
//     (expr decimal, scale const int?) -> ?            `bind` works the result out
//     (array array<T>, func lambda(T, int?) -> U) -> array<U>
// An entry has one of `kernel`, `aggregate`, `window` and `rewrite`.
struct Function {
    const char *names; // separated by spaces
    const char *signature;
    unsigned flags;
    Role role;
    Status (*bind)(Binding *binding); // optional
    Status (*prepare)(Call *call);    // optional; once for each worker, before the first row
    Kernel *kernel;
    const AggregateOps *aggregate;
    const WindowOps *window;
    const char *rewrite; // a SQL expression over the parameters' names, which the analyzer expands
    const void *variant; // tells apart entries that share a kernel
    // The generated column name, where it is not name(arguments): $0 is the name that was called,
    // $1 the first argument, $+ the others, and $* all of them, as in "($1 + $2)".
    const char *label;
    const char *doc; // on the first overload
    struct {
        const char *call, *result; // the result as CAST(... AS STRING) prints it
    } example;
    const char *metadata; // of a column that it computes: a JSON object, or NULL
};
