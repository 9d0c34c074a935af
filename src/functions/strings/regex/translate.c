// No flag and no named class reaches PCRE2, as many of them differ from Java's in small ways. Each
// class is worked out here as a set and written as ranges, and each anchor is spelled out.
#include "functions/strings/regex/translate.h"

#include "functions/strings/regex/translator.h"
#include "types/utf8.h"

// ---- Writing

static void write_point(Translator *translator, int32_t point) {
    if (ascii_is_letter(point))
        text_push(&translator->out, (char)point);
    else
        text_printf(&translator->out, "\\x{%x}", (unsigned)point);
}

// A set that reaches the last character is written as a negation, which PCRE2 matches faster.
static void write_set(Translator *translator, USet *set) {
    enum { FIRST_SURROGATE = 0xd800, LAST_SURROGATE = 0xdfff };
    int32_t last_point = translator->options.ascii_text ? 0x7f : LAST_POINT;
    bool is_negated = uset_contains(set, last_point);
    if (is_negated)
        uset_complement(set);
    uset_retain(set, 0, last_point);
    uset_removeRange(set, FIRST_SURROGATE, LAST_SURROGATE);
    if (uset_isEmpty(set)) {
        text_add(&translator->out, is_negated ? "(?s:.)" : "[^\\s\\S]");
        return;
    }
    text_add(&translator->out, is_negated ? "[^" : "[");
    for (int32_t i = 0; i < uset_getItemCount(set); i++) {
        UChar32 first, last;
        UErrorCode status = U_ZERO_ERROR;
        uset_getItem(set, i, &first, &last, NULL, 0, &status);
        write_point(translator, first);
        if (last > first) {
            text_push(&translator->out, '-');
            write_point(translator, last);
        }
    }
    text_push(&translator->out, ']');
}

static void write_character(Translator *translator, int32_t point) {
    bool has_cases = translator->flags & IGNORE_CASE && (point >= 0x80 || ascii_is_letter(point));
    utf8_append(&translator->literal, (uint32_t)point);
    translator->is_literal &= !has_cases && !U_IS_SURROGATE(point) && point != UTF8_REPLACEMENT;
    if (point < 0x80 && !has_cases) {
        write_point(translator, point);
        return;
    }
    AUTO(Set) set = uset_openEmpty();
    regex_add_range(translator, set, point, point);
    write_set(translator, set);
}

// In the template, @ stands for the line ends other than \n, and ~ for a character of a word.
static void write_template(Translator *translator, const char *template) {
    bool is_ascii = translator->options.ascii_text;
    const char *word = translator->flags & UNICODE_CLASSES
                           ? "[\\p{Alphabetic}\\p{M}\\p{Nd}\\p{Pc}\\x{200c}\\x{200d}]"
                           : "[\\p{L}\\p{Nd}\\p{Mn}_]";
    for (; *template; template ++) {
        if (*template == '@')
            text_add(&translator->out, is_ascii ? "\\r" : "\\r\\x{85}\\x{2028}\\x{2029}");
        else if (*template == '~')
            text_add(&translator->out, word);
        else
            text_push(&translator->out, *template);
    }
}

// No line starts or ends between \r and \n.
static const char *line_start(unsigned flags) {
    if (!(flags & MULTILINE))
        return "(?:\\A)";
    return flags & UNIX_LINES ? "(?:(?<![^\\n])(?!\\z))" : "(?:(?<![^\\n@])(?!\\z|(?<=\\r)\\n))";
}

static const char *line_end(unsigned flags) {
    if (flags & UNIX_LINES)
        return flags & MULTILINE ? "(?![^\\n])" : "(?=\\n?\\z)";
    return flags & MULTILINE ? "(?![^\\n@]|(?<=\\r)\\n)" : "(?=\\z|(?:\\r\\n|(?<!\\r)\\n|[@])\\z)";
}

static const char *any_character(unsigned flags) {
    return flags & DOT_ALL ? "[\\s\\S]" : flags & UNIX_LINES ? "[^\\n]" : "[^\\n@]";
}

// NULL for the escapes that need more than a fixed text.
static const char *escape_template(const Translator *translator, int32_t letter) {
    bool is_ascii = translator->options.ascii_text;
    switch (letter) {
    case 'A': return "(?:\\A)";
    case 'b': return is_ascii ? "(?:\\b)" : "(?:(?<=~)(?!~)|(?<!~)(?=~))";
    case 'B': return is_ascii ? "(?:\\B)" : "(?:(?<=~)(?=~)|(?<!~)(?!~))";
    case 'G': return "(?:\\G)";
    case 'R': return "(?:\\r\\n|[\\n\\x0b\\f@])";
    case 'X': return "\\X";
    case 'Z': return line_end(translator->flags & ~(unsigned)MULTILINE);
    case 'z': return "(?:\\z)";
    default: return NULL;
    }
}

