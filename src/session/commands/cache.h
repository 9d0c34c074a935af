// What commands that change or drop something do to the cache.
#pragma once

#include "session/commands/targets.h"

// Whatever is cached that reads the table, or the path, is computed again when it is next needed.
void refresh_table_readers(Command *command, const Table *table);
Status refresh_path_readers(Command *command, const char *path);
// Or it is cached no longer.
void uncache_table_readers(Command *command, const Table *table);
void uncache_view(Command *command, const TempView *view); // while it still has its name
Status target_is_cached(Command *command, const Target *target, bool *out);
