// The read relation. A table's columns are matched to the base schema's by name.
#include "eval/evaluator.h"
#include "functions/coercion.h"
#include "storage/listing.h"
#include "substrait/consume/consumer.h"
#include "types/datetime/calendar.h"

static ColumnList columns_of(Ctx *ctx, const Type *schema) {
    ColumnList columns = {0};
    FOR_EACH (field, schema->fields)
        list_push(ctx->arena, &columns, column_new(field->name, field->type, true));
    return columns;
}

// ---- Matching

// The column with the field's very name, or else with that name in another case; and not `taken`.
static ptrdiff_t find_column(ColumnList columns, const bool *taken, const char *name) {
    for (int is_loose = 0; is_loose < 2; is_loose++)
        for (size_t i = 0; i < columns.count; i++)
            if (!taken[i] && (is_loose ? name_equal_ignoring_case(columns.items[i].name, name)
                                       : strcmp(columns.items[i].name, name) == 0))
                return (ptrdiff_t)i;
    return -1;
}

// Any number may be read as the nearest DOUBLE, as Spark's own widening does.
static bool scalar_rounds(const Type *from, const Type *to) {
    if (to->kind == TYPE_FLOAT)
        return type_is_numeric(from) && from->kind != TYPE_FLOAT && from->kind > TYPE_SMALLINT;
    return type_is_exact(to) &&
           (type_is_floating(from) || (from->kind == TYPE_DECIMAL && from->scale > to->scale));
}

// Whether a cast would round, at any depth.
static bool rounds(const Type *from, const Type *to) {
    if (!type_is_nested(from) || from->kind != to->kind)
        return scalar_rounds(from, to);
    for (size_t i = 0; i < MIN(from->fields.count, to->fields.count); i++)
        if (rounds(type_child(from, i), type_child(to, i)))
            return true;
    return false;
}

// A cast may raise, but may not round.
static bool can_be_read_as(const Type *from, const Type *to) {
    if (rounds(from, to))
        return false;
    return from->kind == TYPE_STRING || coerce_same_structure(from, to) ||
           (coerce_is_assignable(from, to) && to->kind != TYPE_STRING && to->kind != TYPE_DATE);
}

// Where each field of `to` is in `from`. False unless they are structs, and it has them all.
static bool find_fields(Ctx *ctx, const Type *from, const Type *to, IndexList *out) {
    *out = (IndexList){0};
    if (from->kind != TYPE_STRUCT || to->kind != TYPE_STRUCT)
        return false;
    ColumnList members = columns_of(ctx, from);
    bool *taken = NEW_ARRAY(ctx->arena, bool, members.count);
    FOR_EACH (field, to->fields) {
        ptrdiff_t at = find_column(members, taken, field->name);
        if (at < 0)
            return false;
        taken[at] = true;
        list_push(ctx->arena, out, (size_t)at);
    }
    return true;
}

// Whether some struct in `from` has the fields that `to` names, but in other places.
static bool is_reordered(Ctx *ctx, const Type *from, const Type *to) {
    if (!type_is_nested(from) || from->kind != to->kind)
        return false;
    IndexList places;
    bool has_names = find_fields(ctx, from, to, &places);
    for (size_t i = 0; i < MIN(from->fields.count, to->fields.count); i++)
        if ((has_names && places.items[i] != i) ||
            is_reordered(ctx, type_child(from, i), type_child(to, i)))
            return true;
    return false;
}

// Nested fields go by name too, if the table has them all, and otherwise by position. This does not
// reach inside lists and maps.
static Status arrange_struct(Ctx *ctx, const Type *type, Expr **value) {
    IndexList places;
    if (!find_fields(ctx, (*value)->type, type, &places))
        return OK;
    bool moves = places.count != (*value)->type->fields.count;
    ExprList arguments = {0};
    for (size_t i = 0; i < places.count; i++) {
        const Field *field = &type->fields.items[i];
        Expr *member = bind_get_field(ctx, expr_copy(ctx, *value), places.items[i]),
             *plain = member;
        TRY(arrange_struct(ctx, field->type, &member));
        moves |= places.items[i] != i || member != plain;
        list_extend(ctx->arena, &arguments, EXPRS(ctx, expr_string(ctx, field->name), member));
    }
    ExprList whole = EXPRS(ctx, *value);
    if (!moves)
        return OK;
    TRY(bind_call(ctx, "named_struct", arguments, value));
    return null_if_any_is(ctx, whole, value);
}