// ---- Expressions

static Status take_group_name(Translator *translator, const char **out) {
    const char *name = *out = take_until(translator, '>');
    bool is_valid = name && ascii_is_letter(*name);
    for (; is_valid && *name; name++)
        is_valid = ascii_is_alphanumeric(*name);
    return is_valid ? OK
                    : reject(translator, "a group's name is letters and digits, between < and >");
}

// A number takes more digits only while it names a group that has begun.
static Status parse_back_reference(Translator *translator, int32_t letter) {
    const char *scope = translator->flags & IGNORE_CASE ? "(?i:" : "(?:", *name;
    if (letter == 'k') {
        if (!take(translator, "<"))
            return reject(translator, "\\k needs a group's name");
        TRY(take_group_name(translator, &name));
        text_printf(&translator->out, "%s\\k<%s>)", scope, name);
        return OK;
    }
    int32_t number;
    translator->at--;
    take_number(translator, 10, 1, SIZE_MAX, (int64_t)MAX(translator->group_count, 9), &number);
    text_printf(&translator->out, "%s\\g{%d})", scope, number);
    translator->highest_reference = MAX(translator->highest_reference, (size_t)number);
    return OK;
}

static Status parse_escape(Translator *translator) {
    int32_t letter = next_raw(translator), point;
    const char *template = escape_template(translator, letter);
    bool is_reference = is_among(letter, "k123456789");
    if (!template && !is_reference && !regex_is_class_escape(letter)) {
        TRY(regex_parse_escaped_character(translator, letter, &point));
        write_character(translator, point);
        return OK;
    }
    translator->is_literal = false;
    if (is_reference)
        return parse_back_reference(translator, letter);
    if (letter == 'b' && take(translator, "{g}"))
        return raise_not_built(translator->ctx, "\\b{g} in a regular expression");
    if (template) {
        write_template(translator, template);
        return OK;
    }
    AUTO(Set) set = uset_openEmpty();
    TRY(regex_parse_class_escape(translator, letter, set));
    write_set(translator, set);
    return OK;
}

static Status parse_alternatives(Translator *translator);

static Status parse_group_body(Translator *translator, const char *opening, unsigned outer_flags) {
    text_add(&translator->out, opening);
    TRY(parse_alternatives(translator));
    if (!take(translator, ")"))
        return reject(translator, "a ( is not closed");
    text_push(&translator->out, ')');
    translator->flags = outer_flags;
    return OK;
}

// Notes the rest of the text, then steps back one character at a time until the body matches with
// exactly that after it. The groups that this needs go at the end, so no other is renumbered.
static Status parse_emulated_lookbehind(Translator *translator, char sense) {
    size_t number = ++translator->lookbehind_count, groups = translator->group_count;
    Text outer = translator->out;
    translator->out = (Text){translator->arena};
    TRY(parse_group_body(translator, "(?:", translator->flags));
    if (translator->group_count > groups)
        return raise_not_built(translator->ctx,
                               "A capturing group in a lookbehind of varying length");
    text_printf(&translator->definitions,
                "(?<behind_%zu>(?=(?<rest_%zu>[\\s\\S]*+))"
                "(?<step_%zu>(?=%s\\k<rest_%zu>\\z)|(?<=(?=(?&step_%zu))[\\s\\S])))",
                number, number, number, text_finish(&translator->out), number, number);
    translator->out = outer;
    text_printf(&translator->out, "(?%c(?&behind_%zu))", sense, number);
    return OK;
}

static void parse_flags(Translator *translator) {
    for (bool sets = true; is_among(peek(translator), sets ? FLAG_LETTERS "-" : FLAG_LETTERS);) {
        int32_t letter = next(translator);
        if (letter == '-') {
            sets = false;
            continue;
        }
        unsigned flag = 1u << strcspn(FLAG_LETTERS, (char[]){(char)letter, 0});
        flag |= flag == UNICODE_CLASSES ? UNICODE_CASE : 0;
        translator->flags = sets ? translator->flags | flag : translator->flags & ~flag;
    }
}

