// Which function a call becomes: the standard one if that means exactly the same, else Spark's.
#include "eval/bind.h"
#include "eval/evaluator.h"
#include "functions/datetime/common.h"
#include "functions/registry.h"
#include "functions/standard/exact.h"
#include "substrait/dialect.h"
#include "substrait/produce/producer.h"
#include "types/decimal.h"
#include "types/type_json.h"

enum { AVERAGED_AS_DOUBLE = 11 }; // decimals of up to this many digits, by Spark

// The functions that mean the same for any arguments that they are bound to.
static const struct {
    const char *ours, *extension, *name, *signature;
    const Type *type; // where the standard's is another
    Setting option;
} alike[] = {
    {"=", "comparison", "equal", "any_any"},
    {"!=", "comparison", "not_equal", "any_any"},
    {"<", "comparison", "lt", "any_any"},
    {"<=", "comparison", "lte", "any_any"},
    {">", "comparison", "gt", "any_any"},
    {">=", "comparison", "gte", "any_any"},
    {"<=>", "comparison", "is_not_distinct_from", "any_any"},
    {"isnull", "comparison", "is_null", "any"},
    {"isnotnull", "comparison", "is_not_null", "any"},
    {"least", "comparison", "least_skip_null", "any"},
    {"greatest", "comparison", "greatest_skip_null", "any"},
    {"not !", "boolean", "not", "bool"},
    {"bool_and every", "boolean", "bool_and", "bool"},
    {"bool_or some any", "boolean", "bool_or", "bool"},
    {"row_number", "arithmetic", "row_number", "", &type_bigint},
    {"rank", "arithmetic", "rank", "", &type_bigint},
    {"dense_rank", "arithmetic", "dense_rank", "", &type_bigint},
    {"percent_rank", "arithmetic", "percent_rank", ""},
    {"cume_dist", "arithmetic", "cume_dist", ""},
    {"lead", "arithmetic", "lead", "any_i32_any"},
    {"lag", "arithmetic", "lag", "any_i32_any"},
    {"nth_value", "arithmetic", "nth_value", "any_i32"},
    // These only for strings.
    {"concat", "string", "concat", "str", .option = {"null_handling", "ACCEPT_NULLS"}},
    {"upper ucase", "string", "upper", "str", .option = {"char_set", "UTF8"}},
    {"lower lcase", "string", "lower", "str", .option = {"char_set", "UTF8"}},
    {"length len char_length character_length", "string", "char_length", "str", &type_bigint},
    {"octet_length", "string", "octet_length", "str", &type_bigint},
    {"contains", "string", "contains", "str_str", .option = {"case_sensitivity", "CASE_SENSITIVE"}},
    {"startswith", "string", "starts_with", "str_str",
     .option = {"case_sensitivity", "CASE_SENSITIVE"}},
    {"endswith", "string", "ends_with", "str_str",
     .option = {"case_sensitivity", "CASE_SENSITIVE"}},
};

typedef struct {
    Ctx *ctx;
    const Expr *call;
    const Type *first; // the type of its first argument, or VOID
    Translation *out;
} Candidate;

static bool is_named(Candidate candidate, const char *names) {
    return words_include(names, str_of(candidate.call->call.name));
}

static bool all_are(ExprList arguments, TypeKind kind) {
    FOR_EACH (argument, arguments)
        if ((*argument)->type->kind != kind)
            return false;
    return arguments.count > 0;
}

