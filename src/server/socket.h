// What every server that listens on a port needs.
#pragma once

#include "base/context.h"

// A listening socket that does not block. Port 0 is any free one. Unless `refusal` is NULL, an
// address beyond loopback is an error, and that is the reason given.
Status socket_listen(Ctx *ctx, const char *host, int port, const char *refusal, int *out);
int socket_port(int listener);
Status raise_cannot_listen(Ctx *ctx, const char *host, int port, const char *reason);
