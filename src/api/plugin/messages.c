// Plug-ins' handlers of Spark Connect's extension messages.
#include "api/plugin/plugin.h"

typedef struct {
    MessageHandler handler;
    ExtensionPoint point;
    firesteel_message_handler given;
    Registrant registrant;
} PluginHandler;

static Status call_handler(const PluginHandler *own, firesteel_builder *builder, Str bytes,
                           Spec **relation, SpecExpr **expression) {
    firesteel_scope scope = scope_for_planning(&builder->ctx, &own->registrant);
    firesteel_frame *frame = NULL;
    firesteel_expr *expr = NULL;
    if (own->point == EXTENSION_EXPRESSION_MESSAGE) {
        TRY(scope_outcome(&scope,
                          own->given.expression(&scope, builder, bytes.data, bytes.length, &expr)));
        return expr_spec(builder, expr, expression);
    }
    bool is_command = own->point == EXTENSION_COMMAND_MESSAGE;
    TRY(scope_outcome(&scope, (is_command ? own->given.command : own->given.relation)(
                                  &scope, builder, bytes.data, bytes.length, &frame)));
    *relation = NULL;
    return is_command && !frame ? OK : frame_spec(builder, frame, relation);
}

static Status handle_message(Ctx *ctx, const MessageHandler *handler, const MessageReader *reader,
                             Str bytes, Spec **relation, SpecExpr **expression) {
    firesteel_builder builder = {.ctx = *ctx, .streams = ctx->arena, .messages = reader};
    if (call_handler((const PluginHandler *)handler, &builder, bytes, relation, expression) == OK)
        return OK;
    ctx->error = builder.ctx.error;
    return FAILED;
}

// The translation borrows from the bytes.
static Status keep_nested(firesteel_builder *builder, const void *bytes, size_t size, Str *out) {
    if (!builder->messages)
        return raise_misuse(&builder->ctx, "Only a message handler can read a message.");
    *out = (Str){arena_copy(builder->ctx.arena, bytes, size), size};
    return OK;
}

static Status adopt_error(firesteel_builder *builder, Status status) {
    if (status != OK)
        builder->ctx.error = builder->messages->ctx->error;
    return status;
}

firesteel_frame *host_connect_relation(firesteel_builder *builder, const void *bytes, size_t size) {
    const MessageReader *reader = builder->messages;
    Str kept;
    Spec *spec;
    if (keep_nested(builder, bytes, size, &kept) != OK ||
        adopt_error(builder, reader->relation(reader->translator, kept, &spec)) != OK)
        return frame_new(builder, FAILED, NULL);
    // A node of its own, because the caller gives the outermost one the message's plan id.
    spec = spec_unary(builder->ctx.arena, SPEC_HINT, spec, (SpecExprList){0});
    spec->text = "extension";
    return frame_new(builder, OK, spec);
}

firesteel_expr *host_connect_expression(firesteel_builder *builder, const void *bytes,
                                        size_t size) {
    const MessageReader *reader = builder->messages;
    Str kept;
    SpecExpr *spec;
    if (keep_nested(builder, bytes, size, &kept) != OK ||
        adopt_error(builder, reader->expression(reader->translator, kept, &spec)) != OK)
        return expr_new(builder, FAILED, NULL);
    return expr_new(builder, OK, spec);
}

static Status add_handler(firesteel_scope *scope, PluginHandler own, ExtensionPoint point) {
    own.point = point;
    return registration_add(scope, point, own.given.type_name,
                            arena_copy(scope->arena, &own, sizeof own));
}

static Status register_handler(firesteel_scope *scope, const firesteel_message_handler *handler) {
    PluginHandler own = {{handle_message}};
    firesteel_message_handler *given = &own.given;
    TRY(registration_begin(scope, handler, given, sizeof *given, &given->type_name,
                           &own.registrant));
    own.registrant.data = given->data;
    if (!given->relation && !given->expression && !given->command)
        return raise_in_plugin(scope, "The handler of %s has no callback.", given->type_name);
    if (given->relation)
        TRY(add_handler(scope, own, EXTENSION_RELATION_MESSAGE));
    if (given->expression)
        TRY(add_handler(scope, own, EXTENSION_EXPRESSION_MESSAGE));
    return given->command ? add_handler(scope, own, EXTENSION_COMMAND_MESSAGE) : OK;
}

int host_register_message_handler(firesteel_scope *scope,
                                  const firesteel_message_handler *handler) {
    return scope_code(scope, register_handler(scope, handler));
}
