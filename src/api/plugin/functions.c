// Plug-ins' scalar, aggregate and window functions.
#include "api/plugin/plugin.h"
#include "functions/aggregate.h"
#include "functions/signature.h"
#include "functions/window.h"

typedef struct {
    Function entries[2]; // a table, with its end
    firesteel_function given;
    Registrant registrant;
    AggregateOps aggregate;
    TypeList parameters; // the storage of each that is an extension type; else NULL
    const Type *result;  // likewise
} PluginFunction;

static const PluginFunction *function_of(const Call *call) { return call->function->variant; }

static firesteel_scope scope_of_call(Call *call) {
    firesteel_scope scope =
        scope_for_batch(call->ctx, &function_of(call)->registrant, call->scratch);
    scope.arena = call->function->aggregate ? call->heap : call->scratch;
    return scope;
}

static firesteel_batch arguments_of(const Call *call, size_t rows) {
    return batch_of(call->arguments, call->argument_count, rows);
}

static firesteel_column *result_of(Call *call) { return column_of(vector_zeroed(call->result)); }

static Status call_scalar(Call *call) {
    firesteel_scope scope = scope_of_call(call);
    firesteel_batch arguments = arguments_of(call, call->count);
    return scope_outcome(&scope,
                         function_of(call)->given.scalar(&scope, &arguments, result_of(call)));
}

static Status call_window(Call *call, const WindowRows *rows) {
    static_assert(sizeof(Extent) == sizeof(firesteel_extent), "they are the same");
    firesteel_scope scope = scope_of_call(call);
    firesteel_batch arguments =
        arguments_of(call, call->argument_count > 0 ? call->arguments[0]->count : 0);
    firesteel_window window = {sizeof window,
                               rows->first,
                               (const firesteel_extent *)rows->partitions,
                               (const firesteel_extent *)rows->peers,
                               (const firesteel_extent *)rows->frames,
                               rows->rows};
    return scope_outcome(
        &scope, function_of(call)->given.window(&scope, &arguments, &window, result_of(call)));
}

// ---- Aggregates

static Status update_aggregate(Call *call, States states) {
    firesteel_scope scope = scope_of_call(call);
    firesteel_batch arguments = arguments_of(call, call->count);
    void **each = RAW_ARRAY(call->scratch, void *, call->count);
    for (size_t i = 0; i < call->count; i++)
        each[i] = state_at(states, i);
    return scope_outcome(&scope, function_of(call)->given.update(&scope, &arguments, each));
}

static Status merge_aggregate(Call *call, States into, States from) {
    firesteel_scope scope = scope_of_call(call);
    int code = 0;
    for (size_t i = 0; i < call->count && code == 0; i++)
        code = function_of(call)->given.merge(&scope, state_at(into, i), state_at(from, i));
    return scope_outcome(&scope, code);
}

static Status finish_aggregate(Call *call, States states) {
    firesteel_scope scope = scope_of_call(call);
    firesteel_column *result = result_of(call);
    int code = 0;
    for (size_t i = 0; i < call->count && code == 0; i++)
        code = function_of(call)->given.finish(&scope, state_at(states, i), result, i);
    return scope_outcome(&scope, code);
}

static Status save_aggregate(Call *call, const void *state, Text *out) {
    firesteel_scope scope =
        scope_for_batch(call->ctx, &function_of(call)->registrant, call->scratch);
    scope.output = out;
    return scope_outcome(&scope, function_of(call)->given.save(&scope, state));
}

static Status load_aggregate(Call *call, Str saved, void *state) {
    firesteel_scope scope = scope_of_call(call);
    return scope_outcome(&scope,
                         function_of(call)->given.load(&scope, state, saved.data, saved.length));
}

// ---- Extension types in signatures

static Status bind_extension_types(Binding *binding) {
    Ctx *ctx = binding->ctx;
    const PluginFunction *own = binding->function->variant;
    for (size_t i = 0; i < binding->count && own->parameters.count > 0; i++) {
        const Type *storage = own->parameters.items[MIN(i, own->parameters.count - 1)];
        Argument *argument = &binding->arguments[i];
        if (!storage || !type_is_nested(storage))
            continue;
        if (argument->given->kind == TYPE_VOID)
            argument->type = storage;
        else if (!type_same(argument->given, storage))
            return raise_error(ctx, E_DATATYPE_MISMATCH__UNEXPECTED_INPUT_TYPE,
                               "Argument %zu of `%s` must be \"%s\", but its type is \"%s\".",
                               i + 1, binding->name, type_sql(ctx->arena, storage),
                               type_sql(ctx->arena, argument->given));
    }
    if (own->result)
        binding->result = own->result;
    return OK;
}

// A signature cannot spell out a struct, so a nested type is checked when the call is bound.
static const char *pattern_of_storage(Arena *arena, const Type *storage) {
    return type_is_nested(storage) ? "any" : type_name(arena, storage);
}

