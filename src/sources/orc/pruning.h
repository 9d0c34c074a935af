// Rules out the stripes and row groups in which no row can pass a scan's filters.
#pragma once

#include "sources/orc/statistics.h"
#include "sources/orc/stripe.h"

typedef struct OrcPruner OrcPruner;

// For one worker, in ctx->arena.
OrcPruner *orc_pruner_new(Ctx *ctx, const FileScan *scan);
Status orc_pruner_open_file(OrcPruner *pruner, const OrcFooter *footer);
// PASSES_ALL speaks for the conjuncts alone, since run-time filters are only hints.
Verdict orc_judge_stripe(const OrcPruner *pruner, Arena *scratch, const OrcStripe *stripe);
Status orc_judge_group(const OrcPruner *pruner, Arena *scratch, OrcDirectory *directory,
                       size_t group, Verdict *out);
