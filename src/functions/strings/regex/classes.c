#include "functions/strings/regex/classes.h"

#include <unicode/uchar.h>

// The sets are written in ICU's syntax.
typedef struct {
    const char *name;
    const char *ascii, *unicode;
} NamedClass;

#define UNICODE_BLANK "[[:Zs:]\\t]"
#define UNICODE_GRAPH "[^[:Z:][:Cc:][:Cs:][:Cn:]]"
#define UNICODE_HEX "[[:Nd:][:Hex_Digit:]]"
#define UNICODE_WORD "[[:Alphabetic:][:M:][:Nd:][:Pc:][:Join_Control:]]"
#define IGNORABLE "[\\x00-\\x08\\x0e-\\x1b\\x7f-\\x9f[:Cf:]]"

static const NamedClass escapes[] = {
    {"d", "[0-9]", "[:Nd:]"},
    {"s", "[\\x20\\t-\\r]", "[:White_Space:]"},
    {"w", "[a-zA-Z0-9_]", UNICODE_WORD},
    {"h", "[[:Zs:]\\t\\u180e]", "[[:Zs:]\\t\\u180e]"},
    {"v", "[\\n-\\r\\x85\\u2028\\u2029]", "[\\n-\\r\\x85\\u2028\\u2029]"},
};

static const NamedClass posix_classes[] = {
    {"Lower", "[a-z]", "[:Lowercase:]"},
    {"Upper", "[A-Z]", "[:Uppercase:]"},
    {"Alpha", "[a-zA-Z]", "[:Alphabetic:]"},
    {"Digit", "[0-9]", "[:Nd:]"},
    {"Alnum", "[a-zA-Z0-9]", "[[:Alphabetic:][:Nd:]]"},
    {"Punct", "[[!-~]-[a-zA-Z0-9]]", "[:P:]"},
    {"Graph", "[!-~]", UNICODE_GRAPH},
    {"Print", "[\\x20-~]", "[" UNICODE_GRAPH "[:Zs:]]"},
    {"Blank", "[\\x20\\t]", UNICODE_BLANK},
    {"Cntrl", "[\\x00-\\x1f\\x7f]", "[:Cc:]"},
    {"XDigit", "[0-9a-fA-F]", UNICODE_HEX},
    {"Space", "[\\x20\\t-\\r]", "[:White_Space:]"},
};

// These follow "Is", in any letter case.
static const NamedClass binary_properties[] = {
    {"Alphabetic", .unicode = "[:Alphabetic:]"},
    {"Assigned", .unicode = "[:^Cn:]"},
    {"Control", .unicode = "[:Cc:]"},
    {"HexDigit", .unicode = UNICODE_HEX},
    {"Hex_Digit", .unicode = UNICODE_HEX},
    {"Ideographic", .unicode = "[:Ideographic:]"},
    {"JoinControl", .unicode = "[:Join_Control:]"},
    {"Join_Control", .unicode = "[:Join_Control:]"},
    {"Letter", .unicode = "[:L:]"},
    {"Lowercase", .unicode = "[:Lowercase:]"},
    {"NoncharacterCodePoint", .unicode = "[:NChar:]"},
    {"Noncharacter_Code_Point", .unicode = "[:NChar:]"},
    {"Punctuation", .unicode = "[:P:]"},
    {"Titlecase", .unicode = "[:Lt:]"},
    {"Uppercase", .unicode = "[:Uppercase:]"},
    {"WhiteSpace", .unicode = "[:White_Space:]"},
    {"White_Space", .unicode = "[:White_Space:]"},
    {"Word", .unicode = UNICODE_WORD},
};

