// From a pattern's text to its parts, with the errors that Spark gives for each kind of mistake.
#include "types/datetime/pattern/parts.h"
#include "types/scanner.h"

enum { ANY_WIDTH = 19, MAX_OPTIONAL_DEPTH = 32 };

typedef struct {
    char letter; // 0 for a literal, or else a letter or one of [ ] { } #
    int count;
    Str literal;
} Token;

typedef LIST(Token) TokenList;

// ---- Tokens

// After the opening quote. Two quotes in a row stand for one, inside quotes or not.
static bool scan_quoted(Arena *arena, Scanner *in, Str *out) {
    Text text = {arena};
    while (!scan_is_done(in)) {
        char c = *in->next++;
        if (c == '\'' && !scan_char(in, '\'')) {
            *out = text.length > 0 ? text_str(&text) : STR("'");
            return true;
        }
        text_push(&text, c);
    }
    return false;
}

// False if a quote is left open.
static bool split_tokens(Arena *arena, Str text, TokenList *tokens) {
    for (Scanner in = scanner_of(text); !scan_is_done(&in);) {
        Token token = {.count = 1, .literal = {in.next, 1}};
        char c = *in.next++;
        if (ascii_is_letter(c) || (c != '\0' && strchr("[]{}#", c)))
            token.letter = c;
        while (ascii_is_letter(c) && scan_char(&in, c))
            token.count++;
        if (c == '\'' && !scan_quoted(arena, &in, &token.literal))
            return false;
        list_push(arena, tokens, token);
    }
    return true;
}

static const Token *find_letter(TokenList tokens, const char *letters, int least_count) {
    FOR_EACH (token, tokens)
        if (token->letter && strchr(letters, token->letter) && token->count >= least_count)
            return token;
    return NULL;
}

// ---- Parts

// These return false when there are too many letters.

static bool number_part(DatetimeField field, int count, int most_letters, Part *part) {
    *part = count == 1 ? (Part){PART_NUMBER, field, 1, ANY_WIDTH, .sign = SIGN_IF_NEGATIVE}
                       : (Part){PART_NUMBER, field, count, most_letters};
    return count <= most_letters;
}

static bool name_part(DatetimeField field, int count, int most_letters, Part *part) {
    *part = (Part){PART_NAME, field, .full = count == 4};
    return count <= most_letters;
}

static Part year_part(DatetimeField field, int count) {
    if (count == 2)
        return (Part){PART_SHORT_YEAR, field, 2, 2};
    return (Part){PART_NUMBER, field, count, ANY_WIDTH,
                  .sign = count < 4 ? SIGN_IF_NEGATIVE : SIGN_IF_NEGATIVE_OR_LONG};
}

static bool offset_part(char letter, int count, Part *part) {
    if (letter == 'O' || (letter == 'Z' && count == 4)) {
        *part = (Part){PART_GMT_OFFSET, FIELD_OFFSET, .full = count == 4};
        return count == 1 || count == 4;
    }
    if (letter == 'Z')
        return count < 4 ? offset_part('x', 2, part) : offset_part('X', count, part);
    bool colons = count == 3 || count == 5;
    Str zero = letter == 'X' ? STR("Z")
               : colons      ? STR("+00:00")
               : count == 1  ? STR("+00")
                             : STR("+0000");
    *part = (Part){PART_OFFSET,       FIELD_OFFSET,   count == 1 ? 1 : 2,
                   count > 3 ? 3 : 2, .full = colons, .text = zero};
    return count <= 5;
}

