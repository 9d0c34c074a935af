// Generators, in a select list, in LATERAL VIEW and in FROM, and the other table functions.
#include "analyzer/python.h"
#include "analyzer/select/select.h"
#include "base/extensions.h"
#include "eval/bind.h"
#include "eval/evaluator.h"
#include "eval/python.h"
#include "functions/coercion.h"

Status resolve_generator(const Scope *outer, const SpecExpr *spec, const char *name,
                         NameList aliases, Condition mismatch, GeneratorCall *out) {
    Ctx *ctx = outer->ctx;
    Scope scope = *outer;
    scope.generator = spec;
    *out = (GeneratorCall){.outer = str_ends_with(str_of(name), STR("_outer"))};
    TRY(resolve_expr(&scope, spec, &out->call));
    const Field *element = &out->call->type->fields.items[0];
    FieldList fields = element->type->fields;
    if (aliases.count > 0 && aliases.count != fields.count)
        return raise_at(ctx, spec->origin, mismatch, "`%s` gives %zu columns, but has %zu names.",
                        name, fields.count, aliases.count);
    for (size_t i = 0; i < fields.count; i++) {
        const Field *field = &fields.items[i];
        Column column = column_new(aliases.count > 0 ? aliases.items[i] : field->name, field->type,
                                   field->nullable || element->nullable || out->outer);
        column.metadata = field->metadata;
        list_push(ctx->arena, &out->columns, column);
    }
    return OK;
}

Plan *build_generate(Ctx *ctx, Plan *input, const GeneratorCall *generator) {
    Plan *plan = plan_unary(ctx, PLAN_GENERATE, input);
    plan->exprs = LIST_OF(ctx->arena, ExprList, generator->call);
    plan->outer = generator->outer;
    list_extend(ctx->arena, &plan->output, generator->columns);
    return plan;
}

Status analyze_lateral_view(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    Ctx *ctx = analyzer->ctx;
    const SpecGenerate *view = &spec->generate;
    const SpecExpr *call = spec->exprs.items[0];
    Resolved *input;
    const char *name;
    TRY(analyze(analyzer, spec_input(spec), &input));
    TRY(find_generator(analyzer, call, &name));
    Scope scope = scope_of(analyzer, CLAUSE_GENERATOR, input);
    GeneratorCall generator;
    if (!name) {
        TRY(resolve_expr(&scope, call, &generator.call));
        return raise_at(ctx, call->origin, E_UNSUPPORTED_GENERATOR__NOT_GENERATOR,
                        "LATERAL VIEW needs a generator, and \"%s\" is not one.",
                        generator.call->label);
    }
    TRY(resolve_generator(&scope, call, name, view->columns, E_UDTF_ALIAS_NUMBER_MISMATCH,
                          &generator));
    generator.outer |= view->outer;
    AttributeList attributes = list_clone(ctx->arena, input->attributes);
    NameList qualifier =
        view->table_name ? LIST_OF(ctx->arena, NameList, view->table_name) : (NameList){0};
    FOR_EACH (column, generator.columns) {
        column->nullable |= generator.outer;
        list_push(ctx->arena, &attributes, attribute_new(ctx, *column, qualifier));
    }
    *out = resolved_over(ctx, input, build_generate(ctx, input->plan, &generator));
    (*out)->attributes = attributes;
    return OK;
}

// ---- Table functions

static Status evaluate_range_argument(Ctx *ctx, Expr *argument, int64_t *out) {
    if (!expr_is_foldable(argument))
        return raise_at(ctx, argument->origin, E_NON_FOLDABLE_ARGUMENT,
                        "The arguments of `range` must be constants, and \"%s\" is not.",
                        argument->label);
    const Vector *value = NULL;
    if (coerce_is_implicit(ctx, argument->type, &type_bigint))
        TRY(evaluate_constant(ctx, bind_implicit_cast(ctx, argument, &type_bigint), &value));
    if (!value || !vector_is_valid(value, 0))
        return raise_at(ctx, argument->origin, E_UNEXPECTED_INPUT_TYPE,
                        "The arguments of `range` must be integers, and \"%s\" is not.",
                        argument->label);
    *out = (int64_t)vector_integer(value, 0);
    return OK;
}

