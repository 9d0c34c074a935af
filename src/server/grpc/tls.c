#include "server/grpc/tls.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

// gRPC clients go on only if HTTP/2 was agreed in the handshake.
static int choose_http2(UNUSED SSL *tls, const unsigned char **out, unsigned char *out_length,
                        const unsigned char *offered, unsigned length, UNUSED void *argument) {
    static const unsigned char http2[] = {2, 'h', '2'};
    bool is_agreed =
        length > 0 && SSL_select_next_proto((unsigned char **)out, out_length, http2, sizeof http2,
                                            offered, length) == OPENSSL_NPN_NEGOTIATED;
    return is_agreed ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_ALERT_FATAL;
}

static Status raise_unusable(Ctx *ctx, const char *path) {
    unsigned long code = ERR_peek_error();
    const char *reason =
        ERR_SYSTEM_ERROR(code) ? strerror(ERR_GET_REASON(code)) : ERR_reason_error_string(code);
    return raise_error(ctx, E_UNNAMED, "Cannot use %s for TLS: %s.", path,
                       reason ? reason : "it is not valid");
}

static Status read_identity(Ctx *ctx, SSL_CTX *identity, const char *certificate, const char *key) {
    if (!identity || SSL_CTX_use_certificate_chain_file(identity, certificate) != 1)
        return raise_unusable(ctx, certificate);
    SSL_CTX_set_default_passwd_cb_userdata(identity, ""); // or it would ask on the terminal
    if (SSL_CTX_use_PrivateKey_file(identity, key, SSL_FILETYPE_PEM) != 1 ||
        SSL_CTX_check_private_key(identity) != 1)
        return raise_unusable(ctx, key);
    SSL_CTX_set_min_proto_version(identity, TLS1_2_VERSION);
    SSL_CTX_set_options(identity, SSL_OP_NO_RENEGOTIATION);
    SSL_CTX_set_alpn_select_cb(identity, choose_http2, NULL);
    return OK;
}

Status tls_identity_load(Ctx *ctx, const char *certificate, const char *key, TlsIdentity **out) {
    SSL_CTX *identity = SSL_CTX_new(TLS_server_method());
    Status status = read_identity(ctx, identity, certificate, key);
    if (status == OK)
        *out = identity;
    else
        SSL_CTX_free(identity);
    return status;
}

void tls_identity_free(TlsIdentity *identity) { SSL_CTX_free(identity); }

Tls *tls_accept(TlsIdentity *identity) {
    SSL *tls = SSL_new(identity);
    if (!tls)
        return NULL;
    SSL_set_bio(tls, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
    SSL_set_accept_state(tls);
    if (SSL_get_rbio(tls) && SSL_get_wbio(tls))
        return tls;
    SSL_free(tls);
    return NULL;
}

void tls_free(Tls *tls) { SSL_free(tls); }

bool tls_is_established(const Tls *tls) { return SSL_is_init_finished(tls); }

bool tls_take(Tls *tls, Str received) {
    return BIO_write_ex(SSL_get_rbio(tls), received.data, received.length, &(size_t){0});
}

ssize_t tls_read(Tls *tls, void *into, size_t room) {
    size_t size;
    ERR_clear_error();
    if (SSL_read_ex(tls, into, room, &size))
        return (ssize_t)size;
    return SSL_get_error(tls, 0) == SSL_ERROR_WANT_READ ? 0 : -1;
}

bool tls_write(Tls *tls, Str plain, Text *wire) {
    if (plain.length > 0 && !SSL_write_ex(tls, plain.data, plain.length, &(size_t){0}))
        return false;
    size_t size = BIO_ctrl_pending(SSL_get_wbio(tls));
    if (size > 0 && !BIO_read_ex(SSL_get_wbio(tls), text_room(wire, size), size, &size))
        return false;
    wire->length += size;
    return true;
}
