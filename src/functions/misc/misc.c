// Functions about the query and its surroundings, and those that raise errors.
#include "base/settings.h"
#include "base/version.h"
#include "functions/row.h"

#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

// ---- Known when the call is bound

static Status bind_to_text(Binding *binding, const char *text) {
    binding->value = literal_string(binding->ctx->arena, &type_string, str_of(text));
    return OK;
}

static Status bind_fixed_text(Binding *binding) {
    return bind_to_text(binding, binding->function->variant);
}

static Status bind_typeof(Binding *binding) {
    return bind_to_text(binding, type_name(binding->ctx->arena, binding->arguments[0].type));
}

static Status bind_user(Binding *binding) {
    const char *name = getenv("SPARK_USER");
    struct passwd entry, *found = NULL;
    char strings[4096];
    if (!name && getpwuid_r(geteuid(), &entry, strings, sizeof strings, &found) == 0 && found)
        name = found->pw_name;
    return bind_to_text(binding, name ? name : arena_printf(binding->ctx->arena, "%u", geteuid()));
}

// ---- A row's place

enum { ROW_NUMBER_BITS = 33 };

INLINE bool partition_row(Row row) { return put_int32(row, (int32_t)row.call->partition); }

INLINE bool row_id_row(Row row) {
    uint64_t first = ((uint64_t)row.call->partition << ROW_NUMBER_BITS) + row.call->first_row;
    return put_int64(row, (int64_t)(first + row.index));
}

KERNEL(partition_id, map_dense, partition_row, SHAPE_INT32)
KERNEL(row_id, map_dense, row_id_row, SHAPE_INT64)

// ---- Raising

static Status raise_for_user(Ctx *ctx, Str message) {
    if (setting_flag(ctx, "spark.sql.legacy.raiseErrorWithoutErrorClass"))
        return raise_as(ctx, EXCEPTION_SPARK, E_UNNAMED, "%.*s", STR_ARGUMENTS(message));
    return raise_error(ctx, E_USER_RAISED_EXCEPTION, "%.*s", STR_ARGUMENTS(message));
}

static Status raise_message(Call *call) {
    const Vector *messages = call->arguments[0];
    return raise_for_user(call->ctx,
                          vector_is_valid(messages, 0) ? vector_string(messages, 0) : STR("null"));
}

static Status assert_true(Call *call) {
    const Vector *conditions = call->arguments[0];
    for (size_t i = 0; i < call->count; i++)
        if (!vector_is_valid(conditions, i) || !((const uint8_t *)conditions->data)[i])
            return raise_for_user(call->ctx, str_of(call->bound));
    return OK;
}

static Status bind_assert_true(Binding *binding) {
    Arena *arena = binding->ctx->arena;
    const char *condition = binding->arguments[0].label;
    const char *message = arena_printf(arena, "'%s' is not true!", condition);
    binding->data = message;
    binding->label = arena_printf(arena, "assert_true(%s, %s)", condition, message);
    return OK;
}

enum { POSITIONAL = NONDETERMINISTIC | READS_POSITION | NEVER_NULL | NEVER_FAILS };

const Function misc_functions[] = {
    {.names = "typeof",
     .signature = "(expr any) -> text",
     .bind = bind_typeof,
     .doc = "The name of the type of `expr`, which is not evaluated.",
     .example = {"typeof(1.50 * 2)", "decimal(5,2)"}},
    {.names = "version",
     .signature = "() -> text",
     .bind = bind_fixed_text,
     .variant = SPARK_VERSION " firesteel-" FIRESTEEL_VERSION,
     .doc = "The release of Spark that is matched, a space, and Firesteel's own.",
     .example = {"version() > '4'", "true"}},
    {.names = "current_user user session_user",
     .signature = "() -> text",
     .bind = bind_user,
     .doc = "The user that the engine runs as, or `SPARK_USER` from its environment.",
     .example = {"current_user() <> ''", "true"}},
    {.names = "current_catalog",
     .signature = "() -> text",
     .rewrite = "current_catalog()",
     .doc = "The catalog in which names are looked up.",
     .example = {"current_catalog()", "spark_catalog"}},
    {.names = "current_schema current_database",
     .signature = "() -> text",
     .rewrite = "current_schema()",
     .label = "current_schema()",
     .doc = "The database in which names are looked up.",
     .example = {"current_schema()", "default"}},
    {.names = "spark_partition_id",
     .signature = "() -> int",
     .flags = POSITIONAL,
     .kernel = partition_id,
     .label = "SPARK_PARTITION_ID()",
     .doc = "The number of the row's partition.",
     .example = {"spark_partition_id()", "0"}},
    {.names = "monotonically_increasing_id",
     .signature = "() -> bigint",
     .flags = POSITIONAL,
     .kernel = row_id,
     .doc = "A number that is unique and rises from row to row, with gaps between partitions.",
     .example = {"monotonically_increasing_id()", "0"}},
    {.names = "raise_error",
     .signature = "(message text) -> void",
     .flags = HANDLES_NULLS | ALWAYS_NULLABLE,
     .kernel = raise_message,
     .label = "raise_error(USER_RAISED_EXCEPTION, map(errorMessage, $1))",
     .doc = "Stops the query with `message`.",
     .example = {"if(1 < 2, 'fine', raise_error('broken'))", "fine"}},
    {.names = "assert_true",
     .signature = "(condition strict boolean, message text) -> void",
     .rewrite = "CASE WHEN condition THEN NULL ELSE raise_error(message) END",
     .doc = "NULL where `condition` is TRUE; otherwise it stops the query.",
     .example = {"assert_true(1 < 2) IS NULL", "true"}},
    {.names = "assert_true",
     .signature = "(condition strict boolean) -> void",
     .flags = HANDLES_NULLS | ALWAYS_NULLABLE,
     .bind = bind_assert_true,
     .kernel = assert_true},
    {0},
};
