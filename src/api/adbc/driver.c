// The ADBC driver's entry point, its databases and its connections.
#include "api/adbc/adbc.h"
#include "catalog/names.h"
#include "session/activity/activity.h"
#include "session/clients/clients.h"
#include "spec/command.h"

#include <stdlib.h>

#define OPTION_THREADS "adbc.firesteel.threads"
#define OPTION_MEMORY_LIMIT "adbc.firesteel.memory_limit"
#define OPTION_CATALOG "adbc.connection.catalog"
#define OPTION_DATABASE "adbc.connection.db_schema"

static bool is_setting(const char *key) {
    return strchr(key, '.') && !name_starts_with(key, "adbc.");
}

// ---- Databases

typedef struct {
    Options options, settings;
    firesteel_engine_options limits;
    firesteel_engine *engine;
} AdbcDatabase;

static AdbcStatus database_new(AdbcHandle *handle, UNUSED AdbcError *error) {
    handle->private_data = heap_allocate(sizeof(AdbcDatabase));
    return ADBC_OK;
}

static AdbcStatus read_limit(const char *key, const char *value, size_t *out, AdbcError *error) {
    int64_t number = 0;
    if (value && (!parse_byte_size(value, &number) || number <= 0))
        return adbc_fail(error, ADBC_INVALID_ARGUMENT, "The option %s cannot be '%s'.", key, value);
    *out = (size_t)number;
    return ADBC_OK;
}

static AdbcStatus database_set_option(AdbcHandle *handle, const char *key, const char *value,
                                      AdbcError *error) {
    AdbcDatabase *database = handle->private_data;
    if (database->engine)
        return adbc_fail(error, ADBC_INVALID_STATE, "The database is open, so %s is fixed.", key);
    if (strcmp(key, OPTION_THREADS) == 0)
        ADBC_TRY(read_limit(key, value, &database->limits.threads, error));
    else if (strcmp(key, OPTION_MEMORY_LIMIT) == 0)
        ADBC_TRY(read_limit(key, value, &database->limits.memory_limit, error));
    else if (strcmp(key, "uri") == 0)
        options_put(&database->settings, "spark.sql.warehouse.dir", value);
    else if (is_setting(key))
        options_put(&database->settings, key, value);
    else
        return option_refuse(key, NULL, error);
    options_put(&database->options, key, value);
    return ADBC_OK;
}

static AdbcStatus database_get_option(AdbcHandle *handle, const char *key, char *value,
                                      size_t *length, AdbcError *error) {
    const AdbcDatabase *database = handle->private_data;
    return option_answer(key, options_find(&database->options, key), value, length, error);
}

static AdbcStatus database_init(AdbcHandle *handle, AdbcError *error) {
    AdbcDatabase *database = handle->private_data;
    if (database->engine)
        return adbc_fail(error, ADBC_INVALID_STATE, "The database is open already.");
    firesteel_engine_options options = database->limits;
    options.size = sizeof options;
    options.settings = database->settings.items;
    return adbc_report(error, firesteel_engine_new(&options, &database->engine));
}

static AdbcStatus database_release(AdbcHandle *handle, AdbcError *error) {
    AdbcDatabase *database = handle->private_data;
    if (!database)
        return adbc_fail(error, ADBC_INVALID_STATE, "The database was released already.");
    firesteel_engine_free(database->engine);
    options_clear(&database->options);
    options_clear(&database->settings);
    free(database);
    handle->private_data = NULL;
    return ADBC_OK;
}

// ---- Connections

typedef struct {
    Options waiting; // for the session
    firesteel_session *session;
} AdbcConnection;

// The options that have just one value here.
static const char *fixed_value(const char *key) {
    static const firesteel_option fixed[] = {
        {"adbc.connection.autocommit", "true"},
        {"adbc.connection.readonly", "false"},
        {"adbc.connection.transaction.isolation_level",
         "adbc.connection.transaction.isolation.default"},
        {OPTION_CATALOG, CATALOG_NAME},
    };
    return options_find(&(Options){(firesteel_option *)fixed, COUNT_OF(fixed)}, key);
}

static AdbcStatus connection_new(AdbcHandle *handle, UNUSED AdbcError *error) {
    handle->private_data = heap_allocate(sizeof(AdbcConnection));
    return ADBC_OK;
}

AdbcStatus connection_session(const AdbcHandle *handle, firesteel_session **out, AdbcError *error) {
    const AdbcConnection *connection = handle->private_data;
    *out = connection ? connection->session : NULL;
    return *out ? ADBC_OK : adbc_fail(error, ADBC_INVALID_STATE, "The connection is not open.");
}

static Status use_database(Query *query, void *name) {
    Arena *arena = query_context(query)->arena;
    Spec *spec = spec_command(arena, COMMAND_USE_DATABASE, NULL);
    spec->command->name = spec_name_of(arena, name_copy(arena, name));
    return query_prepare(query, spec);
}