static const char *signature_of(Arena *arena, ExprList arguments) {
    static const char *const names[TYPE_VARIANT + 1] = {
        [TYPE_TINYINT] = "i8",       [TYPE_SMALLINT] = "i16",    [TYPE_INT] = "i32",
        [TYPE_BIGINT] = "i64",       [TYPE_FLOAT] = "fp32",      [TYPE_DOUBLE] = "fp64",
        [TYPE_DECIMAL] = "dec",      [TYPE_STRING] = "str",      [TYPE_DATE] = "date",
        [TYPE_TIME] = "pt",          [TYPE_TIMESTAMP] = "ptstz", [TYPE_TIMESTAMP_NTZ] = "pts",
        [TYPE_YEAR_MONTH] = "iyear", [TYPE_DAY_TIME] = "iday"};
    Text text = {arena};
    FOR_EACH (argument, arguments)
        text_printf(&text, "%s%s", text.length > 0 ? "_" : "", names[(*argument)->type->kind]);
    return text_finish(&text);
}

static bool settle(Candidate candidate, const char *extension, const char *name) {
    Translation *out = candidate.out;
    out->extension = extension;
    out->name = name;
    out->signature = signature_of(candidate.ctx->arena, out->arguments);
    for (size_t i = 0; i < out->enumerations.count; i++)
        out->signature = arena_printf(candidate.ctx->arena, "req_%s", out->signature);
    return true;
}

static bool settle_numeric(Candidate candidate, const char *name) {
    return settle(candidate,
                  candidate.first->kind == TYPE_DECIMAL ? "arithmetic_decimal" : "arithmetic",
                  name);
}

static void add_option(Candidate candidate, const char *name, const char *choice) {
    list_push(candidate.ctx->arena, &candidate.out->options, (Setting){name, choice});
}

static bool translate_alike(Candidate candidate) {
    Translation *out = candidate.out;
    for (size_t i = 0; i < COUNT_OF(alike); i++) {
        if (!is_named(candidate, alike[i].ours) ||
            (strcmp(alike[i].extension, "string") == 0 && !all_are(out->arguments, TYPE_STRING)))
            continue;
        *out = (Translation){alike[i].extension, alike[i].name, alike[i].signature,
                             .arguments = out->arguments,
                             .type = alike[i].type ? alike[i].type : out->type};
        if (alike[i].option.key)
            add_option(candidate, alike[i].option.key, alike[i].option.value);
        return true;
    }
    return false;
}

static bool translate_arithmetic(Candidate candidate) {
    static const char *const names[] = {"add", "subtract", "multiply", "divide"};
    const Expr *call = candidate.call;
    Translation *out = candidate.out;
    Role role = expr_role(call);
    bool raises = call->call.mode == MODE_ANSI, is_real = type_is_floating(call->type);
    if (!type_is_numeric(call->type) || !all_are(out->arguments, call->type->kind) ||
        (!raises && !is_real))
        return false;
    if (out->arguments.count == 1 && is_named(candidate, "abs negative -")) {
        if (type_is_integral(call->type))
            add_option(candidate, "overflow", "ERROR");
        return settle_numeric(candidate, is_named(candidate, "abs") ? "abs" : "negate");
    }
    if (role < ROLE_ADD || role > ROLE_DIVIDE)
        return false;
    if (call->type->kind == TYPE_DECIMAL) {
        out->type = standard_decimal_type(candidate.ctx->arena, role, candidate.first,
                                          expr_input(call, 1)->type);
        if (out->type->scale != call->type->scale || out->type->precision < call->type->precision)
            return false;
    }
    if (!is_real)
        add_option(candidate, "overflow", "ERROR");
    else if (role == ROLE_DIVIDE)
        add_option(candidate, "on_division_by_zero", raises ? "ERROR" : "NULL");
    return settle_numeric(candidate, names[role - ROLE_ADD]);
}

