// Writes what was pushed down as SQL. Each function gives false, and leaves the text unusable, for
// what PostgreSQL lacks or might answer differently. Nothing that is written can raise for a row.
#include "base/hexadecimal.h"
#include "functions/cast.h"
#include "sources/postgres/table.h"
#include "types/datetime/text.h"
#include "types/decimal.h"
#include "types/number_text.h"
#include "types/utf8.h"

#include <inttypes.h>

// 0002-01-01 and 9999-01-01. Beyond them lie the values that `infinity` is read as.
enum { FIRST_SAFE_DAY = -718797, LAST_SAFE_DAY = 2932532 };

typedef struct {
    Ctx *ctx;
    const Plan *scan;
    Text sql;
} Writer;

static bool write_expr(Writer *writer, const Expr *expr);

static bool add(Writer *writer, const char *text) {
    text_add(&writer->sql, text);
    return true;
}

static bool add_cast(Writer *writer, const Type *type) {
    return add(writer, "::") && add(writer, remote_type_name(writer->ctx, type));
}

static bool is_comparable(const Writer *writer, const Type *type) {
    if (type->kind == TYPE_STRING)
        return !type->collation && postgres_table(writer->scan)->is_utf8;
    return type->kind != TYPE_ARRAY && remote_type_name(writer->ctx, type);
}

// ---- Literals

static bool is_sendable(Str text) {
    return utf8_is_valid(text) && !memchr(text.data, 0, text.length);
}

static bool write_moment(Text *sql, const Type *type, int64_t value) {
    LocalTime local = type->kind == TYPE_DATE ? (LocalTime){value} : local_from_micros(value);
    if (type->kind == TYPE_DATE)
        text_add_date(sql, value);
    else
        text_add_timestamp(sql, local);
    text_add(sql, type->kind == TYPE_TIMESTAMP ? "+00" : "");
    return local.days >= FIRST_SAFE_DAY && local.days < LAST_SAFE_DAY;
}

// Between the quotes of a typed literal.
static bool write_spelling(Text *sql, const Vector *value) {
    if (value->type->kind == TYPE_BINARY) {
        text_add(sql, "\\\\x");
        text_add_hex(sql, vector_string(value, 0), false);
        return true;
    }
    if (!type_is_floating(value->type))
        return write_moment(sql, value->type, (int64_t)vector_integer(value, 0));
    text_add_double(sql, vector_double(value, 0));
    return isfinite(vector_double(value, 0));
}

static bool write_literal(Writer *writer, const Vector *value) {
    const Type *type = value->type;
    Text *sql = &writer->sql;
    if (!is_comparable(writer, type))
        return false;
    if (!vector_is_valid(value, 0))
        return add(writer, "NULL") && add_cast(writer, type);
    if (type->kind == TYPE_BOOLEAN)
        return add(writer, vector_integer(value, 0) ? "true" : "false");
    if (type->kind == TYPE_STRING) {
        sql_add_string(sql, vector_string(value, 0));
        return is_sendable(vector_string(value, 0));
    }
    if (type_is_integral(type) || type->kind == TYPE_DECIMAL) {
        sql->length +=
            decimal_print(text_room(sql, DECIMAL_TEXT_SIZE), vector_integer(value, 0), type->scale);
        return true;
    }
    return add(writer, type->kind == TYPE_BINARY ? "E'" : "'") && write_spelling(sql, value) &&
           add(writer, "'") && add_cast(writer, type);
}

// ---- Operators

typedef enum { FOR_EQUALITY, FOR_ORDER } Purpose;

// Spark compares strings by their bytes. Equality keeps the column's collation where that agrees,
// because only then can an index serve it.
static bool write_operand(Writer *writer, const Expr *value, Purpose purpose) {
    if (!is_comparable(writer, value->type))
        return false;
    if (value->type->kind != TYPE_STRING ||
        (purpose == FOR_EQUALITY && !postgres_table(writer->scan)->has_loose_equality))
        return write_expr(writer, value);
    return add(writer, "(") && write_expr(writer, value) && add(writer, " COLLATE \"C\")");
}

// An infinity is read as a date that a row may also hold, and is then equal to it.
static bool write_as_read(Writer *writer, const Expr *value) {
    if (value->type->kind != TYPE_DATE && !type_is_timestamp(value->type))
        return write_operand(writer, value, FOR_ORDER);
    return add(writer, "(CASE ") && write_expr(writer, value) &&
           add(writer, " WHEN 'infinity' THEN '9999-12-31 23:59:59.999+00'"
                       " WHEN '-infinity' THEN '0001-01-03 00:00:00+00' ELSE ") &&
           write_expr(writer, value) && add(writer, " END)");
}

