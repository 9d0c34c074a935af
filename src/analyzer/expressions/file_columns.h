// `_metadata` and the input_file_ functions. Each becomes a column of the scan beneath.
#pragma once

#include "analyzer/scope.h"

// Leaves `out` NULL unless the first `used` parts are `_metadata`, perhaps after a qualifier and
// perhaps with one of its fields.
Status resolve_file_metadata(const Scope *scope, PlanId plan_id, NameList parts, size_t *used,
                             Expr **out);
// For a function that has bind_input_file. `call` is its value where there is no file.
Status resolve_input_file(const Scope *scope, const Function *function, Expr *call, Expr **out);