static bool translate_sum(Candidate candidate) {
    const Expr *call = candidate.call;
    const Type *type = candidate.first;
    Translation *out = candidate.out;
    bool averages = expr_role(call) == ROLE_AVERAGE, is_decimal = type->kind == TYPE_DECIMAL;
    if (type->kind == TYPE_DOUBLE)
        return settle_numeric(candidate, averages ? "avg" : "sum");
    if (!type_is_numeric(type) || call->call.mode != MODE_ANSI)
        return false;
    // The standard's mean has the scale of its argument, so that is first given four more places.
    if (averages && (!is_decimal || type->precision <= AVERAGED_AS_DOUBLE ||
                     call->type->precision != type->precision + 4))
        return false;
    if (averages)
        out->arguments =
            LIST_OF(candidate.ctx->arena, ExprList,
                    bind_implicit_cast(candidate.ctx, expr_input(call, 0), call->type));
    if (is_decimal)
        out->type = type_decimal(candidate.ctx->arena, DECIMAL_MAX_PRECISION, call->type->scale);
    add_option(candidate, "overflow", "ERROR");
    return settle_numeric(candidate, averages ? "avg" : "sum");
}

static bool translate_aggregate(Candidate candidate) {
    Translation *out = candidate.out;
    TypeKind kind = candidate.first->kind;
    Role role = expr_role(candidate.call);
    if (role == ROLE_COUNT && out->arguments.count <= 1) {
        *out = (Translation){"aggregate_generic", "count", out->arguments.count > 0 ? "any" : "",
                             .arguments = out->arguments, .type = out->type};
        return true;
    }
    if (role == ROLE_SUM || role == ROLE_AVERAGE)
        return translate_sum(candidate);
    const char *extreme = role == ROLE_MIN ? "min" : role == ROLE_MAX ? "max" : NULL;
    if (extreme && type_is_numeric(candidate.first))
        return settle_numeric(candidate, extreme);
    if (extreme && kind >= TYPE_DATE && kind <= TYPE_DAY_TIME)
        return settle(candidate, "datetime", extreme);
    if (!is_named(candidate, "stddev std stddev_samp stddev_pop variance var_samp var_pop"))
        return false;
    list_push(candidate.ctx->arena, &out->enumerations,
              is_named(candidate, "stddev_pop var_pop") ? "POPULATION" : "SAMPLE");
    return settle_numeric(candidate, *candidate.call->call.name == 's' ? "std_dev" : "variance");
}

static bool is_at_least(const Expr *value, int64_t least) {
    return value->kind == EXPR_LITERAL && vector_is_valid(value->literal, 0) &&
           vector_integer(value->literal, 0) >= least;
}

static bool translate_text_or_date(Candidate candidate) {
    const Expr *call = candidate.call;
    Translation *out = candidate.out;
    if (candidate.first->kind == TYPE_DATE && is_named(candidate, "year quarter month day")) {
        list_push(candidate.ctx->arena, &out->enumerations,
                  name_upper(candidate.ctx->arena, call->call.name));
        if (!is_named(candidate, "year"))
            list_push(candidate.ctx->arena, &out->enumerations, "ONE");
        out->type = &type_bigint;
        return settle(candidate, "datetime", "extract");
    }
    if (candidate.first->kind != TYPE_STRING)
        return false;
    if (is_named(candidate, "substring substr"))
        return is_at_least(expr_input(call, 1), 1) && is_at_least(expr_input(call, 2), 0) &&
               settle(candidate, "string", "substring");
    const Expr *pattern = expr_role(call) == ROLE_LIKE ? expr_input(call, 1) : NULL;
    if (!pattern || pattern->kind != EXPR_LITERAL || !vector_is_valid(pattern->literal, 0))
        return false;
    Str text = vector_string(pattern->literal, 0);
    return !memchr(text.data, '\\', text.length) && settle(candidate, "string", "like");
}

static bool translate_standard(Producer *producer, const Expr *call, Translation *out) {
    FunctionList ours = registry_find(producer->built_in, call->call.name);
    FunctionList sessions = registry_find(producer->ctx->functions, call->call.name);
    if (ours.count == 0 || ours.items[0] != sessions.items[0] || call->call.ignore_nulls ||
        call->call.function->flags & (RUNS_PYTHON | TRY_MODE))
        return false;
    Candidate candidate = {producer->ctx, call,
                           out->arguments.count > 0 ? expr_input(call, 0)->type : &type_void, out};
    if (translate_alike(candidate))
        return true;
    if (call->call.function->aggregate)
        return translate_aggregate(candidate);
    return translate_text_or_date(candidate) || translate_arithmetic(candidate);
}

