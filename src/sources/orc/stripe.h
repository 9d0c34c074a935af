// Where the streams of a stripe's columns are, and the indexes of their row groups.
#pragma once

#include "sources/orc/stream.h"

typedef struct {
    Str positions;  // of the column's streams at the group's first row
    Str statistics; // encoded
} OrcIndexEntry;

typedef struct {
    FileRange streams[ORC_STREAM_KIND_COUNT]; // empty for one that is not there
    unsigned encoding;
    size_t entry_count; // in its dictionary
    // Each is loaded when it is first needed, and has an item for every row group or for none.
    bool has_loaded_index, has_loaded_filters;
    LIST(OrcIndexEntry) index;
    OrcMessages filters;
} OrcStreams;

typedef struct {
    OrcInput *input;
    const OrcReadOptions *options;
    Arena *arena; // for what lasts as long as the stripe
    const OrcStripe *stripe;
    int64_t group_rows; // the whole stripe is one group if there are no indexes
    OrcStreams *columns;
    Str zone_id; // the writer's; empty if it did not say
} OrcDirectory;

int64_t orc_group_rows(const OrcFooter *footer, const OrcStripe *stripe);
// The first three members are set. It resets the arena.
Status orc_directory_read(OrcDirectory *directory, const OrcStripe *stripe);
// These two give NULL if the column has none.
Status orc_index_entry(OrcDirectory *directory, const OrcNode *node, size_t group,
                       const OrcIndexEntry **out);
Status orc_bloom_filter(OrcDirectory *directory, const OrcNode *node, size_t group,
                        const Str **out);
