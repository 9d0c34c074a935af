#include "session/clients/parameters.h"

#include "plan/rewrite.h"
#include "session/commands/targets.h"
#include "sql/lexer.h"
#include "sql/parser.h"
#include "sql/substitution.h"

typedef struct {
    const char *text; // with its variables substituted
    FieldList fields;
    Map by_offset; // of each marker in the text: the index of its field
    bool are_named;
} Markers;

// A colon that clings to what is before it belongs to a path or a type, as in v:a or struct<a:int>.
static bool is_named_marker(const char *text, const Token *token) {
    const char *at = token->text.data;
    return token_is_symbol(token, ':') && token[1].kind == TOKEN_WORD &&
           token[1].text.data == at + 1 &&
           (at == text || !(ascii_is_word(at[-1]) || strchr("`)]:", at[-1])));
}

// These take no NULL, which otherwise stands in for a value.
static bool wants_count(const Token *before) {
    return str_equal_ignoring_case(before->text, STR("LIMIT")) ||
           str_equal_ignoring_case(before->text, STR("OFFSET"));
}

static Status find_markers(Ctx *ctx, const char *sql, Markers *out) {
    Arena *arena = ctx->arena;
    *out = (Markers){.by_offset = {arena}};
    TRY(sql_substitute_variables(ctx, sql, &out->text));
    TokenList tokens = sql_tokenize(arena, out->text).tokens;
    Map by_name = {arena};
    FOR_EACH (token, tokens) {
        bool is_named = is_named_marker(out->text, token);
        if (!is_named && !token_is_symbol(token, '?'))
            continue;
        out->are_named |= is_named;
        const char *name = is_named ? str_copy(arena, token[1].text)
                                    : arena_printf(arena, "%zu", out->fields.count);
        void **known = map_slot(&by_name, str_of(name));
        if (!*known) {
            bool is_count = token > tokens.items && wants_count(token - 1);
            *known = NEW(arena, size_t, out->fields.count);
            list_push(arena, &out->fields, {name, is_count ? &type_int : &type_void, true});
        }
        *map_slot_id(&out->by_offset, (uint64_t)(token->text.data - out->text)) = *known;
    }
    return check_limits(ctx);
}

static SpecExpr *argument_of(Arena *arena, const char *name, const Vector *value) {
    SpecExpr *argument =
        spec_expr_unary(arena, SPEC_EXPR_NAMED_ARGUMENT, spec_literal(arena, value));
    argument->text = name;
    return argument;
}

static bool is_command(const Spec *spec, CommandKind kind) {
    return spec->kind == SPEC_COMMAND && spec->command->kind == kind;
}

// The VALUES that an INSERT adds; NULL for any other statement.
static Spec *appended_values(const Spec *spec) {
    if (!is_command(spec, COMMAND_INSERT) || spec->command->insert.overwrite ||
        spec->command->insert.replace_where || spec->command->partition.count > 0 ||
        spec->command->name.parts.count == 0)
        return NULL;
    Spec *input = spec_input(spec);
    while (input->kind == SPEC_ALIAS)
        input = spec_input(input);
    return input->kind == SPEC_VALUES ? input : NULL;
}

// ---- Foreseeing

static Status parse_with_stand_ins(Ctx *ctx, const char *sql, FieldList fields, Spec **out) {
    SpecExprList values = {0};
    FOR_EACH (field, fields)
        list_push(ctx->arena, &values,
                  argument_of(ctx->arena, field->name,
                              field->type->kind == TYPE_INT
                                  ? literal_integer(ctx->arena, &type_int, 1)
                                  : literal_null(ctx->arena, field->type)));
    return sql_parse_statement(ctx, sql, values, out);
}

static void note_type(Markers *markers, Origin origin, const Type *type) {
    const size_t *index = origin.text ? map_get_id(&markers->by_offset, origin.start) : NULL;
    if (index && markers->fields.items[*index].type->kind == TYPE_VOID &&
        strcmp(origin.text, markers->text) == 0) // and not a view's
        markers->fields.items[*index].type = type;
}

