// ADBC's statements: what they are set to and bound with.
#include "api/adbc/execute.h"
#include "session/clients/parameters.h"
#include "vector/arrow/c_data.h"

#include <stdlib.h>

#define INGEST_TABLE "adbc.ingest.target_table"
#define INGEST_CATALOG "adbc.ingest.target_catalog"
#define INGEST_DATABASE "adbc.ingest.target_db_schema"
#define INGEST_MODE "adbc.ingest.mode"
#define INGEST_TEMPORARY "adbc.ingest.temporary"
#define BIND_BY_NAME "adbc.statement.bind_by_name"

// It has SQL, a plan or a table to ingest into: whichever was set last.
typedef struct {
    firesteel_session *session;
    uint64_t number; // of its runs
    char *sql, *plan;
    size_t plan_size;
    Options options;
    AdbcStream bound; // until it is executed
} AdbcStatement;

static AdbcStatus statement_new(AdbcHandle *connection, AdbcHandle *handle, AdbcError *error) {
    firesteel_session *session;
    ADBC_TRY(connection_session(connection, &session, error));
    AdbcStatement *statement = handle->private_data = heap_allocate(sizeof *statement);
    *statement = (AdbcStatement){session, column_new_id()};
    session->references++;
    return ADBC_OK;
}

static void forget_task(AdbcStatement *statement) {
    free(statement->sql);
    free(statement->plan);
    statement->sql = statement->plan = NULL;
    options_put(&statement->options, INGEST_TABLE, NULL);
}

static void unbind(AdbcStatement *statement) {
    if (statement->bound.release)
        statement->bound.release(&statement->bound);
}

static AdbcStatus statement_release(AdbcHandle *handle, AdbcError *error) {
    AdbcStatement *statement = handle->private_data;
    if (!statement)
        return adbc_fail(error, ADBC_INVALID_STATE, "The statement was released already.");
    forget_task(statement);
    unbind(statement);
    options_clear(&statement->options);
    firesteel_session_free(statement->session);
    free(statement);
    handle->private_data = NULL;
    return ADBC_OK;
}

static AdbcStatus set_sql(AdbcHandle *handle, const char *sql, AdbcError *error) {
    AdbcStatement *statement = handle->private_data;
    if (!sql)
        return adbc_fail(error, ADBC_INVALID_ARGUMENT, "The query is NULL.");
    forget_task(statement);
    statement->sql = heap_string(sql);
    return ADBC_OK;
}

static AdbcStatus set_plan(AdbcHandle *handle, const uint8_t *plan, size_t size,
                           UNUSED AdbcError *error) {
    AdbcStatement *statement = handle->private_data;
    forget_task(statement);
    statement->plan = heap_bytes((Str){(const char *)plan, size});
    statement->plan_size = size;
    return ADBC_OK;
}

// ---- Options

// False for an unknown mode. NULL is the default.
static bool read_ingest_mode(const char *mode, Ingest *out) {
    static const struct {
        const char *name;
        bool may_create;
        IngestRule if_exists;
    } modes[] = {{INGEST_MODE ".create", true, INGEST_FAIL},
                 {INGEST_MODE ".append", false, INGEST_APPEND},
                 {INGEST_MODE ".replace", true, INGEST_REPLACE},
                 {INGEST_MODE ".create_append", true, INGEST_APPEND}};
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        out->may_create = modes[i].may_create;
        out->if_exists = modes[i].if_exists;
        if (!mode || strcmp(mode, modes[i].name) == 0)
            return true;
    }
    return false;
}

