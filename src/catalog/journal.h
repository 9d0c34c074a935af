// A record of the folders that the latest transaction moved, by which the next one can move them
// back if that one's process died. Callers hold the catalog's write lock to change it.
#pragma once

#include "base/settings.h"

// `moves` are all of them so far, from the key to the value; the last is yet to be made.
Status journal_write(Ctx *ctx, const char *warehouse, const char *id, SettingList moves);
// `id` is NULL if there is no journal.
Status journal_read(Ctx *ctx, const char *warehouse, const char **id, SettingList *moves);
// Undoes those of the moves that were made, and then forgets them.
Status journal_undo(Ctx *ctx, const char *warehouse, SettingList moves);