// Analysis gives a NULL the type that its place asks for.
static Status note_expr(Rewriter *rewriter, Expr **slot) {
    const Expr *expr = *slot;
    bool is_cast = expr->kind == EXPR_CALL && strcmp(expr->call.name, "cast") == 0;
    const Expr *value = is_cast ? expr->inputs.items[0] : expr;
    if (value->kind == EXPR_LITERAL)
        note_type(rewriter->state, value->origin, expr->type);
    return OK;
}

static Status note_inserted(Query *query, const Spec *insert, Markers *markers) {
    Ctx *ctx = &query->ctx;
    Spec *table = spec_table(ctx->arena, insert->command->name);
    Plan *target;
    TRY(analyze_relation(ctx, &query->environment, table, &target));
    NameList named = insert->command->insert.columns;
    SpecExprList rows = appended_values(insert)->exprs;
    FOR_EACH (row, rows) {
        for (size_t i = 0; i < target->output.count; i++) {
            const Column *column = &target->output.items[i];
            ptrdiff_t at = named.count > 0 ? names_find(ctx, named, column->name) : (ptrdiff_t)i;
            if (at >= 0 && (size_t)at < (*row)->inputs.count &&
                (*row)->inputs.items[at]->kind == SPEC_EXPR_LITERAL)
                note_type(markers, (*row)->inputs.items[at]->origin, column->type);
        }
    }
    return OK;
}

static Status note_types(Query *query, const Spec *spec, Markers *markers) {
    if (appended_values(spec))
        return note_inserted(query, spec, markers);
    if (spec->kind == SPEC_COMMAND && spec->inputs.count != 1)
        return OK;
    Plan *plan;
    TRY(analyze_relation(&query->ctx, &query->environment,
                         spec->kind == SPEC_COMMAND ? spec_input(spec) : spec, &plan));
    return rewrite_plan(&(Rewriter){&query->ctx, .on_expr = note_expr, .state = markers}, &plan);
}

static bool only_describes(const SpecCommand *command) {
    switch (command->kind) {
    case COMMAND_SET: return !command->setting.value;
    case COMMAND_EXPLAIN:
    case COMMAND_SHOW_SETTINGS:
    case COMMAND_DESCRIBE_DATABASE:
    case COMMAND_SHOW_DATABASES:
    case COMMAND_SHOW_CURRENT_DATABASE:
    case COMMAND_SHOW_CATALOGS:
    case COMMAND_DESCRIBE_TABLE:
    case COMMAND_DESCRIBE_QUERY:
    case COMMAND_SHOW_TABLES:
    case COMMAND_SHOW_VIEWS:
    case COMMAND_SHOW_TABLE_EXTENDED:
    case COMMAND_SHOW_PROPERTIES:
    case COMMAND_SHOW_COLUMNS:
    case COMMAND_SHOW_PARTITIONS:
    case COMMAND_SHOW_CREATE_TABLE:
    case COMMAND_DESCRIBE_FUNCTION:
    case COMMAND_SHOW_FUNCTIONS: return true;
    default: return false;
    }
}

static Status foresee(Query *query, const char *sql, Markers *markers, StatementShape *out) {
    Ctx *ctx = &query->ctx;
    Spec *spec;
    TRY(parse_with_stand_ins(ctx, sql, markers->fields, &spec));
    out->is_update = spec->kind == SPEC_COMMAND && !only_describes(spec->command);
    if (markers->fields.count > 0) {
        TRY(note_types(query, spec, markers));
        TRY(parse_with_stand_ins(ctx, sql, markers->fields, &spec));
    }
    if (out->is_update)
        return OK;
    if (is_command(spec, COMMAND_EXPLAIN)) // so that ANALYZE does not run it
        spec->command->explain = SPEC_EXPLAIN_SIMPLE;
    Statement statement = {.stage = STAGE_PARSED, .spec = spec};
    TRY(statement_advance(query, &statement, STAGE_ANALYZED));
    out->result = plan_schema(ctx, statement.plan);
    return OK;
}