static bool write_list(Writer *writer, ExprList exprs, size_t first, const char *separator) {
    for (size_t i = first; i < exprs.count; i++)
        if (!add(writer, i > first ? separator : "") || !write_expr(writer, exprs.items[i]))
            return false;
    return true;
}

// Two columns may have collations between which PostgreSQL will not choose.
static Purpose purpose_of_equality(const Expr *test) {
    for (size_t i = 1; i < test->inputs.count; i++)
        if (expr_input(test, i)->kind != EXPR_LITERAL)
            return FOR_ORDER;
    return expr_input(test, 0)->kind == EXPR_COLUMN ? FOR_EQUALITY : FOR_ORDER;
}

static bool write_comparison(Writer *writer, const Expr *test, const char *symbol,
                             Purpose purpose) {
    size_t variables = 0;
    FOR_EACH (input, test->inputs)
        variables += (*input)->kind != EXPR_LITERAL;
    if (variables <= 1)
        return add(writer, "(") && write_operand(writer, expr_input(test, 0), purpose) &&
               add(writer, symbol) && write_list(writer, test->inputs, 1, ", ") && add(writer, ")");
    for (size_t i = 0; i < test->inputs.count; i++)
        if (!add(writer, i == 0   ? "("
                         : i == 1 ? symbol
                                  : ", ") ||
            !write_as_read(writer, expr_input(test, i)))
            return false;
    return add(writer, ")");
}

static bool literal_text(const Expr *expr, Str *out) {
    if (expr->kind != EXPR_LITERAL || expr->type->kind != TYPE_STRING || expr->type->collation ||
        !vector_is_valid(expr->literal, 0))
        return false;
    *out = vector_string(expr->literal, 0);
    return is_sendable(*out);
}

static bool write_match(Writer *writer, const Expr *value, Str pattern) {
    if (!add(writer, "(") || !write_operand(writer, value, FOR_ORDER) || !add(writer, " LIKE "))
        return false;
    sql_add_string(&writer->sql, pattern);
    return add(writer, ")");
}

// Spark refuses escapes that PostgreSQL takes, so a pattern with any stays with the engine.
static bool write_like(Writer *writer, const Expr *call) {
    Str pattern;
    return call->inputs.count == 2 && literal_text(expr_input(call, 1), &pattern) &&
           !memchr(pattern.data, '\\', pattern.length) &&
           write_match(writer, expr_input(call, 0), pattern);
}

static bool write_search(Writer *writer, const Expr *call) {
    const char *name = call->call.function->names;
    bool anywhere = strcmp(name, "contains") == 0;
    bool open_start = anywhere || strcmp(name, "endswith") == 0;
    bool open_end = anywhere || strcmp(name, "startswith") == 0;
    Str part;
    if (!(open_start || open_end) || !literal_text(expr_input(call, 1), &part))
        return false;
    Text pattern = {writer->ctx->arena};
    text_repeat(&pattern, '%', open_start);
    for (size_t i = 0; i < part.length; i++) {
        text_repeat(&pattern, '\\', strchr("%_\\", part.data[i]) != NULL);
        text_push(&pattern, part.data[i]);
    }
    text_repeat(&pattern, '%', open_end);
    return write_match(writer, expr_input(call, 0), text_str(&pattern));
}

// Only between numbers, and only where every value fits.
static bool write_cast(Writer *writer, const Expr *value, const Type *to) {
    const Type *from = value->type;
    if (!type_is_numeric(from) || !type_is_numeric(to))
        return false;
    const Type *digits = decimal_type_for(writer->ctx->arena, from);
    bool keeps_value = to->kind == TYPE_DECIMAL
                           ? !type_is_floating(from) && to->scale >= digits->scale &&
                                 to->precision - to->scale >= digits->precision - digits->scale
                           : type_is_integral(to) && from->kind <= to->kind;
    if (keeps_value) // PostgreSQL widens by itself, and can then use an index
        return write_expr(writer, value);
    return to->kind == TYPE_DOUBLE && add(writer, "(") && write_expr(writer, value) &&
           add(writer, ")::float8");
}

static bool write_wrapped(Writer *writer, const char *before, ExprList inputs,
                          const char *separator, const char *after) {
    return add(writer, before) && write_list(writer, inputs, 0, separator) && add(writer, after);
}