// The signature as the registry knows them, without the names of extension types.
static const char *lower_signature(Ctx *ctx, const char *signature, PluginFunction *own) {
    Text out = {ctx->arena};
    int depth = 0;
    for (const char *at = signature; *at;) {
        size_t length = MAX(strcspn(at, " ,()<>?=:|"), 1);
        Str word = {at,
                    length > 3 && strncmp(at + length - 3, "...", 3) == 0 ? length - 3 : length};
        const ExtensionType *type =
            depth > 1 ? NULL
                      : extension_find(ctx, EXTENSION_ARROW_TYPE, str_copy(ctx->arena, word));
        depth += (*at == '(' || *at == '<') - (*at == ')' || (*at == '>' && depth > 0));
        if (depth == 1 && (*at == '(' || *at == ','))
            list_push(ctx->arena, &own->parameters, NULL);
        if (type && depth == 1 && own->parameters.count > 0) {
            own->parameters.items[own->parameters.count - 1] = type->storage;
            text_add(&out, pattern_of_storage(ctx->arena, type->storage));
        } else if (type) {
            own->result = type->storage;
            own->entries->metadata = type->metadata;
            text_push(&out, '?');
        } else {
            text_append(&out, word);
        }
        at += word.length;
    }
    return text_finish(&out);
}

// ---- Registering

static Status check_signature(firesteel_scope *scope, const PluginFunction *own) {
    Signature signature;
    TRY(signature_parse(scope->ctx, own->entries->signature, &signature));
    bool is_plain = signature.result || own->result;
    FOR_EACH (parameter, signature.parameters)
        is_plain &= parameter->pattern->kind != PATTERN_LAMBDA;
    return is_plain ? OK
                    : raise_in_plugin(scope, "The signature of `%s` has a lambda, or no result.",
                                      own->given.name);
}

static Status check_callbacks(firesteel_scope *scope, const firesteel_function *given) {
    enum { LARGEST_STATE = 1 << 16, KNOWN_FLAGS = 2 * FIRESTEEL_ORDER_SENSITIVE - 1 };
    if (!!given->scalar + !!given->update + !!given->window != 1 || !given->signature ||
        given->flags > KNOWN_FLAGS || strchr(given->name, ' '))
        return raise_in_plugin(scope,
                               "`%s` needs a name of one word, a signature, known flags, and just "
                               "one of `scalar`, `update` and `window`.",
                               given->name);
    if (given->update && (!given->merge || !given->finish || !given->save != !given->load ||
                          given->state_size == 0 || given->state_size > LARGEST_STATE))
        return raise_in_plugin(scope,
                               "`%s` needs `merge`, `finish`, both or neither of `save` and "
                               "`load`, and a state of 1 to %d bytes.",
                               given->name, LARGEST_STATE);
    return OK;
}

static unsigned flags_of(const firesteel_function *given) {
    unsigned flags = given->flags;
    bool inherits_nulls = given->scalar && !(flags & FIRESTEEL_HANDLES_NULLS);
    return (flags & FIRESTEEL_HANDLES_NULLS ? HANDLES_NULLS : 0) |
           (!(flags & FIRESTEEL_NEVER_NULL) ? ALWAYS_NULLABLE
            : inherits_nulls                ? 0
                                            : NEVER_NULL) |
           (flags & FIRESTEEL_NEVER_FAILS ? NEVER_FAILS : 0) |
           (flags & FIRESTEEL_NONDETERMINISTIC ? NONDETERMINISTIC : 0) |
           (flags & FIRESTEEL_ORDER_SENSITIVE ? ORDER_SENSITIVE : 0) | NAMED_ARGUMENTS;
}

static Status register_function(firesteel_scope *scope, const firesteel_function *function) {
    static const WindowOps window = {.needs_peers = true, .evaluate = call_window};
    PluginFunction *own = NEW_ARRAY(scope->arena, PluginFunction, 1);
    firesteel_function *given = &own->given;
    TRY(registration_begin(scope, function, given, sizeof *given, &given->name, &own->registrant));
    TRY(check_callbacks(scope, given));
    own->registrant.data = given->data;
    own->aggregate = (AggregateOps){.state_size = round_up(given->state_size, 16),
                                    .update = update_aggregate,
                                    .merge = merge_aggregate,
                                    .finish = finish_aggregate,
                                    .save = given->save ? save_aggregate : NULL,
                                    .load = given->load ? load_aggregate : NULL,
                                    .is_large = given->save != NULL};
    *own->entries = (Function){.names = name_lower(scope->arena, given->name),
                               .flags = flags_of(given),
                               .bind = bind_extension_types,
                               .kernel = given->scalar ? call_scalar : NULL,
                               .aggregate = given->update ? &own->aggregate : NULL,
                               .window = given->window ? &window : NULL,
                               .variant = own,
                               .doc = name_copy(scope->arena, given->doc ? given->doc : "")};
    own->entries->signature = lower_signature(scope->ctx, given->signature, own);
    TRY(check_signature(scope, own));
    registry_add(scope->loading->functions, own->entries);
    return OK;
}

int host_register_function(firesteel_scope *scope, const firesteel_function *function) {
    return scope_code(scope, register_function(scope, function));
}
