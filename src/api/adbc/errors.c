// Errors, as ADBC classifies them. One with a condition has it as a detail.
#include "api/adbc/adbc.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static AdbcStatus status_of(const firesteel_error *failure) {
    // The first whose prefix the SQLSTATE has.
    static const struct {
        const char *prefix;
        AdbcStatus status;
    } classes[] = {
        {"HY008", ADBC_CANCELLED},
        {"0A", ADBC_NOT_IMPLEMENTED},
        {"42P01", ADBC_NOT_FOUND},
        {"42704", ADBC_NOT_FOUND},
        {"42K03", ADBC_NOT_FOUND},
        {"42P06", ADBC_ALREADY_EXISTS},
        {"42P07", ADBC_ALREADY_EXISTS},
        {"42K04", ADBC_ALREADY_EXISTS},
        {"42", ADBC_INVALID_ARGUMENT},
        {"22", ADBC_INVALID_DATA},
        {"23", ADBC_INTEGRITY},
        {"58", ADBC_IO},
        {"KD001", ADBC_IO},
        {"XX", ADBC_INTERNAL},
    };
    if (failure->condition == E_MALFORMED_PROTOBUF_MESSAGE) // Spark counts it as internal
        return ADBC_INVALID_ARGUMENT;
    Str state = str_of(firesteel_error_sqlstate(failure));
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        if (str_starts_with(state, str_of(classes[i].prefix)))
            return classes[i].status;
    Exception exception = failure->exception;
    return exception == EXCEPTION_ANALYSIS || exception == EXCEPTION_PARSE ||
                   exception == EXCEPTION_ILLEGAL_ARGUMENT
               ? ADBC_INVALID_ARGUMENT
               : ADBC_UNKNOWN;
}

// The condition follows the message, in the same block.
static const char *condition_of(const AdbcError *error) {
    return error->message + strlen(error->message) + 1;
}

static void release_error(AdbcError *error) {
    free(error->message);
    error->message = NULL;
    error->release = NULL;
    if (error->vendor_code == ADBC_ERROR_IS_EXTENDED)
        error->private_data = NULL;
}

static void fill_error(AdbcError *error, const firesteel_error *failure) {
    if (error->release)
        error->release(error);
    size_t size = strlen(failure->message) + 1;
    error->message = heap_allocate(size + sizeof failure->name);
    memcpy(mempcpy(error->message, failure->message, size), failure->name, sizeof failure->name);
    const char *state = firesteel_error_sqlstate(failure);
    memcpy(error->sqlstate, *state ? state : "\0\0\0\0", sizeof error->sqlstate);
    error->release = release_error;
    if (error->vendor_code == ADBC_ERROR_IS_EXTENDED)
        error->private_data = error->message;
}

AdbcStatus adbc_report(AdbcError *error, firesteel_error *failure) {
    if (!failure)
        return ADBC_OK;
    AdbcStatus status = status_of(failure);
    if (error)
        fill_error(error, failure);
    firesteel_error_free(failure);
    return status;
}

AdbcStatus adbc_fail(AdbcError *error, AdbcStatus status, const char *format, ...) {
    char message[ERROR_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    adbc_report(error, error_of_misuse("%s", message));
    return status;
}

static int count_details(const AdbcError *error) {
    return error->release == release_error && *condition_of(error);
}

static AdbcErrorDetail get_detail(const AdbcError *error, int index) {
    if (index < 0 || index >= count_details(error))
        return (AdbcErrorDetail){0};
    const char *condition = condition_of(error);
    return (AdbcErrorDetail){"firesteel.condition", (const uint8_t *)condition, strlen(condition)};
}

// ---- Streams

typedef struct {
    AdbcStream rows;
    AdbcError error;
} Results;

static AdbcStream *rows_of(AdbcStream *stream) { return &((Results *)stream->private_data)->rows; }

static int get_schema(AdbcStream *stream, struct ArrowSchema *out) {
    return rows_of(stream)->get_schema(rows_of(stream), out);
}

static int get_next(AdbcStream *stream, struct ArrowArray *out) {
    return rows_of(stream)->get_next(rows_of(stream), out);
}

static const char *get_last_error(AdbcStream *stream) {
    return rows_of(stream)->get_last_error(rows_of(stream));
}

static void release_results(AdbcStream *stream) {
    Results *results = stream->private_data;
    results->rows.release(&results->rows);
    release_error(&results->error);
    free(results);
    stream->release = NULL;
}

AdbcStatus adbc_report_stream(AdbcError *error, firesteel_error *failure, AdbcStream *stream) {
    if (!failure && stream) {
        Results *results = heap_allocate(sizeof *results);
        *results = (Results){*stream, {.vendor_code = ADBC_ERROR_IS_EXTENDED}};
        *stream = (AdbcStream){get_schema, get_next, get_last_error, release_results, results};
    }
    return adbc_report(error, failure);
}

static const AdbcError *error_from_stream(AdbcStream *stream, AdbcStatus *status) {
    const firesteel_error *failure =
        stream->release == release_results ? firesteel_stream_error(rows_of(stream)) : NULL;
    if (!failure)
        return NULL;
    AdbcError *error = &((Results *)stream->private_data)->error;
    fill_error(error, failure);
    if (status)
        *status = status_of(failure);
    return error;
}

void adbc_add_errors(AdbcDriver *driver) {
    driver->error_get_detail_count = count_details;
    driver->error_get_detail = get_detail;
    driver->error_from_array_stream = error_from_stream;
}