static bool letter_part(Token token, bool has_era, bool parsing, Part *part) {
    int count = token.count;
    switch (token.letter) {
    case 'G': return name_part(FIELD_ERA, count, 4, part);
    case 'y': *part = year_part(has_era ? FIELD_YEAR_OF_ERA : FIELD_YEAR, count); return true;
    case 'Q':
    case 'q':
        return count < 3 ? number_part(FIELD_QUARTER, count, 2, part)
                         : name_part(FIELD_QUARTER, count, 4, part);
    case 'M':
    case 'L':
        return count < 3 ? number_part(FIELD_MONTH, count, 2, part)
                         : name_part(FIELD_MONTH, count, 4, part);
    case 'd': return number_part(FIELD_DAY, count, 2, part);
    case 'D': return number_part(FIELD_DAY_OF_YEAR, count, 3, part);
    case 'g':
        *part = (Part){PART_NUMBER, FIELD_JULIAN_DAY, count, ANY_WIDTH, .sign = SIGN_IF_NEGATIVE};
        return count <= ANY_WIDTH;
    case 'E': return name_part(FIELD_WEEKDAY, count, 4, part);
    case 'F': return number_part(FIELD_DAY_OF_WEEK_IN_MONTH, count, 1, part);
    case 'a': return name_part(FIELD_AFTERNOON, count, 1, part);
    case 'H': return number_part(FIELD_HOUR, count, 2, part);
    case 'k': return number_part(FIELD_HOUR_FROM_1, count, 2, part);
    case 'K': return number_part(FIELD_HALF_DAY_HOUR, count, 2, part);
    case 'h': return number_part(FIELD_HALF_DAY_HOUR_FROM_1, count, 2, part);
    case 'm': return number_part(FIELD_MINUTE, count, 2, part);
    case 's': return number_part(FIELD_SECOND, count, 2, part);
    case 'S':
        *part = (Part){PART_FRACTION, FIELD_NANOS, parsing ? 1 : count, count};
        return count <= 9;
    case 'V': *part = (Part){PART_ZONE_ID}; return count == 2;
    case 'z': *part = (Part){PART_ZONE_NAME, .full = count == 4}; return count <= 4;
    default: return strchr("OXxZ", token.letter) && offset_part(token.letter, count, part);
    }
}

// Returns the token that makes no sense, or NULL.
static const Token *build_parts(Arena *arena, TokenList tokens, bool parsing,
                                DatetimePattern *out) {
    bool has_era = find_letter(tokens, "G", 1);
    size_t open[MAX_OPTIONAL_DEPTH], depth = 0;
    FOR_EACH (token, tokens) {
        Part part = {PART_LITERAL, .text = token->literal};
        if (token->letter == ']' && depth > 0) {
            out->parts.items[open[--depth]].end = out->parts.count;
            part.text.length = 0; // it keeps the numbers on either side apart
        } else if (token->letter == '[' && depth < MAX_OPTIONAL_DEPTH) {
            open[depth++] = out->parts.count;
            part.kind = PART_OPTIONAL;
        } else if (token->letter && !letter_part(*token, has_era, parsing, &part)) {
            return token;
        }
        list_push(arena, &out->parts, part);
    }
    while (depth > 0)
        out->parts.items[open[--depth]].end = out->parts.count;
    return NULL;
}

static bool has_fixed_width(const Part *part) {
    return part->kind >= PART_NUMBER && part->kind <= PART_FRACTION && part->least == part->most;
}

// In yyyyMMdd, the year must not take all the digits.
static void reserve_digits(DatetimePattern *pattern) {
    int following = 0;
    for (size_t i = pattern->parts.count; i-- > 0;) {
        Part *part = &pattern->parts.items[i];
        part->reserved = following;
        following = has_fixed_width(part) ? following + part->most : 0;
    }
}

static bool place_in_layout(const Part *part, FixedLayout *layout) {
    bool literal = part->kind == PART_LITERAL;
    size_t width = literal ? part->text.length
                           : (size_t)(part->kind == PART_FRACTION ? part->most : part->least);
    bool placeable =
        (part->kind == PART_FRACTION ||
         (part->kind == PART_NUMBER && width == (part->field == FIELD_YEAR ? 4 : 2))) &&
        (int)part->field < LAYOUT_FIELDS && layout->widths[part->field] == 0;
    if ((!literal && !placeable) || layout->length + width > LAYOUT_SIZE)
        return false;
    for (size_t i = 0; i < width; i++) {
        if (literal && ascii_is_digit(part->text.data[i])) // the number before it might take it
            return false;
        layout->text[layout->length + i] = literal ? part->text.data[i] : '0';
        layout->slack[layout->length + i] = literal ? 0 : 9;
    }
    if (!literal) {
        layout->starts[part->field] = (uint8_t)layout->length;
        layout->widths[part->field] = (uint8_t)width;
    }
    layout->length += width;
    return true;
}