static AdbcStatus set_option(AdbcHandle *handle, const char *key, const char *value,
                             AdbcError *error) {
    AdbcStatement *statement = handle->private_data;
    bool is_valid = true;
    if (strcmp(key, INGEST_TABLE) == 0)
        forget_task(statement);
    else if (strcmp(key, INGEST_MODE) == 0)
        is_valid = read_ingest_mode(value, &(Ingest){0});
    else if (strcmp(key, INGEST_TEMPORARY) == 0 || strcmp(key, BIND_BY_NAME) == 0)
        is_valid = !value || strcmp(value, "true") == 0 || strcmp(value, "false") == 0;
    else if (strcmp(key, INGEST_CATALOG) != 0 && strcmp(key, INGEST_DATABASE) != 0)
        return option_refuse(key, NULL, error);
    if (!is_valid)
        return adbc_fail(error, ADBC_INVALID_ARGUMENT, "The option %s cannot be '%s'.", key, value);
    options_put(&statement->options, key, value);
    return ADBC_OK;
}

static AdbcStatus get_option(AdbcHandle *handle, const char *key, char *value, size_t *length,
                             AdbcError *error) {
    const AdbcStatement *statement = handle->private_data;
    return option_answer(key, options_find(&statement->options, key), value, length, error);
}

static Ingest ingest_of(const Options *options) {
    const char *temporary = options_find(options, INGEST_TEMPORARY);
    Ingest ingest = {options_find(options, INGEST_CATALOG), options_find(options, INGEST_DATABASE),
                     options_find(options, INGEST_TABLE),
                     temporary && strcmp(temporary, "true") == 0};
    read_ingest_mode(options_find(options, INGEST_MODE), &ingest);
    return ingest;
}

// ---- Binding

static AdbcStatus bind_stream(AdbcHandle *handle, AdbcStream *values, AdbcError *error) {
    AdbcStatement *statement = handle->private_data;
    if (!values || !values->release)
        return adbc_fail(error, ADBC_INVALID_ARGUMENT, "The stream to bind was released.");
    unbind(statement);
    statement->bound = *values;
    values->release = NULL;
    return ADBC_OK;
}

// A stream of one batch, whose schema can be asked for once.
typedef struct {
    struct ArrowSchema schema;
    struct ArrowArray array;
} OneBatch;

static int give_schema(AdbcStream *stream, struct ArrowSchema *out) {
    OneBatch *batch = stream->private_data;
    *out = batch->schema;
    batch->schema.release = NULL;
    return 0;
}

static int give_batch(AdbcStream *stream, struct ArrowArray *out) {
    OneBatch *batch = stream->private_data;
    *out = batch->array;
    batch->array.release = NULL;
    return 0;
}

static void release_batch(AdbcStream *stream) {
    OneBatch *batch = stream->private_data;
    if (batch->schema.release)
        batch->schema.release(&batch->schema);
    ArrowArray_cleanup(&batch->array);
    free(batch);
    stream->release = NULL;
}

static AdbcStatus bind_batch(AdbcHandle *handle, struct ArrowArray *values,
                             struct ArrowSchema *schema, AdbcError *error) {
    if (!values || !values->release || !schema || !schema->release)
        return adbc_fail(error, ADBC_INVALID_ARGUMENT, "The batch to bind was released.");
    OneBatch *batch = heap_allocate(sizeof *batch);
    *batch = (OneBatch){*schema, *values};
    schema->release = NULL;
    values->release = NULL;
    return bind_stream(handle, &(AdbcStream){give_schema, give_batch, NULL, release_batch, batch},
                       error);
}

// ---- Executing

// Each execution is planned anew, with its parameters' types and values known.
static AdbcStatus prepare(AdbcHandle *handle, AdbcError *error) {
    const AdbcStatement *statement = handle->private_data;
    return statement->sql || statement->plan
               ? ADBC_OK
               : adbc_fail(error, ADBC_INVALID_STATE, "The statement has no query.");
}

static void Execute_cleanup(Execute *execute) { firesteel_builder_free(execute->builder); }

