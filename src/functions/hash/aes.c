// AES in Spark's format: the initialization vector, then the ciphertext, then GCM's tag.
#include "functions/row.h"

#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/rand.h>

enum { BLOCK_SIZE = 16, MODE_COUNT = 3, KEY_SIZE_COUNT = 3 };

typedef struct {
    const char *name, *padding;
    size_t iv_size, tag_size;
} CipherMode;

static const CipherMode modes[MODE_COUNT] = {
    {"GCM", "NONE", 12, BLOCK_SIZE}, {"CBC", "PKCS", BLOCK_SIZE, 0}, {"ECB", "PKCS", 0, 0}};

// Each cipher is fetched once, when first used.
typedef struct {
    EVP_CIPHER_CTX *context;
    EVP_CIPHER *ciphers[MODE_COUNT][KEY_SIZE_COUNT];
} Crypter;

static void crypter_free(void *object) {
    Crypter *crypter = object;
    EVP_CIPHER_CTX_free(crypter->context);
    for (size_t mode = 0; mode < MODE_COUNT; mode++)
        for (size_t size = 0; size < KEY_SIZE_COUNT; size++)
            EVP_CIPHER_free(crypter->ciphers[mode][size]);
}

static Status prepare_crypter(Call *call) {
    call->state = NEW(call->ctx->arena, Crypter, .context = EVP_CIPHER_CTX_new());
    arena_defer(call->ctx->arena, crypter_free, call->state);
    return OK;
}

typedef struct {
    const CipherMode *mode;
    Str key, iv, associated;
} Recipe;

#define raise_aes(call, ...) raise_as((call)->ctx, EXCEPTION_RUNTIME, __VA_ARGS__)

static const CipherMode *find_mode(Str name, Str padding) {
    for (const CipherMode *mode = modes; mode < modes + MODE_COUNT; mode++)
        if (str_equal_ignoring_case(name, str_of(mode->name)) &&
            (str_equal_ignoring_case(padding, STR("DEFAULT")) ||
             str_equal_ignoring_case(padding, str_of(mode->padding))))
            return mode;
    return NULL;
}

static Status read_recipe(Row row, bool encrypts, Recipe *out) {
    Call *call = row.call;
    Str iv = encrypts ? arg_str(row, 4) : STR("");
    Str name = arg_str(row, 2), padding = arg_str(row, 3);
    *out = (Recipe){find_mode(name, padding), arg_str(row, 1), iv,
                    arg_str(row, call->argument_count - 1)};
    const CipherMode *mode = out->mode;
    if (out->key.length != 16 && out->key.length != 24 && out->key.length != 32)
        return raise_aes(call, E_INVALID_PARAMETER_VALUE__AES_KEY_LENGTH,
                         "An AES key has 16, 24 or 32 bytes, but this one has %zu.",
                         out->key.length);
    if (!mode)
        return raise_aes(call, E_UNSUPPORTED_FEATURE__AES_MODE,
                         "There is no AES mode %.*s with the padding %.*s.", STR_ARGUMENTS(name),
                         STR_ARGUMENTS(padding));
    if (iv.length > 0 && mode->iv_size == 0)
        return raise_aes(call, E_UNSUPPORTED_FEATURE__AES_MODE_IV,
                         "AES-%s takes no initialization vector.", mode->name);
    if (iv.length > 0 && iv.length != mode->iv_size)
        return raise_aes(call, E_INVALID_PARAMETER_VALUE__AES_IV_LENGTH,
                         "The initialization vector of AES-%s has %zu bytes, but this one has %zu.",
                         mode->name, mode->iv_size, iv.length);
    if (out->associated.length > 0 && mode->tag_size == 0 && encrypts)
        return raise_aes(call, E_UNSUPPORTED_FEATURE__AES_MODE_AAD,
                         "AES-%s takes no associated data.", mode->name);
    if (mode->tag_size == 0)
        out->associated = STR("");
    return OK;
}

static const EVP_CIPHER *cipher_for(Call *call, const Recipe *recipe) {
    Crypter *crypter = call->state;
    EVP_CIPHER **cipher = &crypter->ciphers[recipe->mode - modes][recipe->key.length / 8 - 2];
    if (!*cipher)
        *cipher = EVP_CIPHER_fetch(
            NULL,
            arena_printf(call->scratch, "AES-%zu-%s", 8 * recipe->key.length, recipe->mode->name),
            NULL);
    return *cipher;
}

static const unsigned char *bytes_of(Str text) { return (const unsigned char *)text.data; }

// Appends to `out`, which has room for the input and a block. When decrypting, the tag follows
// `input`.
static bool run_cipher(Call *call, const Recipe *recipe, bool encrypting, Str input, char *out,
                       size_t *length) {
    EVP_CIPHER_CTX *context = ((Crypter *)call->state)->context;
    const EVP_CIPHER *cipher = cipher_for(call, recipe);
    int tag_size = (int)recipe->mode->tag_size, body, last;
    unsigned char *at = (unsigned char *)out + *length;
    if (!context || !cipher ||
        !EVP_CipherInit_ex2(context, cipher, bytes_of(recipe->key), bytes_of(recipe->iv),
                            encrypting, NULL))
        return false;
    if (recipe->associated.length > 0 &&
        !EVP_CipherUpdate(context, NULL, &body, bytes_of(recipe->associated),
                          (int)recipe->associated.length))
        return false;
    if (tag_size > 0 && !encrypting &&
        !EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_SET_TAG, tag_size,
                             (void *)(input.data + input.length)))
        return false;
    if (!EVP_CipherUpdate(context, at, &body, bytes_of(input), (int)input.length) ||
        !EVP_CipherFinal_ex(context, at + body, &last))
        return false;
    *length += (size_t)body + (size_t)last;
    if (tag_size == 0 || !encrypting)
        return true;
    *length += (size_t)tag_size;
    return EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_GET_TAG, tag_size, at + body + last);
}

