// Generators. Each gives an array of structs, and the plan makes a row of each struct.
#include "functions/collections/lists.h"

static void bind_columns(Binding *binding, FieldList columns) {
    Arena *arena = binding->ctx->arena;
    binding->result = type_array(arena, type_struct(arena, columns), false);
}

// ---- explode and inline

static Status explode(Call *call) {
    result_wrap_in_structs(call, call->arguments[0], NULL);
    return OK;
}

static Status explode_with_positions(Call *call) {
    const Vector *lists;
    TRY(lists_pack(call, call->arguments[0], &lists));
    result_wrap_in_structs(call, lists, packed_positions(call->scratch, lists));
    return OK;
}

static Status bind_explode(Binding *binding) {
    Arena *arena = binding->ctx->arena;
    const Type *collection = binding->arguments[0].type;
    FieldList columns = {0};
    if (binding->function->kernel == explode_with_positions)
        list_push(arena, &columns, (Field){"pos", &type_int});
    list_extend(arena, &columns, collection->fields);
    if (collection->kind == TYPE_ARRAY)
        columns.items[columns.count - 1].name = "col";
    bind_columns(binding, columns);
    return bind_typed_collection(binding);
}

static Status pass_through(Call *call) {
    result_adopt(call, call->arguments[0]);
    return OK;
}

static Status bind_inline(Binding *binding) {
    const Type *given = binding->arguments[0].given;
    if (given->kind == TYPE_ARRAY && type_child(given, 0)->kind == TYPE_STRUCT)
        return OK;
    return raise_error(binding->ctx, E_DATATYPE_MISMATCH__UNEXPECTED_INPUT_TYPE,
                       "`inline` needs an array of structs, not \"%s\".",
                       type_sql(binding->ctx->arena, given));
}

// ---- stack

static Status stack(Call *call) {
    Arena *scratch = call->scratch;
    const Type *row_type = type_child(call->type, 0);
    size_t height = *(const size_t *)call->bound, width = row_type->fields.count;
    const Vector **parts = call_reserve_elements(call, height * call->count, sizeof *parts);
    if (!parts)
        return FAILED;
    const Vector **columns = RAW_ARRAY(scratch, const Vector *, width);
    for (size_t column = 0; column < width; column++) {
        for (size_t i = 0, at = 1 + column; i < height; i++, at += width)
            parts[i] = at < call->argument_count ? call->arguments[at] : NULL;
        columns[column] =
            elements_interleave(scratch, type_child(row_type, column), parts, height, call->count);
    }
    result_set_child(call, 0, elements_zip(scratch, row_type, columns, height * call->count));
    return result_set_lengths(call, height);
}

static Status stack_height(Binding *binding, size_t *out) {
    Ctx *ctx = binding->ctx;
    if (binding->arguments[0].given->kind != TYPE_INT)
        return raise_error(ctx, E_DATATYPE_MISMATCH__UNEXPECTED_INPUT_TYPE,
                           "The number of rows for `stack` must be an INT.");
    const Vector *height;
    TRY(binding_constant(binding, 0, &height));
    if (!vector_is_valid(height, 0) || vector_integer(height, 0) < 1)
        return raise_error(ctx, E_DATATYPE_MISMATCH__VALUE_OUT_OF_RANGE,
                           "The number of rows for `stack` must be positive.");
    *out = (size_t)vector_integer(height, 0);
    return OK;
}

// Only a bare NULL is cast.
static Status stack_column_type(Binding *binding, size_t column, size_t width, const Type **out) {
    Ctx *ctx = binding->ctx;
    const Type *type = &type_void;
    for (size_t i = 1 + column; i < binding->count; i += width) {
        const Type *given = binding->arguments[i].given;
        type = type->kind == TYPE_VOID ? given : type;
        if (given->kind != TYPE_VOID && !type_equal(given, type))
            return raise_error(ctx, E_DATATYPE_MISMATCH__STACK_COLUMN_DIFF_TYPES,
                               "Column %zu of `stack` would hold both \"%s\" and \"%s\".", column,
                               type_sql(ctx->arena, type), type_sql(ctx->arena, given));
    }
    for (size_t i = 1 + column; i < binding->count; i += width)
        binding->arguments[i].type = type;
    *out = type;
    return OK;
}

static Status bind_stack(Binding *binding) {
    Arena *arena = binding->ctx->arena;
    size_t *height = NEW_ARRAY(arena, size_t, 1);
    TRY(stack_height(binding, height));
    size_t width = (binding->count - 1 + *height - 1) / *height;
    FieldList columns = {0};
    for (size_t i = 0; i < width; i++) {
        Field column = {arena_printf(arena, "col%zu", i), .nullable = true};
        TRY(stack_column_type(binding, i, width, &column.type));
        list_push(arena, &columns, column);
    }
    binding->data = height;
    bind_columns(binding, columns);
    return OK;
}

const Function generator_functions[] = {
    {.names = "explode",
     .signature = "(collection array|map) -> ?",
     .flags = GENERATOR | NEVER_FAILS | NAMED_ARGUMENTS,
     .bind = bind_explode,
     .kernel = explode,
     .doc = "A row for each element (`col`) or entry (`key`, `value`). `explode_outer` gives a row "
            "of NULLs where there is none.",
     .example = {"(SELECT sum(col) FROM explode(array(3, 8)))", "11"}},
    {.names = "posexplode",
     .signature = "(collection array|map) -> ?",
     .flags = GENERATOR | NEVER_FAILS | NAMED_ARGUMENTS,
     .bind = bind_explode,
     .kernel = explode_with_positions,
     .doc = "As `explode`, after a column `pos` that counts from 0. Also `posexplode_outer`.",
     .example = {"(SELECT max(pos) FROM posexplode(array('oak', 'ash')))", "1"}},
    {.names = "inline",
     .signature = "(input array) -> $1",
     .flags = GENERATOR | NEVER_FAILS | NAMED_ARGUMENTS,
     .bind = bind_inline,
     .kernel = pass_through,
     .doc = "A row for each struct in an array, and a column for each field. Also `inline_outer`.",
     .example = {"(SELECT min(col1) FROM inline(array(('oak', 3), ('ash', 8))))", "ash"}},
    {.names = "stack",
     .signature = "(rows const int, first any, rest any...) -> ?",
     .flags = GENERATOR | HANDLES_NULLS | NEVER_NULL,
     .bind = bind_stack,
     .kernel = stack,
     .doc = "The values, laid out row by row in `rows` rows of columns `col0`, `col1` and so on.",
     .example = {"(SELECT sum(col1) FROM stack(2, 'oak', 3, 'ash', 8))", "11"}},
    {0},
};