// After its (. Flags alone, as in (?i), are no atom, and last until the enclosing group ends.
static Status parse_group(Translator *translator, bool *is_atom) {
    static const char *const openings[] = {"(?=", "(?!", "(?>", "(?<=", "(?<!"};
    unsigned flags = translator->flags;
    for (size_t i = 0; i < COUNT_OF(openings); i++) {
        const char *opening = openings[i];
        if (!take(translator, opening + 1))
            continue;
        return opening[2] == '<' && translator->options.emulates_lookbehind
                   ? parse_emulated_lookbehind(translator, opening[3])
                   : parse_group_body(translator, opening, flags);
    }
    const char *name = NULL;
    if (take(translator, "?<")) {
        TRY(take_group_name(translator, &name));
    } else if (take(translator, "?")) {
        parse_flags(translator);
        if (take(translator, ":"))
            return parse_group_body(translator, "(?:", flags);
        *is_atom = false;
        return take(translator, ")") ? OK
                                     : reject(translator, "(? starts no group that Java knows");
    }
    translator->group_count++;
    return parse_group_body(translator,
                            name ? arena_printf(translator->arena, "(?<%s>", name) : "(", flags);
}

static Status parse_atom(Translator *translator, bool *is_atom) {
    int32_t c = peek(translator);
    translator->is_literal &= !is_among(c, "([{.^$");
    if (c == '{') { // a count of nothing
        text_add(&translator->out, "(?:)");
        return OK;
    }
    switch (next(translator)) {
    case '(': return parse_group(translator, is_atom);
    case '\\': return parse_escape(translator);
    case '*':
    case '+':
    case '?': return reject(translator, "a *, + or ? has nothing to repeat");
    case '.': write_template(translator, any_character(translator->flags)); return OK;
    case '^': write_template(translator, line_start(translator->flags)); return OK;
    case '$': write_template(translator, line_end(translator->flags)); return OK;
    case '[': {
        AUTO(Set) set = uset_openEmpty();
        TRY(regex_parse_class(translator, set));
        write_set(translator, set);
        return OK;
    }
    default: write_character(translator, c); return OK;
    }
}

static Status parse_count(Translator *translator) {
    int32_t least, most;
    bool is_valid = take_number(translator, 10, 1, SIZE_MAX, INT32_MAX, &least);
    text_printf(&translator->out, "{%d", least);
    if (take(translator, ",")) {
        text_push(&translator->out, ',');
        if (take_number(translator, 10, 1, SIZE_MAX, INT32_MAX, &most))
            text_printf(&translator->out, "%d", most);
    }
    text_push(&translator->out, '}');
    return is_valid && take(translator, "}") ? OK : reject(translator, "a { does not hold a count");
}

static Status parse_quantifier(Translator *translator) {
    if (take(translator, "{"))
        TRY(parse_count(translator));
    else if (is_among(peek(translator), "?*+"))
        text_push(&translator->out, (char)next(translator));
    else
        return OK;
    translator->is_literal = false;
    if (is_among(peek(translator), "?+"))
        text_push(&translator->out, (char)next(translator));
    return OK;
}

static Status parse_alternatives(Translator *translator) {
    TRY(check_limits(translator->ctx));
    while (peek(translator) != END && peek(translator) != ')') {
        bool is_atom = !take(translator, "|");
        if (is_atom) {
            TRY(parse_atom(translator, &is_atom));
        } else {
            text_push(&translator->out, '|');
            translator->is_literal = false;
        }
        if (is_atom)
            TRY(parse_quantifier(translator));
    }
    return OK;
}

static Str without_quoting(Arena *arena, Str source) {
    Text text = {arena};
    bool is_quoted = false;
    for (size_t at = 0; at < source.length;) {
        Str rest = str_from(source, at);
        if (str_starts_with(rest, is_quoted ? STR("\\E") : STR("\\Q"))) {
            is_quoted = !is_quoted;
            at += 2;
        } else if (is_quoted) {
            text_printf(&text, "\\x{%x}", utf8_decode(source, &at));
        } else {
            size_t length = *rest.data == '\\' ? MIN(rest.length, 2) : 1;
            text_append(&text, str_slice(rest, 0, length));
            at += length;
        }
    }
    return text_str(&text);
}

Status java_regex_translate(Ctx *ctx, Arena *arena, Str source, RegexOptions options,
                            Translation *out) {
    Translator translator = {ctx,
                             arena,
                             source,
                             options,
                             without_quoting(arena, source),
                             .flags = options.ignores_case ? IGNORE_CASE | UNICODE_CASE : 0,
                             .out = {arena},
                             .definitions = {arena},
                             .literal = {arena},
                             .is_literal = true};
    TRY(parse_alternatives(&translator));
    if (peek(&translator) != END)
        return reject(&translator, "a ) closes nothing");
    // Java lets a reference name a group that does not exist, and it never matches.
    for (size_t group = translator.group_count; group < translator.highest_reference; group++)
        text_add(&translator.out, "(){0}");
    if (translator.lookbehind_count > 0)
        text_printf(&translator.out, "(?(DEFINE)%s)", text_finish(&translator.definitions));
    *out = (Translation){text_str(&translator.out), translator.group_count,
                         translator.is_literal ? text_str(&translator.literal) : STR("")};
    return OK;
}
