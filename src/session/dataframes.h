// What a front end may ask about the relation that a query has prepared, or do with it.
#pragma once

#include "session/session.h"

// ---- Caching

// As in Spark. Only the first two make a difference.
typedef struct {
    bool on_disk, in_memory, off_heap, deserialized;
    int32_t replication;
} StorageLevel;

Status storage_level_parse(Ctx *ctx, const char *name, StorageLevel *out); // such as MEMORY_ONLY
Status storage_level_default(Ctx *ctx, StorageLevel *out);

// The rows are kept from the next time that a query needs them.
Status query_persist(Query *query, StorageLevel level);
void query_unpersist(Query *query);
StorageLevel query_storage_level(Query *query);

// ---- Checkpoints: rows that the session keeps under an id, with no plan behind them

Status query_checkpoint(Query *query, bool on_disk, const char **id);
Status query_read_checkpoint(Query *query, const char *id, Spec **out);
void query_drop_checkpoint(Query *query, const char *id);

// ---- Strings as files

// Reads a relation's one column of strings as if they were the lines of a file. `read` has no path.
Status query_read_strings(Query *query, Spec *strings, SpecRead read, Spec **out);

// ---- Questions

Status query_input_files(Query *query, NameList *out);   // as URIs
Status query_semantic_hash(Query *query, uint64_t *out); // equal for plans that compute the same

// The metrics of an observed DataFrame.
typedef struct {
    const char *name;
    int64_t plan_id;
    const Type *schema;
    Batch row;
} Observation;

typedef LIST(Observation) ObservationList;

ObservationList query_observations(const Query *query); // all are there once it has begun to run
