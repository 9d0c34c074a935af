// A bar on standard error, while a query keeps the terminal waiting.
#pragma once

#include "session/session.h"

// Until the query is freed. It does nothing unless standard error is a terminal.
void progress_bar_attach(Query *query);
