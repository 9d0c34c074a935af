// Errors, as Spark classifies them: a condition, its SQLSTATE, and an exception class.
#pragma once

#include "base/core.h"

typedef enum {
    EXCEPTION_SPARK,
    EXCEPTION_ANALYSIS,
    EXCEPTION_PARSE,
    EXCEPTION_ARITHMETIC,
    EXCEPTION_ARRAY_INDEX,
    EXCEPTION_DATE_TIME,
    EXCEPTION_ILLEGAL_ARGUMENT,
    EXCEPTION_NO_SUCH_ELEMENT,
    EXCEPTION_NUMBER_FORMAT,
    EXCEPTION_PYTHON,
    EXCEPTION_RUNTIME,
    EXCEPTION_UNSUPPORTED,
    EXCEPTION_UPGRADE,
} Exception;

typedef enum {
    E_UNNAMED, // for errors that have no condition in Spark either; use raise_as
#define CONDITION(name, sqlstate, exception) E_##name,
#include "base/conditions.def"
#undef CONDITION
} Condition;

// A stretch of SQL text, in bytes. `text` is NULL when the place is unknown.
typedef struct {
    const char *text;
    uint32_t start, length;
} Origin;

enum { ERROR_MESSAGE_SIZE = 4096, CONDITION_NAME_SIZE = 160 };

typedef struct {
    Condition condition;
    Exception exception;
    Origin origin;
    char message[ERROR_MESSAGE_SIZE]; // whole sentences, without the condition or SQLSTATE
} Error;

void error_set(Ctx *ctx, Origin origin, Condition condition, const char *format, ...) PRINTF(4, 5);
void error_set_as(Ctx *ctx, Exception exception, Condition condition, const char *format, ...)
    PRINTF(4, 5);
void error_set_not_built(Ctx *ctx, const char *format, ...) PRINTF(2, 3);
void error_set_origin(Ctx *ctx, Origin origin);
static inline Status status_failed(void) { return FAILED; }

// Each of these fills in ctx->error and gives FAILED. They are macros so that the compiler and the
// static analyzer know that too.
#define raise_error(ctx, ...) raise_at(ctx, (Origin){0}, __VA_ARGS__)
#define raise_at(...) (error_set(__VA_ARGS__), status_failed())
#define raise_as(...) (error_set_as(__VA_ARGS__), status_failed())
// For what Spark does and we do not. The text is the subject of "... is not supported yet."
#define raise_not_built(...) (error_set_not_built(__VA_ARGS__), status_failed())
// Gives the error that was just raised a place, unless it has one.
#define error_locate(...) (error_set_origin(__VA_ARGS__), status_failed())

// The dotted name, written to `name`; NULL for E_UNNAMED.
const char *condition_name(Condition condition, char name[CONDITION_NAME_SIZE]);
const char *condition_sqlstate(Condition condition);
// By its dotted name. E_UNNAMED if there is none, or for NULL.
Condition condition_find(const char *name);
// What a user reads: "[CONDITION] Message. SQLSTATE: 12345", then the SQL with its place marked.
const char *error_describe(Arena *arena, const Error *error);
