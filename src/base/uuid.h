// Random ids in the usual 36-character form.
#pragma once

#include "base/text.h"

enum { UUID_SIZE = 16 };
enum { UUID_TEXT_LENGTH = 36 };

const char *uuid_new(Arena *arena);
void uuid_write(char text[UUID_TEXT_LENGTH], const char bytes[UUID_SIZE]);
Str uuid_print(Arena *arena, const char bytes[UUID_SIZE]); // terminated
bool uuid_parse(Str text, char bytes[UUID_SIZE]);
bool uuid_is_valid(const char *text);

static inline void text_add_uuid(Text *text, const char bytes[UUID_SIZE]) {
    uuid_write(text_room(text, UUID_TEXT_LENGTH), bytes);
    text->length += UUID_TEXT_LENGTH;
}
