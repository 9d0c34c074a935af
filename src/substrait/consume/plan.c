// A whole plan: its declarations, its root, and the subtrees that it shares.
#include "substrait/consume/calls.h"
#include "substrait/dialect.h"

enum { DEEPEST_NESTING = 2000 };

void unknown_set(Consumer *consumer, const Proto *message, const char *name) {
    Status status = message ? proto_refuse(consumer->ctx, message)
                            : raise_invalid(consumer, "a required %s is missing.", name);
    (void)status;
}

Status consumer_descend(Consumer *consumer) {
    return ++consumer->depth > DEEPEST_NESTING
               ? raise_invalid(consumer, "it is nested more than %d deep.", DEEPEST_NESTING)
               : check_limits(consumer->ctx);
}

Status take_detached(Consumer *consumer, ProtoList table, uint32_t ordinal, Proto **out) {
    if (ordinal >= table.count || !table.items[ordinal])
        return raise_invalid(consumer, "the detached entry %u is missing, or is used twice.",
                             ordinal);
    *out = table.items[ordinal];
    table.items[ordinal] = NULL;
    return OK;
}

// ---- Declarations

static void read_version(Consumer *consumer, Proto *version) {
    const char *producer = get_Version_producer(version);
    consumer->producer = name_equal_ignoring_case(producer, "duckdb")       ? PRODUCER_DUCKDB
                         : name_equal_ignoring_case(producer, "datafusion") ? PRODUCER_DATAFUSION
                                                                            : PRODUCER_OTHER;
    consumer->minor_version = get_Version_minor_number(version);
    if (get_Version_major_number(version) > 0)
        consumer->minor_version = UINT32_MAX;
    consumer->has_own_decimal_rules = consumer->producer != PRODUCER_OTHER;
}

static void declare(Map *map, uint32_t anchor, const void *value) {
    *map_slot_id(map, anchor) = (void *)value;
}

static void read_extensions(Consumer *consumer, Proto *plan) {
    Map uris = {consumer->arena}, urns = {consumer->arena};
    ProtoList messages = get_Plan_extension_uris(plan);
    FOR_EACH (uri, messages)
        declare(&uris, get_ExtensionUri_extension_uri_anchor(*uri), get_ExtensionUri_uri(*uri));
    messages = get_Plan_extension_urns(plan);
    FOR_EACH (urn, messages)
        declare(&urns, get_ExtensionUrn_extension_urn_anchor(*urn), get_ExtensionUrn_urn(*urn));
    messages = get_Plan_extensions(plan);
    FOR_EACH (declaration, messages) {
        Proto *variation = get_Declaration_extension_type_variation(*declaration);
        if (variation)
            declare(&consumer->variations,
                    get_VariationDeclaration_type_variation_anchor(variation),
                    get_VariationDeclaration_name(variation));
        Proto *function = get_Declaration_extension_function(*declaration);
        if (!function)
            continue;
        const char *name = get_FunctionDeclaration_name(function);
        const char *urn =
            map_get_id(&urns, get_FunctionDeclaration_extension_urn_reference(function));
        const char *uri =
            map_get_id(&uris, get_FunctionDeclaration_extension_uri_reference(function));
        declare(&consumer->functions, get_FunctionDeclaration_function_anchor(function),
                NEW(consumer->arena, Declared,
                    str_copy(consumer->arena, (Str){name, strcspn(name, ":")}), urn ? urn : uri));
    }
}

static void read_declarations(Consumer *consumer, Proto *plan) {
    read_version(consumer, get_Plan_version(plan));
    read_extensions(consumer, plan);
    get_Plan_advanced_extensions(plan);
    consumer->reads_clock_per_record = get_ExecutionBehavior_variable_eval_mode(
                                           get_Plan_execution_behavior(plan)) > Evaluation_PER_PLAN;
    ProtoList messages = get_Plan_type_aliases(plan);
    FOR_EACH (alias, messages)
        declare(&consumer->type_aliases, get_TypeAlias_type_alias_anchor(*alias), *alias);
    FOR_EACH (alias, messages) // it is not an omission to leave one unused
        proto_get_bytes(*alias, TypeAlias_type);
    messages = get_Plan_parameter_bindings(plan);
    FOR_EACH (binding, messages) {
        declare(&consumer->parameters, get_ParameterBinding_parameter_anchor(*binding), *binding);
        proto_get_bytes(*binding, ParameterBinding_value);
    }
    messages = get_Plan_relations(plan);
    FOR_EACH (relation, messages) {
        list_push(consumer->arena, &consumer->subtrees, (Subtree){*relation});
        for (uint32_t field = PlanRel_rel; field <= PlanRel_detached_rels; field++)
            proto_get_bytes(*relation, field);
    }
}

// ---- Subtrees