static void finish_pattern(Arena *arena, bool parsing, DatetimePattern *pattern) {
    reserve_digits(pattern);
    bool fixed = true, after_year = false;
    FOR_EACH (part, pattern->parts) {
        // A year takes every digit that is not reserved for a later part.
        after_year = part->kind != PART_LITERAL && (after_year || part->field == FIELD_YEAR);
        bool starved = after_year && part->field != FIELD_YEAR && !has_fixed_width(part);
        fixed = fixed && !starved && place_in_layout(part, &pattern->layout);
        if (part->kind != PART_ZONE_NAME)
            continue;
        if (parsing && pattern->known_names[part->full].count == 0)
            pattern->known_names[part->full] = zone_known_names(arena, part->full);
        for (size_t daylight = 0; !parsing && daylight < 2; daylight++)
            pattern->zone_names[part->full][daylight] =
                zone_display_name(arena, pattern->zone, part->full, daylight);
    }
    if (!fixed)
        pattern->layout.length = 0;
}

// ---- Errors

// What Spark refuses before Java sees the pattern.
static const Token *find_banned(TokenList tokens, bool parsing, Condition *condition) {
    const Token *token = find_letter(tokens, "YWwuec", 1);
    *condition = E_INCONSISTENT_BEHAVIOR_CROSS_VERSION__DATETIME_WEEK_BASED_PATTERN;
    if (token)
        return token;
    *condition = E_INVALID_DATETIME_PATTERN__ILLEGAL_CHARACTER;
    if ((token = find_letter(tokens, parsing ? "ABnNpEFqQ" : "ABnNp", 1)))
        return token;
    *condition = E_INVALID_DATETIME_PATTERN__LENGTH;
    return (token = find_letter(tokens, "GMLEQq", 5)) ? token : find_letter(tokens, "y", 7);
}

// Whether SimpleDateFormat, which Spark used before 3.0, takes the pattern.
static bool worked_before(TokenList tokens) {
    FOR_EACH (token, tokens)
        if (ascii_is_letter(token->letter) && !strchr("GyMdkHmsSEDFwWahKzZYuXL", token->letter))
            return false;
    return !find_letter(tokens, "X", 4);
}

Status datetime_pattern_compile(Ctx *ctx, Arena *arena, Str text, PatternUse use,
                                const TimeZone *zone, const DatetimePattern **out) {
    TokenList tokens = {0};
    text.data = str_copy(arena, text);
    if (!split_tokens(arena, text, &tokens))
        return raise_error(ctx, E_INVALID_DATETIME_PATTERN__WITH_SUGGESTION,
                           "A quote is not closed in the pattern \"%.*s\".", STR_ARGUMENTS(text));
    if (find_letter(tokens, "v", 1))
        return raise_not_built(ctx, "The pattern letter 'v'");
    DatetimePattern *pattern = NEW(arena, DatetimePattern, .zone = zone);
    Condition condition;
    const Token *banned = find_banned(tokens, use & FOR_PARSING, &condition);
    const Token *culprit = banned ? banned : build_parts(arena, tokens, use & FOR_PARSING, pattern);
    if (!culprit) {
        finish_pattern(arena, use & FOR_PARSING, pattern);
        *out = pattern;
        return OK;
    }
    Exception exception = EXCEPTION_ILLEGAL_ARGUMENT;
    if (!(use & FOR_NEWER_TYPE) && worked_before(tokens)) {
        exception = EXCEPTION_UPGRADE;
        condition = E_INCONSISTENT_BEHAVIOR_CROSS_VERSION__DATETIME_PATTERN_RECOGNITION;
    } else if (!banned || use & FOR_NEWER_TYPE) {
        exception = EXCEPTION_RUNTIME;
        condition = E_INVALID_DATETIME_PATTERN__WITH_SUGGESTION;
    }
    return raise_as(ctx, exception, condition, "'%.*s' cannot be used in the pattern \"%.*s\"%s.",
                    culprit->count, culprit->literal.data, STR_ARGUMENTS(text),
                    use & FOR_PARSING ? " for parsing" : "");
}