static Status match_schema(Ctx *ctx, const char *table, const Type *schema, Rows *rows) {
    ColumnList columns = rows->plan->output;
    bool *taken = NEW_ARRAY(ctx->arena, bool, columns.count);
    ExprList values = {0};
    FOR_EACH (field, schema->fields) {
        ptrdiff_t at = find_column(columns, taken, field->name);
        if (at < 0)
            return raise_error(ctx, E_UNRESOLVED_COLUMN__WITHOUT_SUGGESTION,
                               "The plan reads a column `%s`, which %s does not have.", field->name,
                               table);
        taken[at] = true;
        Expr *value = expr_column(ctx, columns.items[at]);
        const Type *type = field->type->kind == TYPE_VOID ? value->type : field->type;
        TRY(arrange_struct(ctx, type, &value));
        if (is_reordered(ctx, value->type, type))
            return raise_not_built(ctx,
                                   "Reading the fields inside `%s` in another order than %s has",
                                   field->name, table);
        if (!can_be_read_as(value->type, type))
            return raise_error(ctx, E_INVALID_COLUMN_OR_FIELD_DATA_TYPE,
                               "The column `%s` of %s is %s, but the plan reads it as %s.",
                               field->name, table, type_sql(ctx->arena, value->type),
                               type_sql(ctx->arena, field->type));
        TRY(convert(ctx, type, &value));
        list_push(ctx->arena, &values, value);
    }
    rows_compute(ctx, rows, values);
    return OK;
}

static Status read_spec(Consumer *consumer, const Spec *spec, const char *name, const Type *schema,
                        Rows *out) {
    Ctx *ctx = consumer->ctx;
    *out = (Rows){0};
    if (analyze_relation(ctx, consumer->environment, spec, &out->plan) != OK) {
        if (!consumer->assumes_tables || ctx->error.condition != E_TABLE_OR_VIEW_NOT_FOUND)
            return FAILED;
        out->plan = plan_empty(ctx, columns_of(ctx, schema));
    }
    return match_schema(ctx, name, schema, out);
}

// ---- Tables

Status read_named_table(Consumer *consumer, Proto *message, const Type *schema, Rows *out) {
    Spec *table = spec_leaf(consumer->arena, SPEC_TABLE);
    TRY(consume_table_name(consumer, message, &table->table.name));
    return read_spec(consumer, table, name_quoted(consumer->ctx, table->table.name.parts), schema,
                     out);
}

Status consume_table_name(Consumer *consumer, Proto *message, SpecName *out) {
    get_NamedTable_advanced_extension(message);
    *out = (SpecName){get_NamedTable_names(message)};
    return out->parts.count > 0 ? OK : raise_unknown(consumer, NULL, "table name");
}

static Status read_iceberg_table(Consumer *consumer, Proto *message, const Type *schema,
                                 Rows *out) {
    Arena *arena = consumer->arena;
    Proto *direct = get_IcebergTable_direct(message);
    if (!direct)
        return raise_unknown(consumer, message, "metadata file");
    const char *path = get_IcebergMetadata_metadata_uri(direct);
    Spec *spec = spec_leaf(arena, SPEC_READ);
    spec->read = (SpecRead){"iceberg", LIST_OF(arena, NameList, path)};
    if (proto_has(direct, IcebergMetadata_snapshot_id))
        list_push(arena, &spec->read.options,
                  (Setting){"snapshot-id", get_IcebergMetadata_snapshot_id(direct)});
    long long millis =
        floor_divide(get_IcebergMetadata_snapshot_timestamp(direct), MICROS_PER_MILLI);
    if (proto_has(direct, IcebergMetadata_snapshot_timestamp))
        list_push(arena, &spec->read.options,
                  (Setting){"as-of-timestamp", arena_printf(arena, "%lld", millis)});
    return read_spec(consumer, spec, path, schema, out);
}

// Adds its values to `out`.
static Status read_row(const Site *site, Proto *row, bool is_retired, const Type *schema,
                       ExprList *out) {
    Consumer *consumer = site->consumer;
    ProtoList cells = is_retired ? get_StructLiteral_fields(row) : get_Record_fields(row);
    if (cells.count != schema->fields.count)
        return raise_invalid(consumer, "a row has %zu values, and its schema %zu fields.",
                             cells.count, schema->fields.count);
    for (size_t i = 0; i < cells.count; i++) {
        Expr *value;
        TRY(is_retired
                ? consume_literal(consumer, cells.items[i], &value)
                : consume_value(&(Scope){consumer, .outer = site->outer}, cells.items[i], &value));
        TRY(convert(consumer->ctx, type_child(schema, i), &value));
        list_push(consumer->arena, out,
                  bind_implicit_cast(consumer->ctx, value, type_child(schema, i)));
    }
    return OK;
}

