#include "base/context.h"
#include "base/secrets.h"

#include <stdarg.h>
#include <stdio.h>

// Arrays rather than pointers, so that loading the library has nothing to relocate.
static const struct {
    char name[CONDITION_NAME_SIZE];
    char sqlstate[6];
    Exception exception;
} conditions[] = {
    {"", "", EXCEPTION_SPARK},
#define CONDITION(name, sqlstate, exception) {#name, sqlstate, EXCEPTION_##exception},
#include "base/conditions.def"
#undef CONDITION
};

PRINTF(4, 0)
static void set_error(Ctx *ctx, Exception exception, Condition condition, const char *format,
                      va_list arguments) {
    char message[ERROR_MESSAGE_SIZE]; // an argument may be the message that this one replaces
    vsnprintf(message, sizeof message, format, arguments);
    url_hide_secrets(message);
    memcpy(ctx->error.message, message, strlen(message) + 1);
    ctx->error.condition = condition;
    ctx->error.exception = exception;
    ctx->error.origin = (Origin){0};
}

void error_set(Ctx *ctx, Origin origin, Condition condition, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    set_error(ctx, conditions[condition].exception, condition, format, arguments);
    va_end(arguments);
    ctx->error.origin = origin;
}

void error_set_as(Ctx *ctx, Exception exception, Condition condition, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    set_error(ctx, exception, condition, format, arguments);
    va_end(arguments);
}

void error_set_not_built(Ctx *ctx, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    set_error(ctx, EXCEPTION_UNSUPPORTED, E_NOT_IMPLEMENTED, format, arguments);
    va_end(arguments);
    error_set_as(ctx, EXCEPTION_UNSUPPORTED, E_NOT_IMPLEMENTED, "%s is not supported yet.",
                 ctx->error.message);
}

void error_set_origin(Ctx *ctx, Origin origin) {
    if (!ctx->error.origin.text)
        ctx->error.origin = origin;
}

const char *condition_name(Condition condition, char name[CONDITION_NAME_SIZE]) {
    if (condition == E_UNNAMED)
        return NULL;
    char *to = name;
    for (const char *from = conditions[condition].name; *from; from++) {
        bool is_dot = from[0] == '_' && from[1] == '_';
        *to++ = is_dot ? '.' : *from;
        from += is_dot;
    }
    *to = '\0';
    return name;
}

const char *condition_sqlstate(Condition condition) {
    return condition == E_UNNAMED ? NULL : conditions[condition].sqlstate;
}

Condition condition_find(const char *name) {
    char known[CONDITION_NAME_SIZE];
    for (Condition condition = E_UNNAMED + 1; name && condition < COUNT_OF(conditions); condition++)
        if (strcmp(condition_name(condition, known), name) == 0)
            return condition;
    return E_UNNAMED;
}

static bool is_continuation_byte(char byte) { return (byte & 0xC0) == 0x80; }

static size_t count_characters(const char *start, const char *end) {
    size_t count = 0;
    for (; start < end; start++)
        count += !is_continuation_byte(*start);
    return count;
}

// Shows the line, cut down to what surrounds the place, with carets under it.
static void mark_origin(Text *out, Origin origin) {
    enum { SURROUNDING = 70 };
    origin.text = sql_without_secrets(out->arena, origin.text);
    const char *place = origin.text + strnlen(origin.text, origin.start);
    const char *line = origin.text;
    size_t line_number = 1;
    for (const char *at = origin.text; at < place; at++)
        if (*at == '\n') {
            line = at + 1;
            line_number++;
        }
    text_printf(out, "\n== SQL (line %zu, position %zu) ==\n", line_number,
                count_characters(line, place) + 1);
    const char *first = place - MIN(place - line, SURROUNDING);
    const char *last = place + MIN(strcspn(place, "\r\n"), SURROUNDING);
    while (first > line && is_continuation_byte(*first))
        first--;
    while (is_continuation_byte(*last))
        last++;
    for (const char *at = first; at < last; at++)
        text_push(out, *at == '\t' ? ' ' : *at);
    text_push(out, '\n');
    text_repeat(out, ' ', count_characters(first, place));
    size_t marked = count_characters(place, place + MIN((size_t)(last - place), origin.length));
    text_repeat(out, '^', MAX(marked, 1));
}

const char *error_describe(Arena *arena, const Error *error) {
    Text text = {arena};
    char name[CONDITION_NAME_SIZE];
    if (condition_name(error->condition, name))
        text_printf(&text, "[%s] %s SQLSTATE: %s", name, error->message,
                    condition_sqlstate(error->condition));
    else
        text_add(&text, error->message);
    if (error->origin.text)
        mark_origin(&text, error->origin);
    return text_finish(&text);
}
