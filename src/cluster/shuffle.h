// Rows between stages. A task routes its rows to buckets, and leaves one piece for each.
//
// A piece is a run of frames, each a compressed Arrow IPC stream of about a megabyte, and then an
// index that puts them in order and gives each its Spark partition. Pieces lie in the runner's
// store, or, under `firesteel.shuffle.dir`, together in one file for each attempt at a task.
#pragma once

#include "sources/source.h"
#include "vector/wire.h"

enum { SHUFFLE_VERSION = 1 };
#define LAST_FRAME UINT64_MAX

// Frames by the number of their piece, and their own within it. Any thread may call it.
typedef struct PieceStore {
    Status (*append)(Ctx *ctx, struct PieceStore *store, uint64_t piece, Str frame);
    // The bytes last as long as `arena`.
    Status (*read)(Ctx *ctx, struct PieceStore *store, Arena *arena, uint64_t piece, uint64_t frame,
                   Str *out);
} PieceStore;

typedef struct {
    uint64_t place; // its number in the store, or its offset in the file
    uint64_t size;
} FrameExtent;

typedef struct {
    uint64_t id;
    const char *path; // or NULL for the store
    FrameExtent index;
    // The store may make a lost piece again. If that could give other rows, this names the attempt
    // that all readers must see. Otherwise it is zero.
    uint64_t attempt;
    uint64_t rows, size, stored_size;
    int64_t partition; // that a reader puts all its rows in, or -1 for their own
} Piece;

typedef LIST(Piece) PieceList;

// ---- Writing

typedef enum {
    ROUTE_WHOLE,     // one bucket; its keys, if it has any, are sampled
    ROUTE_HASH,      // of the keys. Rows lose their partitions, as they do by range.
    ROUTE_RANGE,     // of the keys
    ROUTE_PARTITION, // equal stretches of Spark's partitions
} RouteKind;

typedef struct {
    RouteKind kind;
    size_t bucket_count;
    size_t width;           // the columns that are kept; the keys follow them
    LIST(SortOrder) orders; // one for each key
    const Vector *bounds;   // by range: the first encoded key of each bucket but the first
    size_t partition_count; // by partition
    bool keeps_order;
} Route;

typedef struct {
    Route route;
    uint64_t first_piece;
    const char *folder; // or NULL for the store
} ShuffleTarget;

typedef struct {
    PieceList pieces;                      // one for each bucket
    size_t first_partition, partition_end; // that its rows lie within
    const Vector *samples;                 // encoded keys, evenly spread; or NULL
} ShuffleOutput;

// Finishing it fills `out` in.
Sink shuffle_sink(Ctx *ctx, PieceStore *store, const ShuffleTarget *target, ColumnList input,
                  ShuffleOutput *out);
void shuffle_output_encode(const ShuffleOutput *output, Text *out);
ShuffleOutput shuffle_output_decode(Wire *wire);

// ---- Reading

typedef struct {
    PieceList pieces; // in order
    // What happens to each row's partition, in this order.
    size_t coalesced_from, coalesced_to;   // zero for no change
    size_t first_partition, partition_end; // others are left out, unless the end is zero
    size_t partition_offset;
    bool sorts_partitions;
} ShuffleRead;

TableSource *shuffle_source(Ctx *ctx, PieceStore *store, const Type *schema, ShuffleRead read);
ShuffleRead *shuffle_read_of(const TableSource *source); // NULL for any other source
void shuffle_source_encode(const TableSource *source, Text *out);
TableSource *shuffle_source_decode(Wire *wire, PieceStore *store);
size_t shuffle_coalesce(const ShuffleRead *read, size_t partition);

// ---- For both

// A type of the same layout that Arrow holds as it is, with no widening and no names.
const Type *shuffle_type(Arena *arena, const Type *type);
