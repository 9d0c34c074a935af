// Keeps passwords and keys out of what is shown.
#pragma once

#include "base/text.h"

#define REDACTED "*********(redacted)"

// Whether a setting's key, or any other text, has a word such as "password" in it.
bool text_names_secret(const char *text);
// A copy of the same length, with stars for the secrets in URLs, and for each string or SET value
// that follows the name of a secret.
const char *sql_without_secrets(Arena *arena, const char *sql);
// Overwrites with stars, in each URL in the text, the password and the values of the parameters
// that grant access, such as a signature.
void url_hide_secrets(char *text);
