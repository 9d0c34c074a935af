// The statistics of a data file, as the log has them.
#include "functions/cast.h"
#include "sources/delta/internal.h"
#include "types/datetime/calendar.h"
#include "types/datetime/text.h"
#include "types/number_text.h"
#include "types/utf8.h"

#include <math.h>

enum { STRING_PREFIX = 32, USUAL_COLUMNS = 32 };
enum { DIGITS_OF_A_DOUBLE = 15 }; // some writers put decimals through one

#define LAST_CHARACTER "\xf4\x8f\xbf\xbf"

// ---- Reading

// Writers cut a long string short, and some then add U+FFFD, which is not the last character.
static const Vector *string_ceiling(Arena *arena, Str text) {
    Str filler = STR("\uFFFD");
    Text ceiling = {arena};
    text_append(&ceiling, str_ends_with(text, filler)
                              ? str_slice(text, 0, text.length - filler.length)
                              : text);
    text_push(&ceiling, (char)UINT8_MAX);
    return literal_string(arena, &type_string, text_str(&ceiling));
}

static const Vector *parse_bound(Ctx *ctx, Arena *arena, const Json *json, const Type *type,
                                 bool is_maximum) {
    if (!json_is(json, type_is_numeric(type) ? JSON_NUMBER : JSON_STRING) || type->collation)
        return NULL;
    const Vector *value = literal_string(arena, &type_string, json->text);
    if (type->kind == TYPE_STRING)
        return is_maximum ? string_ceiling(arena, json->text) : value;
    // NaN is above every number, and is left out of the bounds.
    bool is_trusted =
        type_is_floating(type)       ? !is_maximum
        : type->kind == TYPE_DECIMAL ? type->precision <= DIGITS_OF_A_DOUBLE
        : type->kind == TYPE_TIMESTAMP
            ? str_ends_with(json->text, STR("Z")) ||
                  json->text.length > strlen("2024-01-31T12:00:00.000000")
            : type_is_integral(type) || type->kind == TYPE_DATE || type->kind == TYPE_TIMESTAMP_NTZ;
    if (!is_trusted || cast_vector(ctx, arena, value, type, MODE_TRY, &value) != OK)
        return NULL;
    value = vector_flatten(arena, value);
    if (!vector_is_valid(value, 0))
        return NULL;
    if (!type_is_timestamp(type))
        return value;
    int128_t micros =
        vector_integer(value, 0) + (is_maximum ? MICROS_PER_MILLI : -MICROS_PER_MILLI);
    return micros == (int64_t)micros ? literal_integer(arena, type, micros) : NULL;
}

void delta_describe_file(Ctx *ctx, Arena *arena, const LakeTable *table, const LakeFile *file,
                         IndexList fields, PartStatistics *out) {
    const DeltaTable *state = delta_of(table);
    const char *text = ((const DeltaFile *)file->entry)->statistics;
    const Json *json;
    Ctx own = *ctx;
    own.arena = arena;
    if (!text || json_parse(&own, arena, str_of(text), &json) != OK)
        return;
    FOR_EACH (index, fields) {
        if (*index >= state->schema->fields.count)
            continue;
        const Field *field = &state->schema->fields.items[*index];
        const char *name = physical_name(&own, state->mapping, field);
        ColumnStatistics *column = &out[*index].column;
        int64_t nulls = json_member_integer(json_member(json, "nullCount"), name, -1);
        column->null_count = nulls == 0 || nulls == file->row_count ? nulls : -1;
        // The digits of a FLOAT are another number as a DOUBLE.
        if (type_is_floating(field->type) && field->metadata &&
            strstr(field->metadata, KEY_TYPE_CHANGES))
            continue;
        column->minimum = parse_bound(
            &own, arena, json_member(json_member(json, "minValues"), name), field->type, false);
        column->maximum = parse_bound(
            &own, arena, json_member(json_member(json, "maxValues"), name), field->type, true);
    }
}

// ---- Writing. A bound that cannot be written is NULL.

static const char *string_bound(Arena *arena, Str text, bool is_maximum) {
    if (!utf8_is_valid(text))
        return NULL;
    size_t end = utf8_offset(text, STRING_PREFIX);
    Text bound = {arena}, json = {arena};
    text_append(&bound, str_slice(text, 0, end));
    if (is_maximum && end < text.length) {
        if (str_starts_with(str_slice(text, end, text.length), STR(LAST_CHARACTER)))
            return NULL;
        text_add(&bound, LAST_CHARACTER);
    }
    json_write_string(&json, text_str(&bound));
    return text_finish(&json);
}

