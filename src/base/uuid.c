#include "base/uuid.h"

#include "base/hexadecimal.h"
#include "base/thread.h"

#include <sys/random.h>

// The bytes come in groups of 4, 2, 2, 2 and 6.
INLINE bool has_dash_before(size_t byte) { return byte >= 4 && byte <= 10 && byte % 2 == 0; }

void uuid_write(char text[UUID_TEXT_LENGTH], const char bytes[UUID_SIZE]) {
#pragma GCC unroll 16
    for (size_t i = 0; i < UUID_SIZE; i++, text += 2) {
        if (has_dash_before(i))
            *text++ = '-';
        hex_print(text, (Str){bytes + i, 1}, false);
    }
}

Str uuid_print(Arena *arena, const char bytes[UUID_SIZE]) {
    char text[UUID_TEXT_LENGTH];
    uuid_write(text, bytes);
    return (Str){str_copy(arena, (Str){text, sizeof text}), sizeof text};
}

const char *uuid_new(Arena *arena) {
    uint8_t bytes[UUID_SIZE] = {0};
    if (getrandom(bytes, sizeof bytes, 0) < 0) // ids need only differ, not be secret
        memcpy(bytes, &(int64_t){clock_nanoseconds()}, sizeof(int64_t));
    bytes[6] = (bytes[6] & 0x0f) | 0x40; // RFC 9562's version 4
    bytes[8] = (bytes[8] & 0x3f) | 0x80; // and its variant
    return uuid_print(arena, (const char *)bytes).data;
}

bool uuid_parse(Str text, char bytes[UUID_SIZE]) {
    if (text.length != UUID_TEXT_LENGTH)
        return false;
    for (size_t i = 0; i < UUID_SIZE; i++, text = str_from(text, 2))
        if ((has_dash_before(i) && !str_take_prefix(&text, STR("-"))) ||
            !hex_parse(bytes + i, str_slice(text, 0, 2)))
            return false;
    return true;
}

bool uuid_is_valid(const char *text) { return uuid_parse(str_of(text), (char[UUID_SIZE]){0}); }