static Status gather_constants(Ctx *ctx, ExprList cells, size_t count, Plan *values) {
    Batch batch = batch_new(ctx->arena, values->output.count, count, NULL);
    for (size_t i = 0; i < batch.width; i++) {
        Vector *column = vector_new(ctx->arena, values->output.items[i].type, 0);
        for (size_t at = i; at < cells.count; at += batch.width) {
            const Expr *cell = cells.items[at];
            const Vector *literal = cell->literal;
            if (cell->kind != EXPR_LITERAL)
                TRY(evaluate_constant(ctx, cell, &literal));
            vector_append_range(ctx->arena, column, literal, 0, 1);
        }
        batch.columns[i] = column;
        values->output.items[i].nullable = vector_may_have_nulls(column);
    }
    if (count > 0)
        list_push(ctx->arena, &values->values, batch);
    return OK;
}

static Status read_virtual_table(const Site *site, Proto *message, const Type *schema, Rows *out) {
    Ctx *ctx = site->consumer->ctx;
    bool is_retired = !proto_has(message, VirtualTable_expressions), is_constant = true;
    ProtoList rows =
        is_retired ? get_VirtualTable_values(message) : get_VirtualTable_expressions(message);
    if (!is_retired) // a producer that writes both writes the same rows
        proto_get_bytes(message, VirtualTable_values);
    ExprList cells = {0};
    FOR_EACH (row, rows)
        TRY(read_row(site, *row, is_retired, schema, &cells));
    FOR_EACH (cell, cells)
        is_constant &= expr_is_foldable(*cell);
    Plan *plan = plan_empty(ctx, columns_of(ctx, schema));
    if (is_constant)
        TRY(gather_constants(ctx, cells, rows.count, plan));
    else
        plan = plan_expand(ctx, plan_one_row(ctx), cells, plan->output);
    *out = rows_of(ctx, plan);
    return OK;
}

// ---- Files

// `out` is a pattern, as all paths of a SPEC_READ are.
static Status read_path(Consumer *consumer, Proto *item, const char **out) {
    Ctx *ctx = consumer->ctx;
    uint32_t field = FileOrFiles_uri_path;
    while (field < FileOrFiles_uri_folder && !proto_has(item, field))
        field++;
    const char *path = proto_get_name(item, field);
    if (!*path)
        return raise_unknown(consumer, NULL, "path");
    uint64_t length = (uint64_t)get_FileOrFiles_length(item);
    bool is_hidden = name_is_hidden(path_name(path));
    FileInfo file = {0};
    TRY(path_resolve(ctx, path, &file.path));
    bool is_plain = field != FileOrFiles_uri_path_glob && !path_is_web(file.path);
    *out = is_plain ? glob_escape(ctx->arena, file.path) : path;
    if (length > 0 || is_hidden)
        TRY(storage_inspect(ctx, file.path, &file));
    if (is_hidden && file.kind == ENTRY_FILE) // which the source would pass over in silence
        return raise_not_built(ctx, "Reading %s, whose name marks it as hidden,", path);
    return get_FileOrFiles_start(item) != 0 || length < (uint64_t)file.size
               ? raise_not_built(ctx, "Reading part of a file, by FileOrFiles.start and length,")
               : OK;
}

static Status read_text_options(Consumer *consumer, Proto *text, const Type *schema,
                                SpecRead *read) {
    Arena *arena = consumer->arena;
    int64_t headers = get_TextOptions_header_lines_to_skip(text);
    if (headers != 0 && headers != 1)
        return raise_not_built(consumer->ctx, "TextOptions.header_lines_to_skip above 1");
    const Setting options[] = {
        {"sep", get_TextOptions_field_delimiter(text)},
        {"quote", get_TextOptions_quote(text)},
        {"escape", get_TextOptions_escape(text)},
        {"header", headers ? "true" : "false"},
        {"mode", "FAILFAST"},
        {"multiLine", "true"},
    };
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (*options[i].value)
            list_push(arena, &read->options, options[i]);
    FieldList fields = list_clone(arena, schema->fields);
    FOR_EACH (field, fields)
        field->type = &type_string;
    read->schema.type = type_struct(arena, fields);
    return OK;
}