static Status analyze_range_call(const Scope *scope, SpecExprList specs, Resolved **out) {
    Ctx *ctx = scope->ctx;
    ExprList arguments = {0};
    TRY(resolve_list(scope, specs, &arguments));
    if (arguments.count < 1 || arguments.count > 4)
        return raise_error(ctx, E_WRONG_NUM_ARGS__WITHOUT_SUGGESTION,
                           "`range` takes 1 to 4 arguments, but was given %zu.", arguments.count);
    int64_t values[] = {0, 0, 1, 1}; // start, end, step, partitions
    for (size_t i = 0; i < arguments.count; i++)
        TRY(evaluate_range_argument(ctx, arguments.items[i],
                                    &values[arguments.count == 1 ? 1 : i]));
    if (values[2] == 0 || values[3] <= 0 || values[3] > INT32_MAX)
        return raise_error(
            ctx, E_FAILED_FUNCTION_CALL,
            "`range` needs a step other than 0, and a positive number of partitions.");
    size_t partitions = arguments.count == 4 ? (size_t)values[3] : 0;
    *out = resolved_new(ctx,
                        build_range(ctx, (RangeInfo){values[0], values[1], values[2], partitions}));
    return OK;
}

static Status call_table_function(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    Ctx *ctx = analyzer->ctx;
    Scope scope = scope_of(analyzer, CLAUSE_GENERATOR, NULL);
    SpecExpr call = {SPEC_EXPR_CALL, spec->exprs, spec->origin, .call.name = spec->function.name};
    NameList name;
    const char *generator_name;
    SqlFunction defined = {.python = spec->function.python};
    TRY(resolve_name(analyzer, spec->function.name, &name));
    TRY(find_generator(analyzer, &call, &generator_name));
    bool is_range = name.count == 1 && name_equal_ignoring_case(name.items[0], "range");
    const ExtensionSource *extension =
        name.count == 1 ? extension_find(ctx, EXTENSION_TABLE_FUNCTION, name.items[0]) : NULL;
    if (!defined.python)
        TRY(find_sql_function(analyzer, name, is_range || generator_name || extension, &defined));
    if (defined.python)
        return expand_python_table(&scope, defined.python, spec->exprs, out);
    if (defined.name.count > 0)
        return expand_table_function(&scope, &defined, spec->exprs, out);
    if (extension)
        return expand_extension_table(&scope, extension, name.items[0], spec->exprs, out);
    if (is_range)
        return analyze_range_call(&scope, spec->exprs, out);
    if (name.count == 1 && name_equal_ignoring_case(name.items[0], "table_changes"))
        return analyze_table_changes(analyzer, spec, out);
    Plan *listing = name.count == 1 ? build_listing(ctx, name.items[0]) : NULL;
    if (listing) {
        *out = resolved_new(ctx, listing);
        return spec->exprs.count == 0
                   ? OK
                   : raise_error(ctx, E_WRONG_NUM_ARGS__WITHOUT_SUGGESTION,
                                 "%s takes no arguments.", name_quoted(ctx, name));
    }
    if (!generator_name)
        return raise_error(ctx, E_UNRESOLVABLE_TABLE_VALUED_FUNCTION,
                           "There is no table function named %s.", name_quoted(ctx, name));
    GeneratorCall generator;
    TRY(resolve_generator(&scope, &call, generator_name, spec->function.columns,
                          E_NUM_TABLE_VALUE_ALIASES_MISMATCH, &generator));
    *out = resolved_new(ctx, build_generate(ctx, plan_one_row(ctx), &generator));
    return OK;
}

Status analyze_table_function(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    Ctx *ctx = analyzer->ctx;
    NameList names = spec->function.columns;
    TRY(call_table_function(analyzer, spec, out));
    const Plan *plan = (*out)->plan;
    if (names.count == 0 ||
        (plan->kind == PLAN_GENERATE && !expr_runs_python(plan->exprs.items[0])))
        return OK;
    if (names.count != (*out)->attributes.count)
        return raise_error(ctx, E_NUM_TABLE_VALUE_ALIASES_MISMATCH,
                           "The function gives %zu columns, but has %zu names.",
                           (*out)->attributes.count, names.count);
    *out = rename_columns(ctx, *out, names);
    return OK;
}
