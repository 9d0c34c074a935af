#include "functions/strings/regex/regex.h"

#include "functions/strings/find.h"
#include "functions/strings/regex/translate.h"
#include "types/utf8.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum {
    MATCH_STEP_LIMIT = 30 * 1000 * 1000, // under a second, since a match cannot be interrupted
    INTERPRETED_STEP_LIMIT = 1000 * 1000,
    MATCH_MEMORY_LIMIT = 64 << 20,
    BYTES_BEFORE_JIT = 1024, // so that a pattern which changes with each row is only interpreted
};

typedef struct {
    pcre2_code *code; // compiled when first needed
    pcre2_match_data *match;
    size_t bytes_seen;
    bool is_native;
} Program;

struct Regex {
    Ctx *ctx;
    bool ignores_case;
    Arena *arena; // emptied for each pattern
    Str source;   // NULL if none is selected
    Translation translation;
    Program programs[2]; // for any text, and for ASCII
    pcre2_match_context *limits;
    pcre2_jit_stack *stack;
};

static void regex_clear(Regex *regex) {
    for (size_t i = 0; i < COUNT_OF(regex->programs); i++) {
        pcre2_code_free(regex->programs[i].code);
        pcre2_match_data_free(regex->programs[i].match);
        regex->programs[i] = (Program){0};
    }
    regex->source = (Str){0};
    arena_reset(regex->arena);
}

static void regex_free(void *object) {
    Regex *regex = object;
    regex_clear(regex);
    pcre2_match_context_free(regex->limits);
    pcre2_jit_stack_free(regex->stack);
    arena_release(regex->arena);
}

Regex *regex_new(Ctx *ctx, bool ignores_case) {
    Regex *regex = NEW(ctx->arena, Regex, ctx, ignores_case, arena_create(ctx->pool));
    arena_defer(ctx->arena, regex_free, regex);
    return regex;
}

// ---- Compiling

static const char *error_text(Regex *regex, int error) {
    enum { SIZE = 256 };
    char *text = arena_bytes(regex->arena, SIZE);
    pcre2_get_error_message(error, (PCRE2_UCHAR *)text, SIZE);
    return text;
}

static Status raise_refused(Regex *regex, Str source, int error) {
    if (error == PCRE2_ERROR_QUANTIFIER_OUT_OF_ORDER ||
        error == PCRE2_ERROR_BAD_SUBPATTERN_REFERENCE ||
        error == PCRE2_ERROR_DUPLICATE_SUBPATTERN_NAME)
        return raise_as(regex->ctx, EXCEPTION_RUNTIME, E_INVALID_PARAMETER_VALUE__PATTERN,
                        "The regular expression '%.*s' is not valid: %s.", STR_ARGUMENTS(source),
                        error_text(regex, error));
    return raise_not_built(regex->ctx, "The regular expression '%.*s' (%s)", STR_ARGUMENTS(source),
                           error_text(regex, error));
}

static Status regex_compile(Regex *regex, Str source, RegexOptions options) {
    Program *program = &regex->programs[options.ascii_text];
    TRY(java_regex_translate(regex->ctx, regex->arena, source, options, &regex->translation));
    Str pattern = regex->translation.pattern;
    int error;
    program->code =
        pcre2_compile((PCRE2_SPTR)pattern.data, pattern.length, options.ascii_text ? 0 : PCRE2_UTF,
                      &error, &(PCRE2_SIZE){0}, NULL);
    if (!program->code && error == PCRE2_ERROR_LOOKBEHIND_NOT_FIXED_LENGTH &&
        !options.emulates_lookbehind) {
        options.emulates_lookbehind = true;
        return regex_compile(regex, source, options);
    }
    if (!program->code)
        return raise_refused(regex, source, error);
    program->match = pcre2_match_data_create_from_pattern(program->code, NULL);
    if (!regex->limits)
        regex->limits = pcre2_match_context_create(NULL);
    if (!program->match || !regex->limits)
        return raise_error(regex->ctx, E_UNABLE_TO_ACQUIRE_MEMORY,
                           "There is no memory to match a regular expression.");
    pcre2_set_heap_limit(regex->limits, MATCH_MEMORY_LIMIT >> 10);
    return OK;
}

