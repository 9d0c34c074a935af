// Builds calls and casts from resolved arguments: picks the overload, inserts implicit casts, and
// works out the type, nullability and label. The analyzer and the optimizer both come here.
#pragma once

#include "plan/expr.h"

typedef struct CallRequest CallRequest;

struct CallRequest {
    const char *name;
    ExprList arguments;            // a NULL pointer for each lambda
    const char *const *parameters; // NULL, or for each argument its name if it was passed by name
    NameList own_names; // empty, or for each argument its alias or its name as written, if any
    NameList metadata;  // likewise, that of the column, field or alias that it is
    Origin origin;
    // As written after the call. The result is EXPR_AGGREGATE for an aggregate, EXPR_WINDOW for a
    // window function, and EXPR_CALL for the rest, generators and rewrites included.
    bool distinct;
    ExprList within_group; // EXPR_SORT_KEYs
    Expr *filter;
    // Resolves the lambda at `index` to an EXPR_LAMBDA, once its parameter types are known. It is
    // offered all that the signature allows, and the first `required` of them must be taken.
    Status (*resolve_lambda)(const CallRequest *request, size_t index, FieldList offered,
                             size_t required, Expr **out);
    void *resolver;
};

Status bind_request(Ctx *ctx, const CallRequest *request, Expr **out);
// The short form. Operators go by their symbols: = != < <= > >= <=> + - * / % not isnull in.
Status bind_call(Ctx *ctx, const char *name, ExprList arguments, Expr **out);

EvalMode session_mode(const Ctx *ctx); // as spark.sql.ansi.enabled says

// A cast that the user wrote: checked, and labelled CAST(x AS T).
Status bind_cast(Ctx *ctx, Expr *value, const Type *to, EvalMode mode, Expr **out);
// One that Spark's rules ask for: in the session's mode, under the value's own label. Returns the
// value itself if it has that type.
Expr *bind_implicit_cast(Ctx *ctx, Expr *value, const Type *to);
// Casts each value to their wider common type, or raises DATATYPE_MISMATCH about `what`.
Status bind_common_type(Ctx *ctx, const char *what, ExprList values);
// Field `index` of a struct.
Expr *bind_get_field(Ctx *ctx, Expr *value, size_t index);
