// Substrait plans in and out of a query. A plan is a serialized `substrait.Plan`, binary or JSON.
#pragma once

#include "session/session.h"

// As query_prepare: the rest of a query's calls may follow. Named tables are the session's tables
// and views, so an Arrow stream is fed to a plan by making it a view. `plan` is copied.
Status query_prepare_substrait(Query *query, Str plan);

// Fails as query_prepare_substrait and then planning would, naming what is not supported, but
// runs nothing. A table that does not exist yet is taken to be as the plan describes it. Only
// query_schema may follow.
Status query_validate_substrait(Query *query, Str plan);

// The prepared query as a plan, in the query's arena. Call it before query_next.
Status query_emit_substrait(Query *query, bool as_json, Str *out);