// ---- Spark's functions

static Status same_lambda(const CallRequest *request, size_t index, UNUSED FieldList offered,
                          UNUSED size_t required, Expr **out) {
    *out = ((const ExprList *)request->resolver)->items[index];
    return OK;
}

static bool constants_agree(ExprList a, ExprList b) {
    for (size_t i = 0; i < MIN(a.count, b.count); i++)
        if (a.items[i]->kind == EXPR_LITERAL && b.items[i]->kind == EXPR_LITERAL &&
            type_same(a.items[i]->type, b.items[i]->type) &&
            !literal_identical(a.items[i]->literal, b.items[i]->literal))
            return false;
    return a.count == b.count;
}

static bool absorbed_agree(const Expr *a, const Expr *b) {
    bool agree = a->call.absorbed.count == b->call.absorbed.count;
    for (size_t i = 0; agree && i < a->call.absorbed.count; i++)
        agree = expr_equal(a->call.absorbed.items[i], b->call.absorbed.items[i]);
    return agree;
}

// Binding may have rewritten a call past telling, so it is bound again to see that it has not.
static bool binds_again(Producer *producer, const Expr *call, ExprList arguments, bool ansi) {
    Ctx *ctx = producer->ctx;
    ExprList copies = {0};
    CallRequest request = {call->call.name, .distinct = call->call.distinct,
                           .resolve_lambda = same_lambda, .resolver = &copies};
    FOR_EACH (argument, arguments) {
        Expr *copy = expr_copy(ctx, *argument);
        list_push(ctx->arena, &copies, copy);
        list_push(ctx->arena, &request.arguments, copy->kind == EXPR_LAMBDA ? NULL : copy);
    }
    for (size_t i = 0; i < call->call.order_count; i++)
        list_push(ctx->arena, &request.within_group,
                  expr_input(call, expr_argument_count(call) + i));
    const Settings *settings = ctx->settings;
    ctx->settings = producer->modes[ansi];
    Expr *again;
    Status status = bind_request(ctx, &request, &again);
    ctx->settings = settings;
    if (status != OK ||
        (again->kind != EXPR_CALL && again->kind != EXPR_AGGREGATE && again->kind != EXPR_WINDOW))
        return false;
    const Function *a = again->call.function, *b = call->call.function;
    return a->kernel == b->kernel && a->aggregate == b->aggregate && a->window == b->window &&
           again->call.mode == call->call.mode && type_same(again->type, call->type) &&
           constants_agree((ExprList){again->inputs.items, expr_argument_count(again)},
                           (ExprList){call->inputs.items, expr_argument_count(call)}) &&
           absorbed_agree(again, call);
}

// Puts back the constants that binding took away. The last ones may have been defaults, which can
// mean something else when they are written.
static bool restore_arguments(Producer *producer, const Expr *call, bool ansi,
                              ExprList *arguments) {
    Ctx *ctx = producer->ctx;
    if (words_include(RECORD_PARSERS, str_of(call->call.name)) && arguments->count == 2) {
        *arguments = LIST_OF(ctx->arena, ExprList, expr_input(call, 0), expr_null(ctx, call->type),
                             expr_input(call, 1));
        return binds_again(producer, call, *arguments, ansi);
    }
    size_t kept = arguments->count;
    *arguments = list_clone(ctx->arena, *arguments);
    list_extend(ctx->arena, arguments, call->call.absorbed);
    while (!binds_again(producer, call, *arguments, ansi))
        if (arguments->count-- == kept)
            return false;
    return true;
}

