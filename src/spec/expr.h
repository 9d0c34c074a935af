// Unresolved expressions: what a front end saw, before any name or type is looked up.
#pragma once

#include "plan/plan.h"

typedef struct PythonFunction PythonFunction; // see pyworker/task.h
typedef struct Spec Spec;
typedef struct SpecExpr SpecExpr;
typedef LIST(Spec *) SpecList;
typedef LIST(SpecExpr *) SpecExprList;

// Spark Connect's number for a DataFrame. SQL has none.
typedef struct {
    bool present;
    int64_t value;
} PlanId;

// A dotted name, in one of three forms.
typedef struct {
    NameList parts;     // without their quotes
    const char *text;   // or not parsed yet: see sql_parse_name
    SpecExpr *computed; // or IDENTIFIER(...) of an expression that the parser cannot evaluate
    Origin origin;
} SpecName;

// A type, or text that names one; both are NULL where a type is optional and absent.
typedef struct {
    const Type *type;
    const char *text; // see sql_parse_schema, which also reads a single type
} SpecType;

// Each comment says what the node's `inputs` are.
typedef enum {
    SPEC_EXPR_LITERAL, // none
    SPEC_EXPR_COLUMN, // none. Also a field, a variable, a lambda's parameter, DEFAULT, current_date
    SPEC_EXPR_STAR,   // none. The parser turns the argument of count(*) into the literal 1.
    SPEC_EXPR_REGEX,  // none; the columns whose names match
    SPEC_EXPR_CALL,   // the arguments, then the WITHIN GROUP sort keys, then the FILTER condition
    SPEC_EXPR_NAMED_ARGUMENT, // the value
    SPEC_EXPR_ALIAS,          // the value
    SPEC_EXPR_CAST,           // the value
    SPEC_EXPR_CASE,           // condition, value, ..., and the ELSE value if the count is odd
    SPEC_EXPR_ROW,            // the values of (a, b): a struct, or the left side of IN
    SPEC_EXPR_EXTRACT,        // a container and a key: a[i], and (a).b with the literal 'b'
    SPEC_EXPR_VARIANT_PATH,   // the variant of v:a.b[0]
    SPEC_EXPR_UPDATE_FIELD,   // a struct, and the field's new value unless it is dropped
    SPEC_EXPR_LAMBDA,         // the body
    SPEC_EXPR_WINDOW,         // the call
    SPEC_EXPR_SORT_KEY,       // the value
    SPEC_EXPR_SUBQUERY,       // for IN, the values on its left; NOT IN is "not" around it
    // TABLE(...) as an argument of a table function: the PARTITION BY keys, then sort keys.
    SPEC_EXPR_TABLE_ARGUMENT,
    // Only among an aggregate's keys. Each input is a SPEC_EXPR_ROW of any number of keys or,
    // inside GROUPING SETS, one of these three again.
    SPEC_EXPR_ROLLUP,
    SPEC_EXPR_CUBE,
    SPEC_EXPR_GROUPING_SETS,
    SPEC_EXPR_TEXT, // none; SQL for sql_parse_expression, as from expr("a + 1")
} SpecExprKind;

// Operators and special syntax are calls, with `is_operator` set and these names:
//
//   = < <= > >= <=>          a != b and a <> b are not(a = b), as in Spark
//   + - * / % div & | ^ ~    also << >> >>>; + and - with one argument are the signs
//   and or                   two or more arguments
//   not isnull isnotnull     IS TRUE is a <=> true; IS DISTINCT FROM is not(a <=> b)
//   in                       the value, then the list
//   between                  the value, the lower bound, the upper bound
//   like ilike rlike         the value, the pattern, and any ESCAPE character
//   likeany likeall          the value, then the patterns, which are constant strings;
//   notlikeany notlikeall    with other patterns, the parser spells out the ORs or ANDs
//   concat                   a || b
//   collate                  the value, and the collation's name as a string literal
//   extract                  the field as a string literal, and the value
//   timestampadd, timestampdiff    the unit as a string literal, and the two others
//   locate substring overlay       POSITION(a IN b) and so on, in the order of those functions
//   struct                         the fields, which may be aliased
//   trim ltrim rtrim               the characters to remove, if any, and then the string
typedef struct {
    SpecName name;
    bool is_operator; // always the built-in function, whatever the session defines
    bool distinct, has_filter;
    bool ignore_nulls;
    size_t order_count;
    const PythonFunction *python; // if it comes with the call; the name is then only its label
} SpecCall;