// Takes what is bound.
static AdbcStatus begin(AdbcStatement *statement, bool keeps, Execute *execute, AdbcError *error) {
    execute->builder = firesteel_builder_new(statement->session);
    execute->builder->number = statement->number;
    const char *by_name = options_find(&statement->options, BIND_BY_NAME);
    execute->binds_by_position = by_name && strcmp(by_name, "false") == 0;
    if (!statement->bound.release)
        return ADBC_OK;
    execute->bound =
        firesteel_read_stream(execute->builder, &statement->bound, keeps ? 0 : FIRESTEEL_READ_ONCE);
    const Error *mistake = execute->bound->mistake;
    return adbc_report(error, mistake ? error_export(mistake) : NULL);
}

static AdbcStatus execute_query(AdbcHandle *handle, AdbcStream *out, int64_t *rows_affected,
                                AdbcError *error) {
    AdbcStatement *statement = handle->private_data;
    Ingest ingest = ingest_of(&statement->options);
    if (!ingest.table)
        ADBC_TRY(prepare(handle, error));
    else if (!statement->bound.release)
        return adbc_fail(error, ADBC_INVALID_STATE, "No rows are bound, to ingest.");
    AUTO(Execute) execute = {.out = out, .rows_affected = -1};
    ADBC_TRY(begin(statement, ingest.table && ingest.is_temporary, &execute, error));
    firesteel_error *failure =
        ingest.table ? execute_ingest(&execute, ingest)
        : statement->sql
            ? execute_sql(&execute, statement->sql)
            : execute_substrait(&execute, (Str){statement->plan, statement->plan_size});
    if (rows_affected)
        *rows_affected = execute.rows_affected;
    return adbc_report_stream(error, failure, out);
}

static AdbcStatus execute_schema(AdbcHandle *handle, struct ArrowSchema *out, AdbcError *error) {
    AdbcStatement *statement = handle->private_data;
    ADBC_TRY(prepare(handle, error));
    if (statement->plan)
        return adbc_report(error, firesteel_substrait_validate(statement->session, statement->plan,
                                                               statement->plan_size, out));
    AUTO(Execute) execute = {0};
    ADBC_TRY(begin(statement, false, &execute, error));
    return adbc_report(error, describe_sql(&execute, statement->sql, out));
}

typedef struct {
    const char *sql;
    struct ArrowSchema *out;
} MarkerRequest;

// ADBC says NULL's type for a parameter that may have any.
static Status describe_markers(Query *query, void *argument) {
    const MarkerRequest *request = argument;
    Ctx *ctx = query_context(query);
    StatementShape shape = {type_struct(ctx->arena, (FieldList){0})};
    if (request->sql)
        TRY(query_foresee(query, request->sql, &shape));
    return arrow_export_schema(ctx, shape.parameters, ctx->settings->time_zone, request->out);
}

static AdbcStatus get_parameter_schema(AdbcHandle *handle, struct ArrowSchema *out,
                                       AdbcError *error) {
    const AdbcStatement *statement = handle->private_data;
    ADBC_TRY(prepare(handle, error));
    return adbc_report(error, run_once(run_new(statement->session, statement->number),
                                       describe_markers, &(MarkerRequest){statement->sql, out}));
}

static AdbcStatus cancel(AdbcHandle *handle, UNUSED AdbcError *error) {
    const AdbcStatement *statement = handle->private_data;
    session_cancel_runs(statement->session, statement->number);
    return ADBC_OK;
}

void adbc_add_statements(AdbcDriver *driver) {
    driver->statement_new = statement_new;
    driver->statement_release = statement_release;
    driver->statement_set_sql_query = set_sql;
    driver->statement_set_substrait_plan = set_plan;
    driver->statement_set_option = set_option;
    driver->statement_get_option = get_option;
    driver->statement_bind = bind_batch;
    driver->statement_bind_stream = bind_stream;
    driver->statement_prepare = prepare;
    driver->statement_execute_query = execute_query;
    driver->statement_execute_schema = execute_schema;
    driver->statement_get_parameter_schema = get_parameter_schema;
    driver->statement_cancel = cancel;
}
