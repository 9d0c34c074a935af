// Spark Connect's commands for streaming queries.
#pragma once

#include "server/connect/plans/translate.h"

bool command_is_about_streams(Proto *command);
// Appends the fields of its one response. With `listens`, put_stream_events makes further ones.
Status answer_stream_command(Translator *translator, Proto *command, Text *out, bool *listens);
Status put_stream_events(Query *query, Text *out, bool *has_more); // waits for some