Status regex_select(Regex *regex, Str pattern) {
    if (likely(regex->source.data && str_equal(regex->source, pattern)))
        return OK;
    regex_clear(regex);
    TRY(regex_compile(regex, pattern, (RegexOptions){regex->ignores_case, .ascii_text = true}));
    regex->source = (Str){str_copy(regex->arena, pattern), pattern.length};
    return OK;
}

size_t regex_group_count(const Regex *regex) { return regex->translation.group_count; }
Str regex_literal(const Regex *regex) { return regex->translation.literal; }

bool regex_find_group(const Regex *regex, const char *name, size_t *out) {
    int number = pcre2_substring_number_from_name(regex->programs[true].code, (PCRE2_SPTR)name);
    *out = (size_t)number;
    return number > 0 && *out <= regex_group_count(regex);
}

// ---- Matching

// Native code starts on a small stack, and gets a large one only if it runs out.
static int program_run(Regex *regex, Program *program, Str text, size_t from) {
    PCRE2_SPTR subject = (PCRE2_SPTR)text.data;
    if (unlikely(program->bytes_seen < BYTES_BEFORE_JIT) &&
        (program->bytes_seen += text.length + 1) >= BYTES_BEFORE_JIT)
        program->is_native = pcre2_jit_compile(program->code, PCRE2_JIT_COMPLETE) == 0;
    bool can_be_faster = program->bytes_seen < BYTES_BEFORE_JIT;
    pcre2_set_match_limit(regex->limits, can_be_faster ? INTERPRETED_STEP_LIMIT : MATCH_STEP_LIMIT);
    if (unlikely(!program->is_native)) {
        int found = pcre2_match(program->code, subject, text.length, from, PCRE2_NO_UTF_CHECK,
                                program->match, regex->limits);
        if (found != PCRE2_ERROR_MATCHLIMIT || !can_be_faster)
            return found;
        program->bytes_seen = BYTES_BEFORE_JIT - 1;
        return program_run(regex, program, text, from);
    }
    int result = pcre2_jit_match(program->code, subject, text.length, from, 0, program->match,
                                 regex->limits);
    if (likely(result != PCRE2_ERROR_JIT_STACKLIMIT) || regex->stack)
        return result;
    regex->stack = pcre2_jit_stack_create(MATCH_MEMORY_LIMIT / 64, MATCH_MEMORY_LIMIT, NULL);
    pcre2_jit_stack_assign(regex->limits, NULL, regex->stack);
    return regex->stack ? program_run(regex, program, text, from) : result;
}

static Status find_by_program(Matcher *matcher) {
    Regex *regex = matcher->regex;
    Program *program = &regex->programs[matcher->is_ascii];
    if (unlikely(!program->code))
        TRY(regex_compile(regex, regex->source, (RegexOptions){regex->ignores_case}));
    TRY(check_limits(regex->ctx)); // one match may take long
    int result = program_run(regex, program, matcher->text, matcher->next);
    if (result == PCRE2_ERROR_NOMATCH)
        return OK;
    if (result < 0)
        return raise_as(
            regex->ctx, EXCEPTION_RUNTIME, E_UNNAMED,
            "The regular expression '%.*s' takes too much work on a text of %zu bytes: %s.",
            STR_ARGUMENTS(regex->source), matcher->text.length, error_text(regex, result));
    matcher->bounds = pcre2_get_ovector_pointer(program->match);
    matcher->start = matcher->bounds[0];
    matcher->end = matcher->bounds[1];
    return OK;
}

Matcher matcher_start(Regex *regex, Arena *scratch, Str text) {
    bool is_ascii = utf8_is_ascii(text);
    return (Matcher){regex, is_ascii ? text : utf8_make_valid(scratch, text), is_ascii};
}

bool matcher_next(Matcher *matcher) {
    Str text = matcher->text, literal = regex_literal(matcher->regex);
    size_t from = matcher->next, at;
    matcher->start = NOT_FOUND;
    if (from > text.length)
        return false;
    if (literal.length == 0) {
        matcher->failed = find_by_program(matcher) != OK;
    } else if ((at = str_find(str_from(text, from), literal)) != NOT_FOUND) {
        matcher->start = from + at;
        matcher->end = from + at + literal.length;
    }
    if (matcher->start == NOT_FOUND)
        return false;
    size_t end = matcher->end;
    matcher->next = end > matcher->start ? end : end < text.length ? utf8_step(text, end) : end + 1;
    return true;
}
