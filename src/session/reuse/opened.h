// The files that a session's DataFrames read, as they were when each was first analysed.
//
// A client sends its whole plan with every request. Listing files and inferring their schema is the
// one part of analysis that costs more than reading the plan, so it is kept by plan id.
#pragma once

#include "session/state.h"

OpenedSources *opened_sources_new(void);
void opened_sources_free(OpenedSources *opened);
// As source_open, for the SPEC_READ of a DataFrame.
Status query_open_source(Query *query, const Spec *read, const SourceOptions *options,
                         TableSource **out);