// Spark reads an empty field as NULL, where here only the marker is, if there is one.
static Status convert_texts(Ctx *ctx, Proto *text, const Type *schema, Rows *rows) {
    ExprList values = exprs_of_columns(ctx, rows->fields);
    for (size_t i = 0; i < values.count; i++) {
        Expr *value = expr_coalesce(ctx, EXPRS(ctx, values.items[i], expr_string(ctx, ""))),
             *is_null;
        if (proto_has(text, TextOptions_value_treated_as_null)) {
            TRY(build_comparison(ctx, "=", expr_copy(ctx, value),
                                 expr_string(ctx, get_TextOptions_value_treated_as_null(text)),
                                 &is_null));
            value = expr_case(ctx, EXPRS(ctx, is_null, expr_null(ctx, &type_string), value));
        }
        TRY(convert(ctx, type_child(schema, i), &value));
        values.items[i] = value;
    }
    rows_compute(ctx, rows, values);
    return OK;
}

static const char *format_of(Proto *item) {
    return get_FileOrFiles_parquet(item) ? "parquet"
           : get_FileOrFiles_arrow(item) ? "arrow"
           : get_FileOrFiles_orc(item)   ? "orc"
           : get_FileOrFiles_text(item)  ? "csv"
                                         : NULL;
}

// Takes the first of `items`, and those after it that can be read with it.
static Status read_run(Consumer *consumer, ProtoList *items, const Type *schema, Plan **out) {
    Spec *spec = spec_leaf(consumer->arena, SPEC_READ);
    Proto *first = items->items[0], *text = get_FileOrFiles_text(first);
    const char *format = spec->read.format = format_of(first), *path;
    do {
        TRY(read_path(consumer, items->items[0], &path));
        list_push(consumer->arena, &spec->read.paths, path);
        *items = (ProtoList){items->items + 1, items->count - 1};
    } while (!text && items->count > 0 && format_of(items->items[0]) == format);
    if (!format)
        return raise_unknown(consumer, first, "format");
    if (text)
        TRY(read_text_options(consumer, text, schema, &spec->read));
    Rows rows;
    TRY(read_spec(consumer, spec, path, text ? spec->read.schema.type : schema, &rows));
    if (text)
        TRY(convert_texts(consumer->ctx, text, schema, &rows));
    *out = fields_plan(consumer->ctx, rows);
    return OK;
}

static Status read_files(Consumer *consumer, Proto *message, const Type *schema, Rows *out) {
    Ctx *ctx = consumer->ctx;
    get_LocalFiles_advanced_extension(message);
    Plan *plan = plan_empty(ctx, columns_of(ctx, schema));
    PlanList runs = {0};
    for (ProtoList items = get_LocalFiles_items(message); items.count > 0;) {
        TRY(read_run(consumer, &items, schema, &plan));
        list_push(ctx->arena, &runs, plan);
    }
    if (runs.count > 1)
        TRY(build_union(consumer, runs, &plan));
    *out = rows_of(ctx, plan);
    return OK;
}

// DataFusion once gave only the names of a table's columns. VOID stands for whatever type each has.
static Status read_schema(Consumer *consumer, Proto *message, const Type **out) {
    Proto *schema = get_ReadRel_base_schema(message);
    if (!schema || proto_has(schema, NamedStruct_struct) ||
        !proto_has(message, ReadRel_named_table))
        return consume_schema(consumer, schema, out);
    NameList names = get_NamedStruct_names(schema);
    FieldList fields = {0};
    FOR_EACH (name, names)
        list_push(consumer->arena, &fields, (Field){*name, &type_void, true});
    *out = type_struct(consumer->arena, fields);
    return OK;
}

Status consume_read(const Site *site, Rows *out) {
    Consumer *consumer = site->consumer;
    Ctx *ctx = consumer->ctx;
    Proto *message = site->message, *source, *filter = get_ReadRel_filter(message);
    Proto *projection = get_ReadRel_projection(message);
    const Type *schema;
    TRY(read_schema(consumer, message, &schema));
    if ((source = get_ReadRel_named_table(message)))
        TRY(read_named_table(consumer, source, schema, out));
    else if ((source = get_ReadRel_virtual_table(message)))
        TRY(read_virtual_table(site, source, schema, out));
    else if ((source = get_ReadRel_local_files(message)))
        TRY(read_files(consumer, source, schema, out));
    else if ((source = get_ReadRel_iceberg_table(message)))
        TRY(read_iceberg_table(consumer, source, schema, out));
    else
        return raise_unknown(consumer, message, "table");
    Scope scope = scope_over(site, out);
    ExprList conjuncts = {0}, picked = {0};
    if (filter)
        TRY(consume_condition(&scope, filter, &conjuncts));
    out->plan = plan_filter(ctx, out->plan, conjuncts);
    TRY(consume_mask(consumer, projection, exprs_of_columns(ctx, out->fields), &picked));
    rows_compute(ctx, out, picked);
    return OK;
}
