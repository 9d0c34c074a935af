#include "formats/csv/tokenizer.h"

#include "encoding/byte_search.h"
#include "types/utf8.h"

// A symbol is a code point, or one of these.
enum { SEPARATOR = 0x110000, LINE_END, TEXT_END, NOTHING };

typedef struct {
    Ctx *ctx;
    const CsvDialect *dialect;
    LineEnds line_ends;
    Str text;
    uint32_t symbol;
    size_t at, after; // the symbol's bytes
    Text value;
    CsvTokens *out;
} Tokenizer;

INLINE bool begins_with(Str text, Str marker) {
    return marker.length > 0 && text.data[0] == marker.data[0] &&
           (marker.length == 1 || str_starts_with(text, marker));
}

static void move_to(Tokenizer *in, size_t at) {
    Str rest = str_from(in->text, at);
    in->at = in->after = at;
    if (rest.length == 0) {
        in->symbol = TEXT_END;
    } else if (begins_with(rest, in->dialect->separator)) {
        in->symbol = SEPARATOR;
        in->after += in->dialect->separator.length;
    } else if (begins_with(rest, in->line_ends.marker)) {
        in->symbol = LINE_END;
        in->after += in->line_ends.marker.length;
    } else {
        in->symbol = utf8_decode(in->text, &in->after);
        if ((in->symbol == '\n' && in->line_ends.feed_too) ||
            (in->symbol == '\r' && in->line_ends.return_too))
            in->symbol = LINE_END;
    }
}

static void advance(Tokenizer *in) { move_to(in, in->after); }
static bool is_at_boundary(const Tokenizer *in) { return in->symbol >= SEPARATOR; }
static bool is_at_blank(const Tokenizer *in) { return in->symbol <= ' '; }

static void take_symbol(Tokenizer *in) {
    bool is_normalized = in->symbol == LINE_END && in->line_ends.feed_too;
    text_append(&in->value, is_normalized ? STR("\n") : str_slice(in->text, in->at, in->after));
    advance(in);
}

// Takes the symbol, and then whatever has none of these bytes, no control and no line end.
static void take_run(Tokenizer *in, char first, char second) {
    take_symbol(in);
    Str marker = in->line_ends.marker;
    size_t end = stops_find(
        (Stops){first, second, marker.length > 0 ? marker.data[0] : first, true}, in->text, in->at);
    text_append(&in->value, str_slice(in->text, in->at, end));
    move_to(in, end);
}

static void take_to_boundary(Tokenizer *in) {
    char separator = in->dialect->separator.data[0];
    while (!is_at_boundary(in))
        take_run(in, separator, separator);
}

static void trim_value(Tokenizer *in) {
    while (in->dialect->trims_trailing && in->value.length > 0 &&
           (uint8_t)in->value.data[in->value.length - 1] <= ' ')
        in->value.length--;
}

static Status add_value(Tokenizer *in, Str value) {
    const CsvDialect *dialect = in->dialect;
    if ((int64_t)in->out->values.count >= dialect->most_columns)
        return raise_as(in->ctx, EXCEPTION_RUNTIME, E_MALFORMED_CSV_RECORD,
                        "A record has more than %lld values, which is the option `maxColumns`.",
                        (long long)dialect->most_columns);
    if (dialect->most_characters >= 0 &&
        (int64_t)utf8_count_utf16(value) > dialect->most_characters)
        return raise_as(in->ctx, EXCEPTION_RUNTIME, E_MALFORMED_CSV_RECORD,
                        "A value has more than %lld characters, which is the option "
                        "`maxCharsPerColumn`.",
                        (long long)dialect->most_characters);
    if (value.length > 0)
        value.data = memcpy(arena_bytes(in->value.arena, value.length), value.data, value.length);
    else if (value.data)
        value = dialect->empty_value;
    list_push(in->value.arena, &in->out->values, value);
    return OK;
}

// ---- Quoted values

// A quote or an escape is held back until what follows it shows what it means.
typedef struct {
    uint32_t held; // or NOTHING
    bool has_stray, is_done, is_skipped;
} Quoted;

// After a stray quote and an escape, Spark's parser reads on to a separator as if there were no
// quotes. It drops that separator, and the escapes before it, and is then inside the quotes again.
static void take_past_separator(Tokenizer *in, Quoted *state) {
    const CsvDialect *dialect = in->dialect;
    while (!is_at_boundary(in)) {
        uint32_t held = state->held, symbol = in->symbol;
        bool is_special = symbol == dialect->quote || symbol == dialect->escape;
        bool waits = is_special && (held == NOTHING || (held == symbol && held == dialect->quote));
        if (held == dialect->quote)
            utf8_append(&in->value, held);
        if (!waits)
            utf8_append(&in->value, symbol);
        state->held = waits ? symbol : NOTHING;
        advance(in);
    }
    state->held = NOTHING;
    state->is_done = in->symbol != SEPARATOR;
    if (!state->is_done)
        advance(in);
    state->is_done |= state->has_stray && is_at_boundary(in);
}

static void take_quote_or_escape(Tokenizer *in, Quoted *state) {
    const CsvDialect *dialect = in->dialect;
    uint32_t held = state->held, symbol = state->held = in->symbol;
    if ((symbol == dialect->escape && held == dialect->escape_escape && held != 0) ||
        (symbol == dialect->quote && held == dialect->escape)) {
        utf8_append(&in->value, symbol);
        state->held = NOTHING;
    } else if (held == dialect->escape) {
        utf8_append(&in->value, held);
    } else if (held == dialect->quote) {
        utf8_append(&in->value, held);
        in->out->signs |= symbol == held ? SAW_DOUBLED_QUOTE : SAW_STRAY_QUOTE;
    }
    advance(in);
    if (held == dialect->quote && symbol != held) {
        utf8_append(&in->value, symbol);
        state->held = NOTHING;
        state->is_skipped = dialect->stray_quotes == STRAY_SKIP_VALUE;
        state->has_stray |= state->is_skipped;
        if (!state->is_skipped) {
            take_past_separator(in, state);
            return;
        }
    }
    state->is_done = state->has_stray && is_at_boundary(in);
}

