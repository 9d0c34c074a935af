// NOT and the tests for NULL. The evaluator does AND and OR itself, since they skip rows.
#include "functions/row.h"

INLINE bool not_row(Row row) { return PUT(uint8_t, row, ARG(uint8_t, row, 0) ^ 1); }
KERNEL(negate, map_dense, not_row, SHAPE_INT8)

static Status test_null(Call *call) {
    bool wanted = call->function->role == ROLE_IS_NOT_NULL;
    const uint8_t *validity = (const uint8_t *)vector_validity(call->scratch, call->arguments[0]);
    size_t words = (call->count + 7) / 8;
    uint64_t *flags = RAW_ARRAY(call->scratch, uint64_t, words);
    if (!validity)
        memset(flags, wanted, call->count);
    for (size_t i = 0; validity && i < words; i++)
        flags[i] = bitmap_spread_byte(wanted ? validity[i] : (uint8_t)~validity[i]);
    call->result = vector_wrap(call->scratch, &type_boolean, flags, call->count);
    return OK;
}

const Function logic_functions[] = {
    {.names = "not !",
     .signature = "(expr boolean) -> boolean",
     .flags = NEVER_FAILS,
     .role = ROLE_NOT,
     .kernel = negate,
     .label = "(NOT $1)",
     .doc = "The opposite of `expr`.",
     .example = {"NOT 2 < 1", "true"}},
    {.names = "and",
     .signature = "(expr1 boolean, expr2 boolean) -> boolean",
     .rewrite = "expr1 AND expr2",
     .label = "($1 AND $2)",
     .doc = "Whether both hold. FALSE wins over NULL.",
     .example = {"NULL AND 2 < 1", "false"}},
    {.names = "or",
     .signature = "(expr1 boolean, expr2 boolean) -> boolean",
     .rewrite = "expr1 OR expr2",
     .label = "($1 OR $2)",
     .doc = "Whether either holds. TRUE wins over NULL.",
     .example = {"NULL OR 1 < 2", "true"}},
    {.names = "isnull",
     .signature = "(expr any) -> boolean",
     .flags = HANDLES_NULLS | NEVER_NULL | NEVER_FAILS | TAKES_ENCODED,
     .role = ROLE_IS_NULL,
     .kernel = test_null,
     .label = "($1 IS NULL)",
     .doc = "Whether `expr` is NULL.",
     .example = {"isnull('')", "false"}},
    {.names = "isnotnull",
     .signature = "(expr any) -> boolean",
     .flags = HANDLES_NULLS | NEVER_NULL | NEVER_FAILS | TAKES_ENCODED,
     .role = ROLE_IS_NOT_NULL,
     .kernel = test_null,
     .label = "($1 IS NOT NULL)",
     .doc = "Whether `expr` has a value.",
     .example = {"isnotnull('')", "true"}},
    {.names = "between",
     .signature = "(expr any, lowest any, highest any) -> boolean",
     .rewrite = "expr >= lowest AND expr <= highest",
     .doc = "Whether `expr` lies from `lowest` to `highest`, both included.",
     .example = {"9 BETWEEN 1 AND 9", "true"}},
    {0},
};
