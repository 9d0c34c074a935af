// What a session's last requests found out about its DataFrames, by plan id.
//
// Analysed relations serve only questions about a schema. A plan that runs is always analysed anew,
// so it has its own clock, seeds, files and cached rows.
#pragma once

#include "session/state.h"

Recent *recent_new(void);
void recent_free(Recent *recent);

// It differs once a name may mean something else, or the date has changed in some time zone.
uint64_t recent_stamp(Session *session);
void recent_drop_stale(Session *session);

// As analyze_schema. `borrowed` is the size of what the query's arena keeps alive for the spec.
Status recent_schema(Query *query, const Spec *spec, size_t borrowed, const Type **out);
// As query_collect, for the rows that decide the columns of `owner`. They are used again while they
// cannot have changed.
Status recent_rows(Query *query, const Spec *owner, Plan *plan, Batch *out);
