// What executing a plan answers, one ExecutePlanResponse at a time.
//
// Each response costs a PySpark client a further call to release it, so there are as few as can
// be: the schema travels with the first rows, and small batches are gathered.
#pragma once

#include "server/connect/service.h"

typedef struct Results Results;

typedef struct {
    bool marks_end; // with result_complete
    bool may_chunk; // a batch that is too large for one message
    // Given no result for a SQL query, PySpark sends the text with each action, just as it would
    // have sent that result. Other clients insist on one.
    bool remembers_sql;
} ResultOptions;

// It lives in the query's arena, which `plan` must outlast. Nothing runs yet.
Results *results_new(Query *query, Client *client, Str plan, ResultOptions options);
// Appends the fields of the next response. An error is in the query's context.
Status results_next(Results *results, Text *response);
bool results_are_complete(const Results *results);
bool results_are_at_hand(const Results *results); // the next response takes no time to make
// Appends the field that says how far the query has come.
void results_put_progress(Results *results, Text *response);
