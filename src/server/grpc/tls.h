// TLS over bytes in memory, so that the connection alone deals with its socket.
#pragma once

#include "base/context.h"

#include <sys/types.h>

typedef struct ssl_ctx_st TlsIdentity;
typedef struct ssl_st Tls;

// From PEM files: the certificate, with any chain after it, and its private key.
Status tls_identity_load(Ctx *ctx, const char *certificate, const char *key, TlsIdentity **out);
void tls_identity_free(TlsIdentity *identity);

Tls *tls_accept(TlsIdentity *identity); // NULL if there is no memory
void tls_free(Tls *tls);
bool tls_is_established(const Tls *tls);

bool tls_take(Tls *tls, Str received);
// What has been taken, decrypted: its size, zero for nothing yet, or -1 at the end.
ssize_t tls_read(Tls *tls, void *into, size_t room);
// Adds to `wire` whatever is waiting to be sent, and then `plain`, which needs it established.
bool tls_write(Tls *tls, Str plain, Text *wire);