static bool write_call(Writer *writer, const Expr *call) {
    Purpose purpose = call->inputs.count > 0 ? purpose_of_equality(call) : FOR_ORDER;
    switch (expr_role(call)) {
    case ROLE_EQUAL: return write_comparison(writer, call, " = ", purpose);
    case ROLE_NOT_EQUAL: return write_comparison(writer, call, " <> ", purpose);
    case ROLE_NULL_SAFE_EQUAL:
        return write_comparison(writer, call, " IS NOT DISTINCT FROM ", purpose);
    case ROLE_IN:
        return call->inputs.count > 1 && write_comparison(writer, call, " IN (", purpose) &&
               add(writer, ")");
    case ROLE_LESS: return write_comparison(writer, call, " < ", FOR_ORDER);
    case ROLE_LESS_EQUAL: return write_comparison(writer, call, " <= ", FOR_ORDER);
    case ROLE_GREATER: return write_comparison(writer, call, " > ", FOR_ORDER);
    case ROLE_GREATER_EQUAL: return write_comparison(writer, call, " >= ", FOR_ORDER);
    case ROLE_NOT: return write_wrapped(writer, "(NOT ", call->inputs, "", ")");
    case ROLE_IS_NULL: return write_wrapped(writer, "(", call->inputs, "", " IS NULL)");
    case ROLE_IS_NOT_NULL: return write_wrapped(writer, "(", call->inputs, "", " IS NOT NULL)");
    case ROLE_LIKE: return write_like(writer, call);
    case ROLE_CAST: return write_cast(writer, expr_input(call, 0), call->type);
    default: return write_search(writer, call);
    }
}

static bool write_case(Writer *writer, ExprList inputs) {
    add(writer, "(CASE");
    for (size_t i = 0; i < inputs.count; i++)
        if (!add(writer, i + 1 == inputs.count ? " ELSE "
                         : i % 2               ? " THEN "
                                               : " WHEN ") ||
            !write_expr(writer, inputs.items[i]))
            return false;
    return add(writer, " END)");
}

// ---- Aggregates

// `as` is a cast for the argument, or nothing.
static bool write_application(Writer *writer, const char *name, const Expr *call, const char *as) {
    text_printf(&writer->sql, "%s(%s", name, call->call.distinct ? "DISTINCT " : "");
    add(writer, *as ? "(" : "");
    if (expr_argument_count(call) == 0)
        add(writer, "*");
    else if (call->call.distinct ? !write_as_read(writer, expr_input(call, 0))
                                 : !write_operand(writer, expr_input(call, 0), FOR_ORDER))
        return false;
    text_printf(&writer->sql, "%s%s)", *as ? ")" : "", as);
    return !call->call.has_filter ||
           (add(writer, " FILTER (WHERE ") &&
            write_expr(writer, expr_input(call, call->inputs.count - 1)) && add(writer, ")"));
}

// PostgreSQL's own average has another scale for decimals, and overflows sooner for doubles.
static bool write_average(Writer *writer, const Expr *call) {
    const char *as = call->type->kind == TYPE_DOUBLE ? "::float8" : "";
    return add(writer, "(") && write_application(writer, "sum", call, as) &&
           add(writer, *as ? " / " : "::numeric(1000,80) / ") &&
           write_application(writer, "count", call, as) && add(writer, ")");
}

static bool write_aggregate(Writer *writer, const Expr *call) {
    if (expr_argument_count(call) > 1 || call->call.order_count > 0)
        return false;
    const Type *type = call->inputs.count > 0 ? expr_input(call, 0)->type : &type_void;
    // PostgreSQL raises where a sum does not fit its type.
    bool overflows_alike = call->call.mode == MODE_ANSI || type_is_floating(call->type) ||
                           (type_is_integral(type) && type->kind != TYPE_BIGINT);
    bool is_boolean = type->kind == TYPE_BOOLEAN;
    switch (expr_role(call)) {
    case ROLE_COUNT: return write_application(writer, "count", call, "");
    case ROLE_MIN:
        return type->kind != TYPE_BINARY &&
               write_application(writer, is_boolean ? "bool_and" : "min", call, "");
    case ROLE_MAX:
        return type->kind != TYPE_BINARY &&
               write_application(writer, is_boolean ? "bool_or" : "max", call, "");
    case ROLE_SUM:
        return type_is_numeric(type) && overflows_alike &&
               write_application(writer, "sum", call, type_is_floating(type) ? "::float8" : "");
    case ROLE_AVERAGE:
        return type_is_numeric(type) && overflows_alike && write_average(writer, call);
    default: return false;
    }
}

// ---- Any expression

// Columns past the table's own are those of the grouped subquery.
static bool write_column(Writer *writer, ColumnId id) {
    RemoteColumnList stored = postgres_table(writer->scan)->columns;
    size_t index = (size_t)column_find(writer->scan->scan.columns, id);
    if (index < stored.count)
        return add(writer, stored.items[index].sql);
    text_printf(&writer->sql, "c%zu", index - stored.count);
    return true;
}

