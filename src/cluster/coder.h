// Plans as bytes. One description of each node serves both directions, so the two cannot drift
// apart: a Coder either writes the fields that it is shown, or reads into them.
#pragma once

#include "base/hash.h"
#include "cluster/shuffle.h"
#include "sources/codec.h"

typedef struct {
    Ctx *ctx;
    Text *out; // one of these two
    Wire *in;
    bool has_failed;      // and the error is in `ctx`
    const char *obstacle; // in writing: the first thing that cannot leave this process
    bool runs_python;
    PlanList plans; // every node, in an order that both sides agree on
    // What decoded scans read through.
    SourceCache *sources;
    PieceStore *pieces;
    // What is spelled out only the first time.
    Map ids, texts;
    NameList text_list;
    LIST(Settings) settings;
} Coder;

#define CODE(coder, field) CODE_BELOW(coder, field, 0)
// For enums and positions. A limit of zero is none.
#define CODE_BELOW(coder, field, limit)                                                            \
    ((coder)->out ? wire_put((coder)->out, (uint64_t)(field))                                      \
                  : (void)((field) = (__typeof__(field))coder_take(coder, limit)))
// With the pair of functions that wire.h has for it: CODE_AS(coder, name, column->name).
#define CODE_AS(coder, kind, field)                                                                \
    ((coder)->out ? wire_put_##kind((coder)->out, field)                                           \
                  : (void)((field) = wire_take_##kind((coder)->in)))
// Its length. The items, which start as zeros, are for the caller to code.
#define CODE_LIST(coder, list)                                                                     \
    ((coder)->out                                                                                  \
         ? wire_put((coder)->out, (list).count)                                                    \
         : (void)((list).items = coder_take_items(coder, sizeof *(list).items, &(list).count)))
// Gives a pointer something zeroed to be read into.
#define CODE_NEW(coder, pointer)                                                                   \
    ((void)((coder)->in && ((pointer) = arena_zeroed((coder)->ctx->arena, sizeof *(pointer)))))

uint64_t coder_take(Coder *coder, uint64_t limit);
void *coder_take_items(Coder *coder, size_t item_size, size_t *count);
// Notes a failure, after which nothing more is read. Says whether all is well so far.
bool coder_note(Coder *coder, Status status);
void coder_refuse(Coder *coder, const char *obstacle);
Status coder_check(Coder *coder);

// Ids that are read become fresh ones, so that they stay unique in this process.
void code_id(Coder *coder, ColumnId *id);
void code_columns(Coder *coder, ColumnList *columns);
void code_optional_type(Coder *coder, const Type **type);
void code_origin(Coder *coder, Origin *origin);
void code_settings(Coder *coder, Settings *settings);
void code_exprs(Coder *coder, ExprList *exprs);
void code_plan(Coder *coder, Plan **slot);

// Why the node itself, its inputs aside, cannot run on a worker; NULL if it can.
Status plan_obstacle(Ctx *ctx, const Plan *plan, const char **out);
