// Checksums and cryptographic digests.
#include "base/hexadecimal.h"
#include "functions/hash/md5.h"
#include "functions/row.h"

#include <libdeflate.h>
#include <openssl/evp.h>

typedef enum { SHA1, SHA224, SHA256, SHA384, SHA512, ALGORITHM_COUNT } Algorithm;

static const char *const algorithm_names[] = {"SHA1", "SHA224", "SHA256", "SHA384", "SHA512"};

// Fetching an algorithm costs more than a short digest, so each is fetched once, when first used.
typedef struct {
    EVP_MD_CTX *context;
    EVP_MD *algorithms[ALGORITHM_COUNT];
} Digester;

static void digester_free(void *object) {
    Digester *digester = object;
    EVP_MD_CTX_free(digester->context);
    for (size_t i = 0; i < ALGORITHM_COUNT; i++)
        EVP_MD_free(digester->algorithms[i]);
}

static Status prepare_digester(Call *call) {
    call->state = NEW(call->ctx->arena, Digester, .context = EVP_MD_CTX_new());
    arena_defer(call->ctx->arena, digester_free, call->state);
    return OK;
}

static bool put_digest(Row row, Algorithm algorithm) {
    Digester *digester = row.call->state;
    EVP_MD **method = &digester->algorithms[algorithm];
    if (!*method)
        *method = EVP_MD_fetch(NULL, algorithm_names[algorithm], NULL);
    Str input = arg_str(row, 0);
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned length;
    if (!*method || !digester->context || !EVP_DigestInit_ex2(digester->context, *method, NULL) ||
        !EVP_DigestUpdate(digester->context, input.data, input.length) ||
        !EVP_DigestFinal_ex(digester->context, digest, &length))
        return row_raise(row, E_INTERNAL_ERROR, "OpenSSL could not compute %s.",
                         algorithm_names[algorithm]);
    char *text = arena_bytes(row.call->scratch, 2 * (size_t)length);
    hex_print(text, (Str){(const char *)digest, length}, false);
    return put_view(row, (Str){text, 2 * (size_t)length});
}

INLINE bool sha1_row(Row row) { return put_digest(row, SHA1); }

INLINE bool sha2_row(Row row) {
    switch (arg_int32(row, 1)) {
    case 224: return put_digest(row, SHA224);
    case 0:
    case 256: return put_digest(row, SHA256);
    case 384: return put_digest(row, SHA384);
    case 512: return put_digest(row, SHA512);
    default: return put_null(row);
    }
}

INLINE bool crc32_row(Row row) {
    Str input = arg_str(row, 0);
    return put_int64(row, libdeflate_crc32(0, input.data, input.length));
}

static Status md5(Call *call) {
    char *text = arena_bytes(call->scratch, call->count * 2 * MD5_SIZE);
    for (size_t base = 0; base < call->count; base += MD5_LANES) {
        size_t count = MIN(call->count - base, MD5_LANES);
        Str messages[MD5_LANES] = {0};
        char digests[MD5_LANES][MD5_SIZE];
        for (size_t i = 0; i < count; i++)
            messages[i] = vector_string(call->arguments[0], base + i);
        md5_digests(messages, digests);
        hex_print(text, (Str){(const char *)digests, count * MD5_SIZE}, false);
        for (size_t i = 0; i < count; i++, text += 2 * MD5_SIZE)
            ((View *)call->result->data)[base + i] = view_of((Str){text, 2 * MD5_SIZE});
    }
    return OK;
}

KERNEL(sha1, map_rows, sha1_row)
KERNEL(sha2, map_rows, sha2_row)
KERNEL(crc32, map_rows, crc32_row)

const Function digest_functions[] = {
    {.names = "md5",
     .signature = "(expr binary) -> text",
     .flags = NEVER_FAILS,
     .kernel = md5,
     .doc = "The MD5 digest, in hexadecimal.",
     .example = {"md5('abc')", "900150983cd24fb0d6963f7d28e17f72"}},
    {.names = "sha1 sha",
     .signature = "(expr binary) -> text",
     .flags = NEVER_FAILS,
     .prepare = prepare_digester,
     .kernel = sha1,
     .doc = "The SHA-1 digest, in hexadecimal.",
     .example = {"sha1('abc')", "a9993e364706816aba3e25717850c26c9cd0d89d"}},
    {.names = "sha2",
     .signature = "(expr binary, bits int) -> text",
     .flags = NEVER_FAILS | ALWAYS_NULLABLE,
     .prepare = prepare_digester,
     .kernel = sha2,
     .doc = "The SHA-2 digest of 224, 256 (or 0), 384 or 512 bits, in hexadecimal; NULL for any "
            "other size.",
     .example = {"sha2('abc', 224)", "23097d223405d8228642a477bda255b32aadbce4bda0b3f7e36c9da7"}},
    {.names = "crc32",
     .signature = "(expr binary) -> bigint",
     .flags = NEVER_FAILS,
     .kernel = crc32,
     .doc = "The CRC-32 checksum that gzip uses.",
     .example = {"crc32('123456789')", "3421780262"}},
    {0},
};