Translation translate_spark_cast(Producer *producer, Expr *value, const Type *to, EvalMode mode) {
    Ctx *ctx = producer->ctx;
    Text json = {ctx->arena};
    Status status = type_to_json(ctx, &json, to);
    (void)status; // only a limit can fail it, and then the next check_limits fails too
    Expr *type = expr_literal(ctx, literal_string(ctx->arena, &type_string, text_str(&json)));
    Translation cast = {NULL, mode == MODE_TRY ? "try_cast" : "cast", "any",
                        .arguments = LIST_OF(ctx->arena, ExprList, value, type), .type = to};
    if (mode == MODE_LEGACY)
        list_push(ctx->arena, &cast.options, (Setting){"ansi", "FALSE"});
    return cast;
}

Status translate_call(Producer *producer, const Expr *call, Translation *out) {
    Ctx *ctx = producer->ctx;
    ExprList arguments = {call->inputs.items, expr_argument_count(call)};
    const Translation plain = {NULL, call->call.name, "any", .arguments = arguments,
                               .type = call->type};
    *out = plain;
    if (translate_standard(producer, call, out))
        return OK;
    *out = plain;
    bool ansi = call->call.mode == MODE_TRY ? ctx->settings->ansi : call->call.mode == MODE_ANSI;
    if (call->call.function->flags & RUNS_PYTHON ||
        !restore_arguments(producer, call, ansi, &out->arguments))
        return raise_no_form(producer, "the call \"%s\"", call->label);
    if (!ansi)
        list_push(ctx->arena, &out->options, (Setting){"ansi", "FALSE"});
    if (call->call.ignore_nulls)
        list_push(ctx->arena, &out->options, (Setting){"ignore_nulls", "TRUE"});
    return OK;
}

// ---- Writing a call

static uint32_t urn_anchor(Producer *producer, const char *extension) {
    const char *urn =
        extension ? arena_printf(producer->arena, STANDARD_URN_PREFIX "%s", extension) : SPARK_URN;
    for (size_t i = 0; i < producer->urns.count; i++)
        if (strcmp(producer->urns.items[i], urn) == 0)
            return (uint32_t)i + 1;
    list_push(producer->arena, &producer->urns, urn);
    return (uint32_t)producer->urns.count;
}

static uint32_t function_anchor(Producer *producer, const Translation *call) {
    uint32_t urn = urn_anchor(producer, call->extension);
    const char *name = arena_printf(producer->arena, "%s:%s", call->name, call->signature);
    void **slot =
        map_slot(&producer->functions, str_of(arena_printf(producer->arena, "%u %s", urn, name)));
    if (*slot)
        return *(uint32_t *)*slot;
    uint32_t anchor = (uint32_t)producer->functions.count;
    *slot = NEW(producer->arena, uint32_t, anchor);
    Text *out = &producer->declarations;
    PROTO_NESTED (out, Plan_extensions) {
        PROTO_NESTED (out, Declaration_extension_function) {
            put_FunctionDeclaration_extension_urn_reference(out, urn);
            put_FunctionDeclaration_function_anchor(out, anchor);
            put_FunctionDeclaration_name(out, name);
        }
    }
    return anchor;
}

Status produce_call(const Frame *frame, const Translation *call, bool nullable, CallFields fields,
                    Text *out) {
    proto_put_int64(out, fields.reference, function_anchor(frame->producer, call));
    FOR_EACH (word, call->enumerations)
        PROTO_NESTED (out, fields.arguments)
            put_FunctionArgument_enum(out, *word);
    FOR_EACH (argument, call->arguments)
        PROTO_NESTED (out, fields.arguments)
            TRY(put_expression(frame, FunctionArgument_value, *argument, out));
    FOR_EACH (option, call->options) {
        PROTO_NESTED (out, fields.options) {
            put_FunctionOption_name(out, option->key);
            put_FunctionOption_preference(out, option->value);
        }
    }
    PROTO_NESTED (out, fields.output_type)
        TRY(produce_type(frame->producer, call->type, nullable, out));
    return OK;
}