// Each separator that was taken for text turns out to have ended a value.
static Status split_value(Tokenizer *in) {
    Str separator = in->dialect->separator, rest = text_str(&in->value);
    for (const char *found;
         (found = memmem(rest.data, rest.length, separator.data, separator.length));) {
        size_t size = (size_t)(found - rest.data);
        TRY(add_value(in, (Str){rest.data, size}));
        rest = str_from(rest, size + separator.length);
    }
    if (rest.length > 0)
        memmove(in->value.data, rest.data, rest.length);
    in->value.length = rest.length;
    return OK;
}

static bool is_before_quote(Tokenizer ahead) {
    bool is_quote = ahead.symbol == ahead.dialect->quote;
    advance(&ahead);
    return !is_quote && ahead.symbol == ahead.dialect->quote;
}

// The value was not quoted after all, so it gets its opening quote back. Spark's parser may take
// the end of the text for one more.
static void take_as_unquoted(Tokenizer *in, bool ends_in_quote) {
    Text value = {in->value.arena};
    utf8_append(&value, in->dialect->quote);
    text_append(&value, text_str(&in->value));
    in->value = value;
    take_to_boundary(in);
    if (ends_in_quote && in->symbol == TEXT_END)
        utf8_append(&in->value, in->dialect->quote);
    trim_value(in);
}

// A quote, and perhaps `blanks`, were followed by more of the value.
static Status take_stray_quote(Tokenizer *in, Quoted *state, Str blanks) {
    const CsvDialect *dialect = in->dialect;
    in->out->signs |= SAW_STRAY_QUOTE;
    state->has_stray |= blanks.length == 0;
    state->held = NOTHING;
    if (dialect->stray_quotes == STRAY_RAISE_ERROR)
        return raise_as(in->ctx, EXCEPTION_RUNTIME, E_MALFORMED_CSV_RECORD,
                        "A quote inside a quoted value is not escaped, and the option "
                        "`unescapedQuoteHandling` is RAISE_ERROR.");
    if (dialect->stray_quotes == STRAY_BACK_TO_DELIMITER && blanks.length == 0) {
        TRY(split_value(in));
        take_symbol(in);
        return OK;
    }
    utf8_append(&in->value, dialect->quote);
    text_append(&in->value, blanks);
    if (dialect->stray_quotes != STRAY_STOP_AT_CLOSING_QUOTE) {
        take_as_unquoted(in, !state->has_stray && is_before_quote(*in));
        state->is_done = true;
        state->is_skipped = dialect->stray_quotes == STRAY_SKIP_VALUE;
    }
    return OK;
}

static Status take_after_quote(Tokenizer *in, Quoted *state) {
    size_t start = in->at;
    while (is_at_blank(in))
        advance(in);
    state->is_done = is_at_boundary(in);
    return state->is_done ? OK : take_stray_quote(in, state, str_slice(in->text, start, in->at));
}

static Status read_quoted(Tokenizer *in) {
    const CsvDialect *dialect = in->dialect;
    Quoted state = {NOTHING};
    advance(in);
    if (in->symbol == TEXT_END)
        utf8_append(&in->value, dialect->quote);
    while (!state.is_done) {
        if (in->symbol == dialect->quote || in->symbol == dialect->escape) {
            take_quote_or_escape(in, &state);
        } else if (state.held == dialect->quote) {
            TRY(take_after_quote(in, &state));
        } else if (in->symbol == TEXT_END) {
            in->out->signs |= SAW_OPEN_QUOTE;
            break;
        } else {
            if (state.held == dialect->escape && state.held != 0)
                utf8_append(&in->value, state.held);
            state.held = in->symbol == dialect->escape_escape ? in->symbol : NOTHING;
            if (state.held != NOTHING)
                advance(in);
            else if ((dialect->quote | dialect->escape) < 0x80 &&
                     (dialect->escape_escape == dialect->escape || !dialect->escape_escape))
                take_run(in, (char)dialect->quote, (char)dialect->escape);
            else
                take_symbol(in);
        }
    }
    return add_value(in, state.is_skipped ? (Str){0} : text_str(&in->value));
}

// ---- Records

static Status read_value(Tokenizer *in) {
    in->value.length = 0;
    while (in->dialect->trims_leading && is_at_blank(in) && in->symbol != in->dialect->quote)
        advance(in);
    if (in->symbol == in->dialect->quote)
        return read_quoted(in);
    take_to_boundary(in);
    trim_value(in);
    return add_value(in, in->value.length > 0 ? text_str(&in->value) : (Str){0});
}

Status csv_tokenize(Ctx *ctx, Arena *arena, const CsvDialect *dialect, LineEnds line_ends, Str text,
                    CsvTokens *out) {
    Tokenizer in = {ctx, dialect, line_ends, text, .value = {arena}, .out = out};
    *out = (CsvTokens){0};
    do {
        advance(&in);
        TRY(read_value(&in));
    } while (in.symbol == SEPARATOR);
    out->size = in.at;
    out->consumed = in.after;
    return OK;
}

bool csv_is_comment(const CsvDialect *dialect, Str line) {
    size_t at = 0;
    return dialect->comment && line.length > 0 && utf8_decode(line, &at) == dialect->comment;
}