static const char *time_bound(Arena *arena, const Vector *value, bool is_maximum) {
    enum { FIRST_DAY = -719162, LAST_DAY = 2932896 }; // of the years 1 to 9999
    TypeKind kind = value->type->kind;
    int64_t number = (int64_t)vector_integer(value, 0);
    int64_t days = kind == TYPE_DATE ? number : floor_divide(number, MICROS_PER_DAY);
    if (days < FIRST_DAY || days > LAST_DAY - (kind != TYPE_DATE))
        return NULL;
    Text text = {arena};
    if (kind == TYPE_DATE)
        text_add_date(&text, days);
    else
        print_moment(&text, floor_divide(number + (is_maximum ? MICROS_PER_MILLI - 1 : 0),
                                         MICROS_PER_MILLI) *
                                MICROS_PER_MILLI);
    return arena_printf(arena, "\"%s%s\"", text_finish(&text), kind == TYPE_TIMESTAMP ? "Z" : "");
}

static const char *print_bound(Ctx *ctx, const Vector *value, bool is_maximum) {
    if (!value)
        return NULL;
    const Type *type = value->type;
    if (type->kind == TYPE_STRING)
        return string_bound(ctx->arena, vector_string(value, 0), is_maximum);
    if (type->kind == TYPE_DATE || type_is_timestamp(type))
        return time_bound(ctx->arena, value, is_maximum);
    if (!type_is_numeric(type) || (type_is_floating(type) && !isfinite(vector_double(value, 0))) ||
        print_vector(ctx, ctx->arena, value, PRINT_CAST, &value) != OK)
        return NULL;
    return str_copy(ctx->arena, vector_string(value, 0));
}

// An object that is being printed, and the objects that are open inside it.
typedef struct {
    Text text;
    NameList open;
} Tree;

// Paths come in the order of the schema.
static void tree_add(Tree *tree, NameList path, const char *value) {
    size_t shared = 0;
    if (!value)
        return;
    while (shared < MIN(tree->open.count, path.count - 1) &&
           strcmp(tree->open.items[shared], path.items[shared]) == 0)
        shared++;
    text_repeat(&tree->text, '}', tree->open.count - shared);
    for (size_t i = shared; i < path.count; i++) {
        json_write_key(&tree->text, path.items[i]);
        text_add(&tree->text, i + 1 < path.count ? "{" : value);
    }
    tree->open = (NameList){path.items, path.count - 1};
}

// The property names columns, and a struct stands for all its fields.
static bool is_listed(Ctx *ctx, const DeltaTable *state, const char *listed, const char *physical) {
    for (char *rest = name_copy(ctx->arena, listed); rest;) {
        char *name = strsep(&rest, ",");
        name += strspn(name, " `");
        Str column = {name, strcspn(name, " `.")};
        FOR_EACH (field, state->schema->fields)
            if (str_equal_ignoring_case(column, str_of(field->name)) &&
                strcmp(physical_name(ctx, state->mapping, field), physical) == 0)
                return true;
    }
    return false;
}

Status delta_print_statistics(Ctx *ctx, const LakeTable *table, const WrittenFile *file,
                              Text *out) {
    static const char *const keys[] = {"minValues", "maxValues", "nullCount"};
    const char *listed = options_get(table->properties, "delta.dataSkippingStatsColumns");
    size_t most = (size_t)property_integer(table->properties, "delta.dataSkippingNumIndexedCols",
                                           USUAL_COLUMNS);
    Tree trees[COUNT_OF(keys)];
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        trees[i] = (Tree){{ctx->arena}};
        text_push(&trees[i].text, '{');
    }
    FOR_EACH (column, file->columns) {
        if (listed ? !is_listed(ctx, delta_of(table), listed, column->path.items[0])
                   : (size_t)(column - file->columns.items) >= most)
            continue;
        const char *minimum = print_bound(ctx, column->minimum, false),
                   *maximum = print_bound(ctx, column->maximum, true);
        tree_add(&trees[0], column->path, maximum ? minimum : NULL);
        tree_add(&trees[1], column->path, minimum ? maximum : NULL);
        tree_add(&trees[2], column->path,
                 arena_printf(ctx->arena, "%lld", (long long)column->null_count));
    }
    text_push(out, '{');
    json_put_integer(out, "numRecords", file->row_count);
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        json_write_key(out, keys[i]);
        text_append(out, text_str(&trees[i].text));
        text_repeat(out, '}', trees[i].open.count + 1);
    }
    text_push(out, '}');
    return check_limits(ctx);
}

const char *delta_loosen_statistics(Ctx *ctx, const char *statistics, size_t row_count) {
    Json count = {JSON_NUMBER, .text = str_of(arena_printf(ctx->arena, "%zu", row_count))};
    statistics = metadata_set_json(ctx, statistics, "numRecords", &count);
    return metadata_set_json(ctx, statistics, "tightBounds",
                             &(Json){JSON_FALSE, .text = STR("false")});
}
