// Where a server is and how to log in, from a JDBC URL and the options beside it.
#pragma once

#include "base/settings.h"

typedef struct {
    SettingList parameters;     // libpq's, with the password among them
    SettingList settings;       // the server's, for each client
    const char *init_statement; // or NULL
} Server;

// The result borrows nothing from the options. No error repeats the URL.
Status server_from_options(Ctx *ctx, SettingList options, Server *out);
