// What the parts of the ADBC driver share. A database is an engine, and a connection a session.
#pragma once

#include "api/adbc/abi.h"
#include "api/api.h"

// ---- errors.c

// Hands over a failure, and frees it. ADBC_OK if there is none.
AdbcStatus adbc_report(AdbcError *error, firesteel_error *failure);
AdbcStatus adbc_fail(AdbcError *error, AdbcStatus status, const char *format, ...) PRINTF(3, 4);
// After no failure, makes a stream of the C API's one whose errors ADBC can ask for.
AdbcStatus adbc_report_stream(AdbcError *error, firesteel_error *failure, AdbcStream *stream);
void adbc_add_errors(AdbcDriver *driver);

// ---- options.c: the options of a handle, as they were set

typedef struct {
    firesteel_option *items; // a list as in firesteel.h
    size_t count;
} Options;

void options_put(Options *options, const char *key, const char *value); // NULL removes it
const char *options_find(const Options *options, const char *key);      // or NULL
void options_clear(Options *options);
// Answers a GetOption call. `value` is NULL if there is none.
AdbcStatus option_answer(const char *key, const char *value, char *out, size_t *length,
                         AdbcError *error);
AdbcStatus option_refuse(const char *key, const char *value, AdbcError *error);

// ---- The rest

// Fails unless the connection is open.
AdbcStatus connection_session(const AdbcHandle *connection, firesteel_session **out,
                              AdbcError *error);
void adbc_add_statements(AdbcDriver *driver);
AdbcGetInfo adbc_get_info;
AdbcGetObjects adbc_get_objects;
AdbcGetTableSchema adbc_get_table_schema;
AdbcGetTableTypes adbc_get_table_types;

#define ADBC_TRY(call)                                                                             \
    do {                                                                                           \
        AdbcStatus status_ = (call);                                                               \
        if (status_ != ADBC_OK)                                                                    \
            return status_;                                                                        \
    } while (0)
