// Prints a query's rows to standard output as they arrive.
#pragma once

#include "session/session.h"

typedef enum {
    FORMAT_TABLE,
    FORMAT_CSV,   // with a header; NULL is an empty field, and an empty string is ""
    FORMAT_JSON,  // an object on each line
    FORMAT_TSV,   // with a header under spark.sql.cli.print.header
    FORMAT_ARROW, // an IPC stream
} Format;

// Values are UTF-8 whatever the environment says, and their widths are measured as such.
void use_utf8(void);
Status write_output(Ctx *ctx, Str bytes);

bool format_parse(const char *name, Format *out);
// Runs a prepared query to its end.
Status print_result(Query *query, Format format, size_t *row_count);
