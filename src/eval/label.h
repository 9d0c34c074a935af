// The column name that Spark would generate for a call.
#pragma once

#include "eval/overload.h"

const char *bound_call_label(Ctx *ctx, const CallRequest *request, const Overload *overload,
                             const Binding *binding);