typedef struct {
    SpecName name; // of a star, the table or struct before it; no parts for a bare one
    PlanId plan_id;
    bool is_metadata;      // COLUMN: only a metadata column will do
    SpecExprList excluded; // STAR: the columns of EXCEPT (...)
    const char *pattern;   // REGEX
} SpecReference;

typedef struct {
    NameList names;       // several for a generator
    const char *metadata; // a JSON object, or NULL
} SpecAlias;

typedef enum { SPEC_CAST_DEFAULT, SPEC_CAST_LEGACY, SPEC_CAST_ANSI, SPEC_CAST_TRY } SpecCastMode;

typedef struct {
    SpecType target;
    SpecCastMode mode;
} SpecCast;

typedef enum {
    SPEC_BOUND_UNBOUNDED_PRECEDING,
    SPEC_BOUND_PRECEDING,
    SPEC_BOUND_CURRENT_ROW,
    SPEC_BOUND_FOLLOWING, // Spark Connect's offsets are all of this kind, and may be negative
    SPEC_BOUND_UNBOUNDED_FOLLOWING,
} SpecBoundKind;

typedef struct {
    SpecBoundKind kind;
    SpecExpr *offset;
} SpecBound;

// The parser replaces the name of a window by its definition.
typedef struct {
    SpecExprList partition, order;
    bool has_frame, is_range;
    SpecBound start, end;
} SpecWindow;

typedef struct {
    SubqueryKind kind;
    Spec *query;    // or NULL for the reference of an enclosing SPEC_WITH_RELATIONS
    PlanId plan_id; // that has this id
    // SPEC_EXPR_TABLE_ARGUMENT, which has no `kind`.
    size_t partition_count;
    bool single_partition;
} SpecSubquery;

struct SpecExpr {
    SpecExprKind kind;
    SpecExprList inputs;
    Origin origin;
    union {
        const Vector *literal;   // flat, one row
        SpecReference reference; // COLUMN, STAR and REGEX
        SpecCall call;
        SpecAlias alias;
        SpecCast cast;
        NameList parameters; // LAMBDA
        const SpecWindow *window;
        // GROUPING_SETS: the a and b of GROUP BY a, b GROUPING SETS (...). If there are any, they
        // are the keys, in this order, and the sets choose among them.
        SpecExprList listed_keys;
        SortOrder order;
        SpecSubquery subquery; // SUBQUERY and TABLE_ARGUMENT
        // NAMED_ARGUMENT: the name. VARIANT_PATH: such as $.a.b[0]. UPDATE_FIELD: the dotted name
        // of the field, not parsed yet. TEXT: the SQL.
        const char *text;
    };
};

static inline SpecExpr *spec_expr_input(const SpecExpr *expr, size_t index) {
    return expr->inputs.items[index];
}

static inline bool spec_is_grouping_analytics(const SpecExpr *expr) {
    return expr->kind >= SPEC_EXPR_ROLLUP && expr->kind <= SPEC_EXPR_GROUPING_SETS;
}

// How many inputs of a call are its arguments.
static inline size_t spec_argument_count(const SpecExpr *call) {
    return call->inputs.count - call->call.order_count - call->call.has_filter;
}

SpecName spec_name_of(Arena *arena, const char *part); // of one part

SpecExpr *spec_expr_new(Arena *arena, SpecExprKind kind, SpecExprList inputs);
SpecExpr *spec_expr_unary(Arena *arena, SpecExprKind kind, SpecExpr *input); // with its origin
SpecExpr *spec_literal(Arena *arena, const Vector *literal);
SpecExpr *spec_int(Arena *arena, int32_t value);
SpecExpr *spec_string(Arena *arena, const char *value);
SpecExpr *spec_column(Arena *arena, const char *name); // dots are part of the name
SpecExprList spec_columns(Arena *arena, NameList names);
SpecExpr *spec_star(Arena *arena);
SpecExpr *spec_call(Arena *arena, const char *name, SpecExprList arguments);
SpecExpr *spec_operator(Arena *arena, const char *name, SpecExprList arguments);
SpecExpr *spec_alias(Arena *arena, SpecExpr *value, const char *name);
SpecExpr *spec_cast(Arena *arena, SpecExpr *value, const Type *type);
SpecExpr *spec_sort_key(Arena *arena, SpecExpr *value, SortOrder order);

bool spec_is_operator(const SpecExpr *expr, const char *name);
bool spec_has_subquery(const SpecExpr *expr);
