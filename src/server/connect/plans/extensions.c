// The extension messages of relations, expressions and commands, which plug-ins handle, but for
// Delta Lake's.
#include "session/extensions.h"

#include "server/connect/plans/translate.h"

static Status read_relation(void *argument, Str bytes, Spec **out) {
    Translator *translator = argument;
    return translate_relation(translator, proto_open(translator->reader, "Relation", bytes), out);
}

static Status read_expression(void *argument, Str bytes, SpecExpr **out) {
    Translator *translator = argument;
    return translate_expression(translator, proto_open(translator->reader, "Expression", bytes),
                                out);
}

static bool is_of_delta(Proto *any) { return strstr(get_Any_type_url(any), "/delta.connect."); }

static Status handle_any(Translator *translator, ExtensionPoint point, Proto *any, Spec **relation,
                         SpecExpr **expression) {
    Ctx *ctx = translator->ctx;
    const char *url = get_Any_type_url(any), *slash = strrchr(url, '/');
    Str bytes = get_Any_value(any);
    TRY(proto_check_syntax(ctx, translator->reader));
    const MessageHandler *handler = extension_find(ctx, point, slash ? slash + 1 : url);
    if (!handler)
        return raise_as(ctx, EXCEPTION_UNSUPPORTED, E_NOT_IMPLEMENTED,
                        "No plug-in of this server handles the extension message %s here.", url);
    if (point == EXTENSION_COMMAND_MESSAGE) // before it has any effect
        TRY(proto_check(ctx, translator->reader));
    MessageReader reader = {ctx, translator, read_relation, read_expression};
    return handler->handle(ctx, handler, &reader, bytes, relation, expression);
}

Status translate_relation_extension(Translator *translator, Proto *any, Spec **out) {
    return is_of_delta(any) ? translate_delta_relation(translator, any, out)
                            : handle_any(translator, EXTENSION_RELATION_MESSAGE, any, out, NULL);
}

Status translate_expression_extension(Translator *translator, Proto *any, SpecExpr **out) {
    return handle_any(translator, EXTENSION_EXPRESSION_MESSAGE, any, NULL, out);
}

Status run_command_extension(Translator *translator, Proto *any) {
    Spec *spec;
    if (is_of_delta(any)) {
        TRY(translate_delta_command(translator, any, &spec));
        return prepare_translated(translator, spec);
    }
    TRY(handle_any(translator, EXTENSION_COMMAND_MESSAGE, any, &spec, NULL));
    if (!spec)
        return OK;
    TRY(prepare_translated(translator, spec));
    return query_drain(translator->query);
}