static const NamedClass other_classes[] = {
    {"ASCII", .unicode = "[\\x00-\\x7f]"},
    {"L1", .unicode = "[\\x00-\\xff]"},
    {"LD", .unicode = "[[:L:][:Nd:]]"},
    {"all", .unicode = "[:Any:]"},
    {"javaAlphabetic", .unicode = "[:Alphabetic:]"},
    {"javaDefined", .unicode = "[:^Cn:]"},
    {"javaDigit", .unicode = "[:Nd:]"},
    {"javaISOControl", .unicode = "[:Cc:]"},
    {"javaIdentifierIgnorable", .unicode = IGNORABLE},
    {"javaIdeographic", .unicode = "[:Ideographic:]"},
    {"javaJavaIdentifierPart",
     .unicode = "[[:L:][:Nl:][:Sc:][:Pc:][:Nd:][:Mc:][:Mn:]" IGNORABLE "]"},
    {"javaJavaIdentifierStart", .unicode = "[[:L:][:Nl:][:Sc:][:Pc:]]"},
    {"javaLetter", .unicode = "[:L:]"},
    {"javaLetterOrDigit", .unicode = "[[:L:][:Nd:]]"},
    {"javaLowerCase", .unicode = "[:Lowercase:]"},
    {"javaMirrored", .unicode = "[:Bidi_Mirrored:]"},
    {"javaSpaceChar", .unicode = "[:Z:]"},
    {"javaTitleCase", .unicode = "[:Lt:]"},
    {"javaUnicodeIdentifierPart", .unicode = "[[:ID_Continue:]" IGNORABLE "]"},
    {"javaUnicodeIdentifierStart", .unicode = "[:ID_Start:]"},
    {"javaUpperCase", .unicode = "[:Uppercase:]"},
    {"javaWhitespace", .unicode = "[[[:Z:]\\t-\\r\\x1c-\\x1f]-[\\xa0\\u2007\\u202f]]"},
};

static bool add_pattern(USet *set, const char *pattern) {
    UChar wide[160];
    int32_t length = 0;
    for (; pattern[length]; length++)
        wide[length] = (UChar)pattern[length];
    UErrorCode status = U_ZERO_ERROR;
    USet *named = uset_openPattern(wide, length, &status);
    if (U_SUCCESS(status))
        uset_addAll(set, named);
    uset_close(named);
    return U_SUCCESS(status);
}

typedef enum { EXACT_NAME, ANY_CASE } NameMatch;

static bool add_listed(USet *set, const NamedClass *classes, size_t count, const char *name,
                       NameMatch match, bool unicode) {
    for (const NamedClass *class = classes; class < classes + count; class ++)
        if (match == ANY_CASE ? name_equal_ignoring_case(name, class->name)
                              : strcmp(name, class->name) == 0)
            return add_pattern(set, unicode ? class->unicode : class->ascii);
    return false;
}

#define ADD_LISTED(set, classes, ...) add_listed(set, classes, COUNT_OF(classes), __VA_ARGS__)

static bool add_property_value(USet *set, UProperty property, const char *name) {
    int32_t value = u_getPropertyValueEnum(property, name);
    UErrorCode status = U_ZERO_ERROR;
    if (value == UCHAR_INVALID_CODE)
        return false;
    uset_applyIntPropertyValue(set, property, value, &status);
    return U_SUCCESS(status);
}

// A general category goes only by its short name.
static bool add_category(USet *set, const char *name) {
    bool is_short = name[0] >= 'A' && name[0] <= 'Z' && strlen(name) <= 2;
    return (is_short && add_property_value(set, UCHAR_GENERAL_CATEGORY_MASK, name)) ||
           ADD_LISTED(set, other_classes, name, EXACT_NAME, true) ||
           ADD_LISTED(set, posix_classes, name, EXACT_NAME, false);
}

bool java_class_of_escape(USet *set, uint32_t letter, bool unicode) {
    return letter < 0x80 &&
           ADD_LISTED(set, escapes, (char[]){(char)letter, 0}, EXACT_NAME, unicode);
}

bool java_class_of_property(Arena *arena, USet *set, const char *name, bool unicode) {
    const char *equals = strchr(name, '=');
    if (equals) {
        UProperty property =
            u_getPropertyEnum(str_copy(arena, (Str){name, (size_t)(equals - name)}));
        if (property == UCHAR_GENERAL_CATEGORY)
            return add_category(set, equals + 1);
        return (property == UCHAR_SCRIPT || property == UCHAR_BLOCK) &&
               add_property_value(set, property, equals + 1);
    }
    if (name_starts_with(name, "In"))
        return add_property_value(set, UCHAR_BLOCK, name + 2);
    if (name_starts_with(name, "Is"))
        return ADD_LISTED(set, binary_properties, name + 2, ANY_CASE, true) ||
               ADD_LISTED(set, posix_classes, name + 2, ANY_CASE, true) ||
               add_category(set, name + 2) || add_property_value(set, UCHAR_SCRIPT, name + 2);
    return (unicode && ADD_LISTED(set, posix_classes, name, ANY_CASE, true)) ||
           add_category(set, name);
}
