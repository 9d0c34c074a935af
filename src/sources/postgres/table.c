// Opens a table or a query, and answers the optimizer's offers.
#include "sources/postgres/table.h"

#include "formats/options.h"
#include "sources/files/table.h"
#include "sources/postgres/postgres.h"
#include "types/number_text.h"

// ---- Offers

static bool can_compute_all(Ctx *ctx, const Plan *scan, ExprList exprs) {
    FOR_EACH (expr, exprs)
        if (!postgres_can_compute(ctx, scan, *expr))
            return false;
    return true;
}

// Each partition is a query of its own, and knows nothing of the others.
static Pushdown exact_if_whole(const Plan *scan) {
    return postgres_table(scan)->partitions.count > 1 ? PUSHDOWN_HINT : PUSHDOWN_EXACT;
}

static bool offer_sample(UNUSED Ctx *ctx, const Plan *scan, SampleInfo sample) {
    return postgres_table(scan)->takes_sample && !sample.with_replacement && sample.lower == 0 &&
           sample.upper <= 1;
}

static Status offer_filters(Ctx *ctx, const Plan *scan, ExprList conjuncts, Pushdown *answers) {
    for (size_t i = 0; postgres_table(scan)->takes_filters && i < conjuncts.count; i++)
        if (postgres_can_compute(ctx, scan, conjuncts.items[i]))
            answers[i] = PUSHDOWN_EXACT;
    return OK;
}

static Pushdown offer_aggregates(Ctx *ctx, const Plan *scan, ExprList keys, ExprList aggregates) {
    bool fits = postgres_table(scan)->takes_aggregates && can_compute_all(ctx, scan, keys) &&
                can_compute_all(ctx, scan, aggregates);
    return fits ? exact_if_whole(scan) : PUSHDOWN_REFUSED;
}

static Pushdown offer_limit(Ctx *ctx, const Plan *scan, ExprList order, UNUSED int64_t count) {
    bool fits = postgres_table(scan)->takes_limit && can_compute_all(ctx, scan, order);
    return fits ? exact_if_whole(scan) : PUSHDOWN_REFUSED;
}

static Status table_statistics(UNUSED Ctx *ctx, TableSource *source, TableStatistics *out) {
    enum { GUESSED_ROWS = 100000 };
    double rows = ((const PostgresTable *)source)->row_count;
    *out = (TableStatistics){rows > 0 ? rows : GUESSED_ROWS};
    return OK;
}

// ---- Opening

// As in Spark, `dbtable` and `query` are SQL.
static Status read_relation(Ctx *ctx, SettingList options, PostgresTable *table) {
    Str name = str_trim_blanks(options_get_text(options, "dbtable", ""));
    Str query = str_trim_blanks(options_get_text(options, "query", ""));
    const char *prelude = options_get(options, "prepareQuery");
    if ((name.length > 0) == (query.length > 0))
        return raise_bad_option(ctx,
                                "Exactly one of the options `dbtable` and `query` is required.");
    if (query.length > 0 && options_get(options, "partitionColumn"))
        return raise_bad_option(ctx,
                                "The options `query` and `partitionColumn` cannot go together. "
                                "Give the query in `dbtable`, in parentheses and with an alias.");
    table->prelude = prelude ? arena_printf(ctx->arena, "%s ", prelude) : "";
    table->from = name.length > 0
                      ? str_copy(ctx->arena, name)
                      : arena_printf(ctx->arena, "(%s\n) AS query", str_copy(ctx->arena, query));
    return OK;
}

static Status read_switches(Ctx *ctx, SettingList options, PostgresTable *table) {
    table->takes_sample = table->takes_filters = table->takes_aggregates = table->takes_limit =
        true;
    TRY(options_get_flag(ctx, options, "pushDownTableSample", &table->takes_sample));
    TRY(options_get_flag(ctx, options, "pushDownPredicate", &table->takes_filters));
    TRY(options_get_flag(ctx, options, "pushDownAggregate", &table->takes_aggregates));
    return options_get_flag(ctx, options, "pushDownLimit", &table->takes_limit);
}

static bool is_plain_name(const char *text) {
    for (bool is_quoted = false; *text; text++) {
        is_quoted ^= *text == '"';
        if (!is_quoted && (ascii_is_space(*text) || strchr("(),", *text)))
            return false;
    }
    return true;
}

static Status inspect_database(Ctx *ctx, Client *client, PostgresTable *table) {
    static const char sql[] =
        "SELECT current_setting('server_encoding') = 'UTF8', EXISTS (SELECT FROM "
        "pg_catalog.pg_collation WHERE NOT collisdeterministic), (SELECT reltuples FROM "
        "pg_catalog.pg_class WHERE oid = to_regclass($1) AND relkind IN ('r', 'm', 'p'))";
    const char *name = is_plain_name(table->from) && !*table->prelude ? table->from : NULL;
    Result facts;
    TRY(client_query(ctx, client, sql, LIST_OF(ctx->arena, NameList, name), &facts));
    if (facts.values.count != 3 || !facts.values.items[0] || !facts.values.items[1])
        return raise_error(ctx, E_FAILED_JDBC__LOAD_TABLE, "PostgreSQL did not describe itself.");
    table->is_utf8 = *facts.values.items[0] == 't';
    table->has_loose_equality = *facts.values.items[1] == 't';
    const char *rows = facts.values.items[2]; // only a stored table has any, or can be sampled
    table->takes_sample &= rows && double_parse(str_of(rows), &table->row_count);
    return OK;
}

static Status settle_schema(Ctx *ctx, const SourceOptions *options, PostgresTable *table) {
    FieldList fields = {0}, custom;
    FOR_EACH (column, table->columns)
        list_push(ctx->arena, &fields, column->field);
    TRY(fields_check_unique(ctx, fields));
    TRY(fields_of_option(ctx, options->options, "customSchema", fields, &custom));
    FOR_EACH (field, custom) {
        ptrdiff_t index = fields_find(ctx, fields, field->name);
        remote_column_retype(ctx, &table->columns.items[index], field->type);
        fields.items[index] = table->columns.items[index].field;
    }
    table->source.schema = type_struct(ctx->arena, fields);
    if (options->schema && !type_same(options->schema, table->source.schema))
        return raise_as(ctx, EXCEPTION_ANALYSIS, E_UNNAMED,
                        "The schema %s is not that of the table in PostgreSQL, %s. Use the option "
                        "`customSchema` to change a column's type.",
                        type_name(ctx->arena, options->schema),
                        type_name(ctx->arena, table->source.schema));
    return OK;
}

Status postgres_open(Ctx *ctx, const SourceOptions *options, TableSource **out) {
    static const TableSourceOps ops = {
        .format = "jdbc",
        .table_statistics = table_statistics,
        .offer_sample = offer_sample,
        .offer_filters = offer_filters,
        .offer_aggregates = offer_aggregates,
        .offer_limit = offer_limit,
        .scan = postgres_scan,
    };
    PostgresTable *table = NEW(ctx->arena, PostgresTable, .source.ops = &ops);
    TRY(server_from_options(ctx, options->options, &table->server));
    TRY(read_relation(ctx, options->options, table));
    TRY(read_switches(ctx, options->options, table));
    AUTO(Client) client = {0};
    TRY(client_open(ctx, &table->server, &client));
    TRY(remote_columns(ctx, &client, table->prelude, table->from, options->options,
                       &table->columns));
    TRY(inspect_database(ctx, &client, table));
    TRY(settle_schema(ctx, options, table));
    table->source.name = is_plain_name(table->from) ? table->from : "(query)";
    *out = &table->source;
    return postgres_partitions(ctx, options->options, table);
}
