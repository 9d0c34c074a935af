// Cuts a table into ranges of one column, exactly where Spark does.
#include "formats/options.h"
#include "functions/cast.h"
#include "sources/files/table.h"
#include "sources/postgres/postgres.h"
#include "sources/postgres/table.h"
#include "types/datetime/text.h"

#include <inttypes.h>

enum { MOST_PARTITIONS = 100000 };

static Status read_bound(Ctx *ctx, SettingList options, const char *key, const Type *type,
                         int64_t *out) {
    if (type_is_numeric(type))
        return options_get_integer(ctx, options, key, out);
    const Vector *bound =
        literal_string(ctx->arena, &type_string, options_get_text(options, key, ""));
    TRY(cast_vector(ctx, ctx->arena, bound, type, MODE_ANSI, &bound));
    *out = (int64_t)vector_integer(vector_flatten(ctx->arena, bound), 0);
    return OK;
}

static const char *print_bound(Ctx *ctx, const Type *type, int64_t value) {
    if (type_is_numeric(type))
        return arena_printf(ctx->arena, "%" PRId64, value);
    Text text = {ctx->arena};
    if (type->kind == TYPE_DATE)
        text_add_date(&text, value);
    else
        text_add_timestamp(&text, local_from_micros(value));
    return arena_printf(ctx->arena, "'%s%s'", text_finish(&text),
                        type->kind == TYPE_TIMESTAMP ? "+00" : "");
}

// The first and the last range are open, so the bounds leave no row out.
static void add_ranges(Ctx *ctx, PostgresTable *table, const RemoteColumn *column, int64_t lower,
                       int64_t upper, int64_t wanted) {
    int128_t span = (int128_t)upper - lower, count = MIN(span, wanted);
    if (count <= 1)
        return;
    int128_t stride = span / count, start = lower + (span % count + 1) / 2;
    const char *previous = NULL, *name = column->sql;
    for (int128_t i = 1; i < count; i++) {
        const char *next = print_bound(ctx, column->field.type, (int64_t)(start + i * stride));
        list_push(ctx->arena, &table->partitions,
                  previous
                      ? arena_printf(ctx->arena, "%s >= %s AND %s < %s", name, previous, name, next)
                      : arena_printf(ctx->arena, "%s < %s OR %s IS NULL", name, next, name));
        previous = next;
    }
    list_push(ctx->arena, &table->partitions, arena_printf(ctx->arena, "%s >= %s", name, previous));
}

static Status find_column(Ctx *ctx, const PostgresTable *table, const char *name,
                          const RemoteColumn **out) {
    Str text = str_of(name);
    if (text.length > 2 && name[0] == '"' && name[text.length - 1] == '"')
        name = str_copy(ctx->arena, str_slice(text, 1, text.length - 1));
    ptrdiff_t index = fields_find(ctx, table->source.schema->fields, name);
    const Type *type = index < 0 ? &type_void : type_child(table->source.schema, (size_t)index);
    if (!type_is_numeric(type) && type->kind != TYPE_DATE && !type_is_timestamp(type))
        return raise_as(ctx, EXCEPTION_ANALYSIS, E_UNNAMED,
                        "The partition column `%s` must be a number, a date or a timestamp in %s.",
                        name, type_name(ctx->arena, table->source.schema));
    *out = &table->columns.items[index];
    return OK;
}

Status postgres_partitions(Ctx *ctx, SettingList options, PostgresTable *table) {
    FOR_EACH (option, options)
        if (strcmp(option->key, POSTGRES_PREDICATE_OPTION) == 0)
            list_push(ctx->arena, &table->partitions, name_copy(ctx->arena, option->value));
    const char *name = options_get(options, "partitionColumn");
    int given =
        !!name + !!options_get(options, "lowerBound") + !!options_get(options, "upperBound");
    if (given == 0 || table->partitions.count > 0)
        return OK;
    if (given < 3 || !options_get(options, "numPartitions"))
        return raise_bad_option(ctx,
                                "The options `partitionColumn`, `lowerBound`, `upperBound` and "
                                "`numPartitions` go together: give all or none.");
    const RemoteColumn *column;
    int64_t lower = 0, upper = 0, count = 0;
    TRY(find_column(ctx, table, name, &column));
    TRY(read_bound(ctx, options, "lowerBound", column->field.type, &lower));
    TRY(read_bound(ctx, options, "upperBound", column->field.type, &upper));
    TRY(options_get_integer(ctx, options, "numPartitions", &count));
    if (count < 1 || count > MOST_PARTITIONS)
        return raise_bad_option(ctx, "The option `numPartitions` must be from 1 to %d.",
                                MOST_PARTITIONS);
    if (lower > upper && count > 1)
        return raise_bad_option(ctx, "The option `lowerBound` is greater than `upperBound`.");
    add_ranges(ctx, table, column, lower, upper, count);
    return OK;
}
