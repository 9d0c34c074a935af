// The plan nodes that plug-ins define.
#pragma once

#include "plan/plan.h"

struct Operator;
struct Stage;

// It is registered under its name, as an EXTENSION_NODE.
struct ExtensionKind {
    const char *name;
    void (*describe)(Ctx *ctx, const ExtensionInfo *node, Text *out); // after its name
    // The codec of a node's `state`. What it decodes lasts as long as ctx->arena.
    Status (*encode)(Ctx *ctx, const ExtensionInfo *node, Text *out);
    Status (*decode)(Ctx *ctx, Str bytes, ExtensionInfo *node);
    // The physical operator, as in OperatorKind. Its `details` are the ExtensionInfo, and each of
    // its inputs gives just the columns that the node reads of it.
    Status (*run)(Job *job, struct Operator *self, struct Stage *into);
};

// A node that reads all the columns of each input.
Plan *plan_extension(Ctx *ctx, const ExtensionKind *kind, void *state, PlanList inputs,
                     ColumnList output);
// Those of the node's expressions that read one input.
ExprList extension_input_exprs(const Plan *plan, size_t input);
void extension_describe(Ctx *ctx, const ExtensionInfo *node, Text *out);

// All that a PLAN_EXTENSION has beyond its inputs, expressions and output, as bytes for a process
// that has loaded the same plug-in.
Status extension_encode(Ctx *ctx, const ExtensionInfo *node, Text *out);
Status extension_decode(Ctx *ctx, Str bytes, ExtensionInfo *out);
