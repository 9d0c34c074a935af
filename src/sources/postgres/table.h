// What the parts of the PostgreSQL source share.
#pragma once

#include "sources/postgres/types.h"
#include "sources/source.h"

typedef struct {
    TableSource source;
    Server server;
    const char *prelude; // goes before each query
    const char *from;
    RemoteColumnList columns;
    NameList partitions;     // a condition for each; none for one partition of all rows
    double row_count;        // the server's estimate, or 0
    bool is_utf8;            // so the "C" collation orders strings as Spark does
    bool has_loose_equality; // under some collation, different strings are equal
    bool takes_sample, takes_filters, takes_aggregates, takes_limit;
} PostgresTable;

static inline const PostgresTable *postgres_table(const Plan *scan) {
    return (const PostgresTable *)scan->scan.source;
}

Status postgres_partitions(Ctx *ctx, SettingList options, PostgresTable *table);
// Whether PostgreSQL can compute a condition, a key, an aggregate or a sort key as Spark does.
bool postgres_can_compute(Ctx *ctx, const Plan *scan, const Expr *expr);
// The query for one partition, whose condition may be NULL.
const char *postgres_query(Ctx *ctx, const ScanRequest *request, const char *partition);
Status postgres_scan(Ctx *ctx, TableSource *source, const ScanRequest *request, Source *out);