Status query_foresee(Query *query, const char *sql, StatementShape *out) {
    Ctx *ctx = &query->ctx;
    Markers markers;
    TRY(find_markers(ctx, sql, &markers));
    *out = (StatementShape){.result = type_struct(ctx->arena, (FieldList){0})};
    if (foresee(query, sql, &markers, out) != OK &&
        (markers.fields.count == 0 || ctx->error.condition == E_TABLE_OR_VIEW_NOT_FOUND ||
         ctx->error.condition == E_UNRESOLVED_COLUMN__WITH_SUGGESTION))
        return FAILED;
    out->parameters = type_struct(ctx->arena, markers.fields);
    return check_limits(ctx);
}

// ---- Binding

// The marker's name for each column.
static Status match_columns(Ctx *ctx, const char *sql, FieldList columns, NameList *out) {
    Markers markers;
    TRY(find_markers(ctx, sql, &markers));
    if (markers.fields.count != columns.count)
        return raise_as(ctx, EXCEPTION_ANALYSIS, E_UNBOUND_SQL_PARAMETER,
                        "The statement has %zu parameters, but %zu were given values.",
                        markers.fields.count, columns.count);
    NameList given = {0}, wanted = {0};
    for (size_t i = 0; i < columns.count; i++) {
        list_push(ctx->arena, &given, columns.items[i].name);
        list_push(ctx->arena, &wanted, markers.fields.items[i].name);
    }
    NameList sorted_given = names_sorted(list_clone(ctx->arena, given));
    NameList sorted_wanted = names_sorted(list_clone(ctx->arena, wanted));
    bool by_name = markers.are_named;
    for (size_t i = 0; i < columns.count; i++)
        by_name &= strcmp(sorted_given.items[i], sorted_wanted.items[i]) == 0;
    *out = by_name ? given : wanted;
    return OK;
}

static Status parse_with_row(Ctx *ctx, const char *sql, NameList names, const Batch *batch,
                             size_t row, Spec **out) {
    TRY(check_limits(ctx));
    SpecExprList values = {0};
    for (size_t i = 0; i < batch->width; i++) {
        const Vector *value = vector_slice(ctx->arena, batch->columns[i], row, 1);
        list_push(ctx->arena, &values,
                  argument_of(ctx->arena, names.items[i], vector_copy(ctx->arena, value)));
    }
    return sql_parse_statement(ctx, sql, values, out);
}

static bool inserts_alike(Ctx *ctx, const Spec *first, const Spec *other) {
    return appended_values(first) && appended_values(other) &&
           strcmp(path_as_sql(ctx, first->command->name.parts),
                  path_as_sql(ctx, other->command->name.parts)) == 0;
}

Status query_parse_bound(Query *query, const char *sql, const SpecLocal *rows, SpecList *out) {
    Ctx *ctx = &query->ctx;
    NameList names = {0};
    TRY(match_columns(ctx, sql, rows->type->fields, &names));
    *out = (SpecList){0};
    FOR_EACH (batch, rows->batches) {
        for (size_t row = 0; row < batch->count; row++) {
            Spec *spec, *last = out->count > 0 ? out->items[out->count - 1] : NULL;
            TRY(parse_with_row(ctx, sql, names, batch, row, &spec));
            if (last && inserts_alike(ctx, last, spec))
                list_extend(ctx->arena, &appended_values(last)->exprs,
                            appended_values(spec)->exprs);
            else
                list_push(ctx->arena, out, spec);
        }
    }
    if (out->count > 1 && out->items[0]->kind != SPEC_COMMAND) {
        Spec *all = spec_leaf(ctx->arena, SPEC_UNION);
        all->inputs = *out;
        all->set.all = true;
        *out = LIST_OF(ctx->arena, SpecList, all);
    }
    return OK;
}