static bool write_sort_key(Writer *writer, const Expr *key) {
    return expr_input(key, 0)->kind == EXPR_COLUMN &&
           write_operand(writer, expr_input(key, 0), FOR_ORDER) &&
           add(writer, key->order.descending ? " DESC" : " ASC") &&
           add(writer, key->order.nulls_last ? " NULLS LAST" : " NULLS FIRST");
}

static bool write_expr(Writer *writer, const Expr *expr) {
    switch (expr->kind) {
    case EXPR_LITERAL: return write_literal(writer, expr->literal);
    case EXPR_COLUMN: return write_column(writer, expr->column);
    case EXPR_CALL: return write_call(writer, expr);
    case EXPR_AND: return write_wrapped(writer, "(", expr->inputs, " AND ", ")");
    case EXPR_OR: return write_wrapped(writer, "(", expr->inputs, " OR ", ")");
    case EXPR_COALESCE: return write_wrapped(writer, "coalesce(", expr->inputs, ", ", ")");
    case EXPR_CASE: return write_case(writer, expr->inputs);
    case EXPR_AGGREGATE: return write_aggregate(writer, expr);
    case EXPR_SORT_KEY: return write_sort_key(writer, expr);
    default: return false;
    }
}

bool postgres_can_compute(Ctx *ctx, const Plan *scan, const Expr *expr) {
    Writer writer = {ctx, scan, {ctx->arena}};
    return is_comparable(&writer, expr->type) && write_expr(&writer, expr);
}

// ---- The query

static void write_rows(Writer *writer, const char *partition) {
    const Plan *scan = writer->scan;
    const SampleInfo *sample = scan->scan.builder->sample;
    text_printf(&writer->sql, " FROM %s", postgres_table(scan)->from);
    if (sample) {
        add(writer, " TABLESAMPLE BERNOULLI (");
        text_add_double(&writer->sql, 100 * sample->upper);
        text_printf(&writer->sql, ") REPEATABLE (%" PRId64 ")", sample->seed);
    }
    add(writer, partition || scan->exprs.count > 0 ? " WHERE " : "");
    write_list(writer, scan->exprs, 0, " AND ");
    if (partition)
        text_printf(&writer->sql, "%s(%s)", scan->exprs.count > 0 ? " AND " : "", partition);
}

static void write_groups(Writer *writer, const char *partition) {
    const ScanBuilder *builder = writer->scan->scan.builder;
    ExprList results = list_clone(writer->ctx->arena, builder->group_by);
    list_extend(writer->ctx->arena, &results, builder->aggregates);
    add(writer, " FROM (SELECT ");
    for (size_t i = 0; i < results.count; i++) {
        const Expr *result = results.items[i];
        add(writer, i > 0 ? ", (" : "(");
        if (i < builder->group_by.count)
            write_as_read(writer, result);
        else
            write_operand(writer, result, FOR_ORDER);
        if (i < builder->group_by.count && type_is_floating(result->type))
            add(writer, " + 0"); // Spark's group of both zeros has the key 0.0
        add(writer, ")");
        add_cast(writer, result->type);
        text_printf(&writer->sql, " AS c%zu", i);
    }
    write_rows(writer, partition);
    for (size_t i = 0; i < builder->group_by.count; i++)
        text_printf(&writer->sql, "%s%zu", i > 0 ? ", " : " GROUP BY ", i + 1);
    add(writer, ") AS groups");
}

// ORDER BY looks among the results first, where `round(x, 18)` would hide a column named `round`.
static void write_result(Writer *writer, ColumnId id) {
    RemoteColumnList stored = postgres_table(writer->scan)->columns;
    size_t index = (size_t)column_find(writer->scan->scan.columns, id);
    write_column(writer, id);
    if (index < stored.count && strcmp(stored.items[index].sql, stored.items[index].stored) != 0)
        text_printf(&writer->sql, " AS %s", stored.items[index].stored);
}

const char *postgres_query(Ctx *ctx, const ScanRequest *request, const char *partition) {
    const Plan *scan = request->plan;
    const ScanBuilder *builder = scan->scan.builder;
    Writer writer = {ctx, scan, {ctx->arena}};
    text_printf(&writer.sql, "%sSELECT ", postgres_table(scan)->prelude);
    FOR_EACH (column, request->output) {
        add(&writer, column > request->output.items ? ", " : "");
        write_result(&writer, column->id);
    }
    if (builder->group_by.count + builder->aggregates.count > 0)
        write_groups(&writer, partition);
    else
        write_rows(&writer, partition);
    add(&writer, builder->order.count > 0 ? " ORDER BY " : "");
    write_list(&writer, builder->order, 0, ", ");
    if (scan->scan.limit >= 0)
        text_printf(&writer.sql, " LIMIT %" PRId64, scan->scan.limit);
    return text_finish(&writer.sql);
}
