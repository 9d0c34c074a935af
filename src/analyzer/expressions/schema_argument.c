#include "analyzer/expressions/schema_argument.h"

#include "base/settings.h"
#include "eval/evaluator.h"
#include "functions/cast.h"
#include "functions/documents/common.h"
#include "functions/variants/variants.h"
#include "sql/parser.h"
#include "types/number_text.h"
#include "types/type_json.h"

// DDL, or the JSON form of a type, which is an object or a string.
static Status parse_schema(Ctx *ctx, Str text, const Type **out) {
    Str trimmed = str_trim_blanks(text);
    bool is_json = str_starts_with(trimmed, STR("{")) || str_starts_with(trimmed, STR("\""));
    if (is_json && type_from_json(ctx, ctx->arena, text, out) == OK)
        return OK;
    if (sql_parse_schema(ctx, str_copy(ctx->arena, text), out) == OK)
        return OK;
    // Spark reports what is wrong with the text as a single type.
    Error as_either = ctx->error;
    if (sql_parse_type(ctx, str_copy(ctx->arena, text), out) == OK ||
        ctx->error.condition == as_either.condition)
        ctx->error = as_either;
    if (ctx->error.exception == EXCEPTION_PARSE)
        ctx->error.exception = EXCEPTION_ANALYSIS;
    return FAILED;
}

Status refuse_lengths(Ctx *ctx, Origin origin, const Type **schema) {
    const Type *plain = type_without_lengths(ctx->arena, *schema);
    if (!type_equal(*schema, plain) && !setting_flag(ctx, "spark.sql.legacy.charVarcharAsString"))
        return raise_at(ctx, origin, E_UNSUPPORTED_CHAR_OR_VARCHAR_AS_STRING,
                        "CHAR and VARCHAR cannot be in this schema. Use STRING.");
    *schema = plain;
    return OK;
}

Status resolve_schema_argument(Ctx *ctx, const Function *function, ExprList arguments) {
    size_t at = function->bind == bind_record_parsing ? 1
                : function->bind == bind_variant_get  ? 2
                                                      : SIZE_MAX;
    if (at >= arguments.count || !arguments.items[at])
        return OK;
    const Expr *schema = arguments.items[at];
    const Vector *text = NULL;
    if (schema->type->kind == TYPE_STRING && expr_is_foldable(schema))
        TRY(evaluate_constant(ctx, schema, &text));
    if (!text || !vector_is_valid(text, 0))
        return raise_at(ctx, schema->origin, E_INVALID_SCHEMA__NON_STRING_LITERAL,
                        "A schema must be a constant string that is not NULL.");
    const Type *type;
    TRY(parse_schema(ctx, vector_string(text, 0), &type));
    TRY(refuse_lengths(ctx, schema->origin, &type));
    arguments.items[at] = expr_null(ctx, type_as_nullable(ctx->arena, type));
    return OK;
}
