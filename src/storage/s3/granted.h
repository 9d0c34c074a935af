// Settings for one bucket that a query learns on its way, as from a table's catalog. They hold for
// the rest of that query alone.
#pragma once

#include "base/settings.h"

// The keys are those that follow `fs.s3a.`. It changes ctx->settings.
Status bucket_grant(Ctx *ctx, const char *path, SettingList values);
// Goes back to earlier settings, but keeps what was granted since.
void settings_restore(Ctx *ctx, const Settings *earlier);
