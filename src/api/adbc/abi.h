// The binary interface of ADBC 1.1, as far as a driver needs it.
#pragma once

#include "firesteel.h"

enum { ADBC_VERSION_1_0 = 1000000, ADBC_VERSION_1_1 = 1001000 };

typedef uint8_t AdbcStatus;

enum {
    ADBC_OK,
    ADBC_UNKNOWN,
    ADBC_NOT_IMPLEMENTED,
    ADBC_NOT_FOUND,
    ADBC_ALREADY_EXISTS,
    ADBC_INVALID_ARGUMENT,
    ADBC_INVALID_STATE,
    ADBC_INVALID_DATA,
    ADBC_INTEGRITY,
    ADBC_INTERNAL,
    ADBC_IO,
    ADBC_CANCELLED,
};

// The last two members exist only if the caller set the vendor code to this.
#define ADBC_ERROR_IS_EXTENDED INT32_MIN

typedef struct AdbcError {
    char *message;
    int32_t vendor_code;
    char sqlstate[5];
    void (*release)(struct AdbcError *error);
    void *private_data, *private_driver;
} AdbcError;

typedef struct {
    const char *key;
    const uint8_t *value;
    size_t value_length;
} AdbcErrorDetail;

// A database, a connection or a statement.
typedef struct {
    void *private_data, *private_driver;
} AdbcHandle;

typedef struct ArrowArrayStream AdbcStream;

typedef AdbcStatus AdbcCall(AdbcHandle *handle, AdbcError *error);
typedef AdbcStatus AdbcSetOption(AdbcHandle *handle, const char *key, const char *value,
                                 AdbcError *error);
typedef AdbcStatus AdbcGetOption(AdbcHandle *handle, const char *key, char *value, size_t *length,
                                 AdbcError *error);
typedef AdbcStatus AdbcGetSchema(AdbcHandle *statement, struct ArrowSchema *out, AdbcError *error);
typedef AdbcStatus AdbcGetInfo(AdbcHandle *connection, const uint32_t *codes, size_t count,
                               AdbcStream *out, AdbcError *error);
typedef AdbcStatus AdbcGetObjects(AdbcHandle *connection, int depth, const char *catalog,
                                  const char *database, const char *table, const char **kinds,
                                  const char *column, AdbcStream *out, AdbcError *error);
typedef AdbcStatus AdbcGetTableSchema(AdbcHandle *connection, const char *catalog,
                                      const char *database, const char *table,
                                      struct ArrowSchema *out, AdbcError *error);
typedef AdbcStatus AdbcGetTableTypes(AdbcHandle *connection, AdbcStream *out, AdbcError *error);
// One that this driver leaves NULL, and for which a driver manager answers NOT_IMPLEMENTED.
typedef void (*AdbcOmitted)(void);

typedef struct AdbcDriver {
    void *private_data, *private_manager;
    AdbcStatus (*release)(struct AdbcDriver *driver, AdbcError *error);

    AdbcCall *database_init, *database_new;
    AdbcSetOption *database_set_option;
    AdbcCall *database_release;

    AdbcCall *connection_commit;
    AdbcGetInfo *connection_get_info;
    AdbcGetObjects *connection_get_objects;
    AdbcGetTableSchema *connection_get_table_schema;
    AdbcGetTableTypes *connection_get_table_types;
    AdbcStatus (*connection_init)(AdbcHandle *connection, AdbcHandle *database, AdbcError *error);
    AdbcCall *connection_new;
    AdbcSetOption *connection_set_option;
    AdbcOmitted connection_read_partition;
    AdbcCall *connection_release, *connection_rollback;

    AdbcStatus (*statement_bind)(AdbcHandle *statement, struct ArrowArray *values,
                                 struct ArrowSchema *schema, AdbcError *error);
    AdbcStatus (*statement_bind_stream)(AdbcHandle *statement, AdbcStream *values,
                                        AdbcError *error);
    AdbcStatus (*statement_execute_query)(AdbcHandle *statement, AdbcStream *out,
                                          int64_t *rows_affected, AdbcError *error);
    AdbcOmitted statement_execute_partitions;
    AdbcGetSchema *statement_get_parameter_schema;
    AdbcStatus (*statement_new)(AdbcHandle *connection, AdbcHandle *statement, AdbcError *error);
    AdbcCall *statement_prepare, *statement_release;
    AdbcSetOption *statement_set_option;
    AdbcStatus (*statement_set_sql_query)(AdbcHandle *statement, const char *sql, AdbcError *error);
    AdbcStatus (*statement_set_substrait_plan)(AdbcHandle *statement, const uint8_t *plan,
                                               size_t size, AdbcError *error);

    // Version 1.0 ends here.
    int (*error_get_detail_count)(const AdbcError *error);
    AdbcErrorDetail (*error_get_detail)(const AdbcError *error, int index);
    const AdbcError *(*error_from_array_stream)(AdbcStream *stream, AdbcStatus *status);

    AdbcGetOption *database_get_option;
    AdbcOmitted database_get_typed_options[3], database_set_typed_options[3];

    AdbcCall *connection_cancel;
    AdbcGetOption *connection_get_option;
    AdbcOmitted connection_get_typed_options[3], connection_get_statistics[2],
        connection_set_typed_options[3];

    AdbcCall *statement_cancel;
    AdbcGetSchema *statement_execute_schema;
    AdbcGetOption *statement_get_option;
    AdbcOmitted statement_get_typed_options[3], statement_set_typed_options[3];
} AdbcDriver;

// The name that a driver manager derives from the library's, and the one that it falls back on.
FIRESTEEL_API AdbcStatus AdbcFiresteelInit(int version, void *driver, AdbcError *error);
FIRESTEEL_API AdbcStatus AdbcDriverInit(int version, void *driver, AdbcError *error);