static bool fail_crypto(Row row, const char *reason) {
    ERR_clear_error();
    return row.call->mode == MODE_TRY
               ? put_null(row)
               : raise_aes(row.call, E_INVALID_PARAMETER_VALUE__AES_CRYPTO_ERROR, "%s", reason) ==
                     OK;
}

static bool encrypt_row(Row row) {
    Recipe recipe;
    if (read_recipe(row, true, &recipe) != OK)
        return false;
    Str input = arg_str(row, 0);
    size_t length = recipe.mode->iv_size;
    char *out = row_bytes(row, length + input.length + BLOCK_SIZE);
    if (!out)
        return false;
    copy_bytes(out, recipe.iv.data, recipe.iv.length);
    if (recipe.iv.length < length && RAND_bytes((unsigned char *)out, (int)length) != 1)
        return fail_crypto(row, "OpenSSL has no random bytes to give.");
    recipe.iv = (Str){out, length};
    return run_cipher(row.call, &recipe, true, input, out, &length)
               ? put_view(row, (Str){out, length})
               : fail_crypto(row, "OpenSSL could not encrypt the input.");
}

static bool decrypt_row(Row row) {
    Recipe recipe;
    if (read_recipe(row, false, &recipe) != OK)
        return row.call->mode == MODE_TRY && put_null(row);
    Str input = arg_str(row, 0);
    const CipherMode *mode = recipe.mode;
    if (input.length < mode->iv_size + mode->tag_size)
        return fail_crypto(row, "The input is too short to have been encrypted in this mode.");
    recipe.iv = str_slice(input, 0, mode->iv_size);
    input = str_slice(input, mode->iv_size, input.length - mode->tag_size);
    if (input.length == 0 && mode->tag_size == 0) // Java asks no padding of no blocks
        return put_view(row, input);
    size_t length = 0;
    char *out = row_bytes(row, input.length + BLOCK_SIZE);
    if (!out)
        return false;
    return run_cipher(row.call, &recipe, false, input, out, &length)
               ? put_view(row, (Str){out, length})
               : fail_crypto(
                     row,
                     "The input does not decrypt: it is damaged, or the key or mode is wrong.");
}

KERNEL(aes_encrypt, map_rows, encrypt_row)
KERNEL(aes_decrypt, map_rows, decrypt_row)

static const Function repeatable_encrypt = {
    .names = "aes_encrypt", .flags = INTERNAL, .prepare = prepare_crypter, .kernel = aes_encrypt};

// With no random initialization vector, it can be a key of a join or of a group.
static Status bind_encrypt(Binding *binding) {
    const Vector *mode = NULL;
    if (binding->arguments[2].foldable)
        TRY(binding_constant(binding, 2, &mode));
    const Vector *iv = NULL;
    if (binding->arguments[4].foldable)
        TRY(binding_constant(binding, 4, &iv));
    if ((mode && str_equal_ignoring_case(vector_string(mode, 0), STR("ECB"))) ||
        (iv && vector_string(iv, 0).length > 0))
        binding->function = &repeatable_encrypt;
    return OK;
}

#define DECRYPTS                                                                                   \
    .signature = "(expr binary, key binary, mode text = 'GCM', padding text = 'DEFAULT', aad "     \
                 "binary = '') -> binary",                                                         \
    .prepare = prepare_crypter, .kernel = aes_decrypt

const Function aes_functions[] = {
    {.names = "aes_encrypt",
     .signature = "(expr binary, key binary, mode text = 'GCM', padding text = 'DEFAULT', iv "
                  "binary = '', aad binary = '') -> binary",
     // Each row needs an initialization vector of its own, even when the arguments repeat.
     .flags = ALWAYS_NULLABLE | NONDETERMINISTIC,
     .bind = bind_encrypt,
     .prepare = prepare_crypter,
     .kernel = aes_encrypt,
     .doc = "`expr` encrypted with a key of 16, 24 or 32 bytes, in the mode GCM, CBC or ECB. "
            "Without `iv`, a random one is used. GCM also authenticates `aad`.",
     .example = {"length(aes_encrypt('ember', 'sixteen byte key'))", "33"}},
    {.names = "aes_decrypt",
     DECRYPTS,
     .flags = ALWAYS_NULLABLE,
     .doc = "What `aes_encrypt` was given, with the same key, mode and `aad`.",
     .example = {"aes_decrypt(aes_encrypt('ember', 'sixteen byte key'), 'sixteen byte key')",
                 "ember"}},
    {.names = "try_aes_decrypt",
     DECRYPTS,
     .flags = TRY_MODE | NEVER_FAILS,
     .doc = "`aes_decrypt`, or NULL where that would fail.",
     .example = {"try_aes_decrypt('not a secret', 'sixteen byte key') IS NULL", "true"}},
    {0},
};
