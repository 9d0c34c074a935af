// Carries out an ADBC statement with its bound rows.
#pragma once

#include "api/adbc/adbc.h"
#include "session/clients/clients.h"

typedef struct {
    firesteel_builder *builder;
    firesteel_frame *bound; // or NULL; it has no mistake
    bool binds_by_position; // even the markers that have names
    AdbcStream *out;        // or NULL
    int64_t rows_affected;  // -1 if unknown
} Execute;

// Runs it once for each bound row. The rows of a query come one run after another.
firesteel_error *execute_sql(Execute *execute, const char *sql);
firesteel_error *execute_substrait(Execute *execute, Str plan);
firesteel_error *execute_ingest(Execute *execute, Ingest ingest);
// Runs nothing.
firesteel_error *describe_sql(Execute *execute, const char *sql, struct ArrowSchema *out);