// Makes it the subtree in hand, and gives its relation.
static Proto *subtree_open(Consumer *consumer, Subtree *subtree) {
    consumer->subtree = subtree;
    subtree->is_open = true;
    subtree->detached_expressions = get_PlanRel_detached_expressions(subtree->message);
    subtree->detached_rels = get_PlanRel_detached_rels(subtree->message);
    Proto *root = get_PlanRel_root(subtree->message);
    get_RelRoot_names(root);
    return root ? get_RelRoot_input(root) : get_PlanRel_rel(subtree->message);
}

Status consume_subtree(Consumer *consumer, const Scope *outer, size_t ordinal, Rows *out) {
    Ctx *ctx = consumer->ctx;
    if (ordinal >= consumer->subtrees.count || consumer->subtrees.items[ordinal].is_open)
        return raise_invalid(consumer, "the subtree %zu is missing, or reads itself.", ordinal);
    Subtree *subtree = &consumer->subtrees.items[ordinal], *caller = consumer->subtree;
    if (!subtree->definition) {
        TRY(consume_relation(consumer, outer, subtree_open(consumer, subtree), out));
        subtree->is_open = false;
        consumer->subtree = caller;
        ColumnList outer_columns = {0};
        plan_collect_outer_columns(ctx->arena, out->plan, &outer_columns);
        if (outer_columns.count > 0) // so it has other rows wherever it is used
            return OK;
        subtree->definition = fields_plan(ctx, *out);
        subtree->shared =
            (SharedInfo){column_new_id(), arena_printf(ctx->arena, "subtree%zu", ordinal)};
        list_push(ctx->arena, &consumer->shared, subtree);
    }
    *out = rows_of(ctx, plan_reference(ctx, subtree->shared,
                                       columns_renewed(ctx, subtree->definition->output)));
    return OK;
}

Spec *finished_spec(Consumer *consumer, Plan *plan) {
    for (size_t i = consumer->shared.count; i-- > 0;) {
        const Subtree *subtree = consumer->shared.items[i];
        plan = plan_with(consumer->ctx, subtree->shared, subtree->definition, plan);
    }
    return spec_plan(consumer->arena, plan);
}

// ---- The root

// Without a root, the result is the last relation.
static Status find_result(Consumer *consumer, Subtree **out) {
    size_t roots = 0;
    FOR_EACH (subtree, consumer->subtrees) {
        bool is_root = proto_has(subtree->message, PlanRel_root);
        *out = is_root || roots == 0 ? subtree : *out;
        roots += is_root;
    }
    if (consumer->subtrees.count == 0)
        return raise_invalid(consumer, "it has no relation.");
    return roots > 1 ? raise_not_built(consumer->ctx, "A Substrait plan with several roots") : OK;
}

static Status consume_result(Consumer *consumer, Spec **out) {
    Subtree *subtree = NULL;
    TRY(find_result(consumer, &subtree));
    Proto *relation = subtree_open(consumer, subtree), *root = get_PlanRel_root(subtree->message);
    *out = NULL;
    TRY(consume_command(consumer, relation, out));
    if (*out)
        return OK;
    Rows rows;
    TRY(consume_relation(consumer, NULL, relation, &rows));
    const Type *schema = plan_schema(consumer->ctx, &(Plan){.output = rows.fields});
    if (root)
        TRY(name_fields(consumer, schema, get_RelRoot_names(root), &schema));
    Plan *plan;
    TRY(fields_plan_as(consumer, rows, schema, &plan));
    *out = finished_spec(consumer, plan);
    return OK;
}

// A binary plan can start with a newline and a brace too, but it has other control characters.
static bool is_json(Str plan) {
    for (size_t i = 0; i < plan.length; i++)
        if ((uint8_t)plan.data[i] < ' ' && !ascii_is_space(plan.data[i]))
            return false;
    return str_starts_with(str_trim(plan), STR("{"));
}

Status substrait_consume(Ctx *ctx, const Environment *environment, Str plan, bool assumes_tables,
                         Spec **out) {
    Arena *arena = ctx->arena;
    if (is_json(plan))
        TRY(substrait_from_json(ctx, plan, &plan));
    Consumer consumer = {ctx,
                         arena,
                         environment,
                         substrait_reader_new(arena),
                         .assumes_tables = assumes_tables,
                         .functions = {arena},
                         .variations = {arena},
                         .type_aliases = {arena},
                         .parameters = {arena}};
    TRY(settings_for_substrait(ctx, false, &consumer.legacy_settings));
    TRY(settings_for_substrait(ctx, true, &ctx->settings));
    read_declarations(&consumer, proto_open(consumer.reader, "Plan", plan));
    Status status = consume_result(&consumer, out);
    TRY(proto_check_syntax(ctx, consumer.reader)); // which is then the cause of any other error
    TRY(status);
    return proto_check(ctx, consumer.reader);
}