static AdbcStatus connection_set_option(AdbcHandle *handle, const char *key, const char *value,
                                        AdbcError *error) {
    AdbcConnection *connection = handle->private_data;
    const char *fixed = fixed_value(key);
    if (fixed)
        return value && strcmp(value, fixed) != 0 ? option_refuse(key, value, error) : ADBC_OK;
    if (!is_setting(key) && (strcmp(key, OPTION_DATABASE) != 0 || !value))
        return option_refuse(key, NULL, error);
    if (!connection->session) {
        options_put(&connection->waiting, key, value);
        return ADBC_OK;
    }
    return adbc_report(
        error, is_setting(key)
                   ? firesteel_session_set(connection->session, key, value)
                   : run_once(run_new(connection->session, 0), use_database, (void *)value));
}

static AdbcStatus connection_get_option(AdbcHandle *handle, const char *key, char *value,
                                        size_t *length, AdbcError *error) {
    firesteel_session *session;
    ADBC_TRY(connection_session(handle, &session, error));
    Query *query = query_new(session->session);
    const char *found = strcmp(key, OPTION_DATABASE) == 0 ? query_current_database(query)
                        : is_setting(key) ? settings_get(query_context(query)->settings, key)
                                          : fixed_value(key);
    AdbcStatus status = option_answer(key, found, value, length, error);
    query_free(query);
    return status;
}

static AdbcStatus connection_init(AdbcHandle *handle, AdbcHandle *parent, AdbcError *error) {
    AdbcConnection *connection = handle->private_data;
    const AdbcDatabase *database = parent->private_data;
    if (connection->session || !database || !database->engine)
        return adbc_fail(error, ADBC_INVALID_STATE,
                         "The connection is open already, or its database is not.");
    connection->session = firesteel_session_new(database->engine);
    session_identify(connection->session->session, "", "ADBC");
    for (const firesteel_option *option = connection->waiting.items; option && option->key;
         option++)
        ADBC_TRY(connection_set_option(handle, option->key, option->value, error));
    return ADBC_OK;
}

static AdbcStatus connection_cancel(AdbcHandle *handle, AdbcError *error) {
    firesteel_session *session;
    ADBC_TRY(connection_session(handle, &session, error));
    firesteel_session_cancel(session);
    return ADBC_OK;
}

static AdbcStatus end_transaction(UNUSED AdbcHandle *handle, AdbcError *error) {
    return adbc_fail(error, ADBC_INVALID_STATE,
                     "There is no transaction: autocommit is always on.");
}

static AdbcStatus connection_release(AdbcHandle *handle, AdbcError *error) {
    AdbcConnection *connection = handle->private_data;
    if (!connection)
        return adbc_fail(error, ADBC_INVALID_STATE, "The connection was released already.");
    firesteel_session_free(connection->session);
    options_clear(&connection->waiting);
    free(connection);
    handle->private_data = NULL;
    return ADBC_OK;
}

// ---- The driver

static AdbcStatus driver_release(UNUSED AdbcDriver *driver, UNUSED AdbcError *error) {
    return ADBC_OK;
}

AdbcStatus AdbcFiresteelInit(int version, void *out, AdbcError *error) {
    if (version != ADBC_VERSION_1_0 && version != ADBC_VERSION_1_1)
        return adbc_fail(error, ADBC_NOT_IMPLEMENTED, "The driver speaks ADBC 1.0 and 1.1.");
    AdbcDriver driver = {.release = driver_release,
                         .database_new = database_new,
                         .database_set_option = database_set_option,
                         .database_get_option = database_get_option,
                         .database_init = database_init,
                         .database_release = database_release,
                         .connection_new = connection_new,
                         .connection_set_option = connection_set_option,
                         .connection_get_option = connection_get_option,
                         .connection_init = connection_init,
                         .connection_cancel = connection_cancel,
                         .connection_commit = end_transaction,
                         .connection_rollback = end_transaction,
                         .connection_release = connection_release,
                         .connection_get_info = adbc_get_info,
                         .connection_get_objects = adbc_get_objects,
                         .connection_get_table_schema = adbc_get_table_schema,
                         .connection_get_table_types = adbc_get_table_types};
    adbc_add_errors(&driver);
    adbc_add_statements(&driver);
    memcpy(out, &driver,
           version == ADBC_VERSION_1_0 ? offsetof(AdbcDriver, error_get_detail_count)
                                       : sizeof driver);
    return ADBC_OK;
}

// Weak, because every driver that a program links in has one.
__attribute__((weak)) AdbcStatus AdbcDriverInit(int version, void *driver, AdbcError *error) {
    return AdbcFiresteelInit(version, driver, error);
}
