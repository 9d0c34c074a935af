// What DESCRIBE EXTENDED and SHOW TABLE EXTENDED say about a table or a partition, in Spark's
// order.
#pragma once

#include "session/tables/tables.h"

typedef struct {
    const char *label, *text;
    const char *json; // the same value, for AS JSON
} Detail;

typedef LIST(Detail) DetailList;

DetailList table_details(Ctx *ctx, const Table *table);
DetailList partition_details(Ctx *ctx, const Table *table, const Partition *partition);
DetailList storage_details(Ctx *ctx, const Table *table); // buckets, location and options
// Adds "Partition Columns", which only some forms show.
void add_partition_columns(Ctx *ctx, const Table *table, DetailList *details);
