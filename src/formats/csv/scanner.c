#include "formats/csv/scanner.h"

#include "base/cpu.h"
#include "encoding/byte_search.h"

#if HAVE_AVX2
#include <immintrin.h>
#endif

enum { CHUNK = 64, STRETCH = 16 << 10 }; // bytes: in a word of bits, and between checks for room

// Spark drops a blank line before it parses, which it cannot do if records span lines.
static bool is_passed_over(const CsvScanner *scanner, Str line) {
    if (csv_is_comment(scanner->dialect, line))
        return true;
    bool drops_blanks = !scanner->spans_lines || scanner->dialect->trims_leading;
    size_t at = 0;
    while (drops_blanks && at < line.length && (uint8_t)line.data[at] <= ' ' &&
           (!scanner->spans_lines || line.data[at] != scanner->dialect->separator.data[0]))
        at++;
    return at == line.length;
}

// ---- Regular lines

// Whether single bytes mark everything.
static bool can_index(const CsvScanner *scanner) {
    const CsvDialect *dialect = scanner->dialect;
    Str marker = scanner->line_ends.marker;
    return dialect->separator.length == 1 &&
           (uint8_t)dialect->separator.data[0] != dialect->quote &&
           (dialect->quote | dialect->escape | dialect->comment) < 0x80 &&
           (dialect->escape_escape == dialect->escape || !dialect->escape_escape) &&
           (marker.length == 1 || scanner->line_ends.feed_too) && dialect->most_characters < 0;
}

typedef uint64_t ByteMatcher(const char *chunk, char byte);

INLINE uint64_t match_portably(const char *chunk, char byte) {
    const uint64_t low = 0x7f7f7f7f7f7f7f7f;
    uint64_t bits = 0;
    for (size_t i = 0; i < CHUNK; i += 8) {
        uint64_t word = load_64(chunk + i) ^ 0x0101010101010101 * (uint8_t)byte;
        uint64_t zeros = ~(((word & low) + low) | word | low);
        bits |= ((zeros >> 7) * 0x0102040810204080 >> 56) << i;
    }
    return bits;
}

// Each bit becomes the parity of itself and those below it.
INLINE uint64_t running_parity(uint64_t bits) {
    for (unsigned shift = 1; shift < 64; shift *= 2)
        bits ^= bits << shift;
    return bits;
}

// The last bit of each of these in the chunk before.
typedef struct {
    uint64_t inside, closed, ended;
} Carries;

typedef struct {
    char separator, quote, escape, line_end, other_line_end;
    bool needs_pairs;  // a \r is text unless \n follows
    bool keeps_breaks; // a line end inside quotes stays as it is
} Marks;

static Marks marks_of(const CsvScanner *scanner) {
    const CsvDialect *dialect = scanner->dialect;
    LineEnds ends = scanner->line_ends;
    Marks marks = {dialect->separator.data[0], (char)dialect->quote, (char)dialect->escape,
                   ends.marker.data[0], ends.feed_too ? '\n' : ends.marker.data[0]};
    marks.needs_pairs = ends.marker.length == 2 && !ends.return_too;
    marks.keeps_breaks = scanner->spans_lines && marks.line_end == marks.other_line_end;
    return marks;
}

typedef struct {
    uint64_t value_ends, line_ends;
    uint64_t irregular; // bytes that the tokenizer has to judge
} Structure;

INLINE Structure find_structure(const char *chunk, Marks marks, Carries *carry,
                                ByteMatcher *match) {
    uint64_t firsts = match(chunk, marks.line_end), others = match(chunk, marks.other_line_end);
    uint64_t breaks = firsts | others, quotes = match(chunk, marks.quote);
    Structure found = {match(chunk, marks.separator) | breaks, breaks};
    if (quotes | carry->inside | carry->closed) {
        uint64_t inside = running_parity(quotes) ^ -carry->inside, closes = quotes & ~inside;
        found.value_ends &= ~inside;
        found.line_ends &= ~inside;
        found.irregular = (quotes & inside & ~(found.value_ends << 1 | carry->ended)) |
                          ((closes << 1 | carry->closed) & ~found.value_ends) |
                          (match(chunk, marks.escape) & inside & ~quotes) |
                          (marks.keeps_breaks ? 0 : breaks & inside);
        carry->inside = inside >> 63;
        carry->closed = closes >> 63;
    }
    if (marks.needs_pairs)
        found.irregular |= firsts & ~match(chunk + 1, '\n');
    carry->ended = found.value_ends >> 63;
    return found;
}

// Eight at a time whether or not there are so many, because a branch for each would be missed.
INLINE void list_positions(uint64_t bits, uint32_t base, uint32_t *out) {
    do {
#pragma GCC unroll 8
        for (size_t i = 0; i < 8; i++, bits &= bits - 1)
            out[i] = base + (uint32_t)__builtin_ctzll(bits | BIT(63));
        out += 8;
    } while (bits);
}

// Adds records until there are `most`, or the next line is irregular or has no end.
INLINE Status index_lines_with(CsvScanner *scanner, size_t most, size_t *used, CsvRecords *out,
                               ByteMatcher *match) {
    const char *text = out->text, *line = scanner->rest.data, *limit = line + scanner->rest.length;
    const Marks marks = marks_of(scanner);
    const uint32_t comment = scanner->dialect->comment;
    const int64_t most_columns = scanner->dialect->most_columns;
    size_t count = out->count, first = *used + 1, next = first;
    uint32_t *ends = NULL;
    Carries carry = {.ended = 1};
    bool goes_on = true;
    for (const char *chunk = line, *checked = line; goes_on && chunk < limit; chunk += CHUNK) {
        if (unlikely(chunk == checked)) {
            TRY(buffer_reserve(scanner->ctx, &scanner->ends, (next + STRETCH + 8) * sizeof *ends,
                               (ends ? next : *used) * sizeof *ends));
            ends = scanner->ends.data;
            ends[*used] = (uint32_t)(scanner->rest.data - text - 1);
            checked += STRETCH;
        }
        Structure found = find_structure(chunk, marks, &carry, match);
        if (unlikely(limit - chunk < CHUNK))
            found.irregular |= BIT(limit - chunk);
        goes_on = !found.irregular;
        list_positions(found.value_ends, (uint32_t)(chunk - text), ends + next);
        uint64_t regular = (found.irregular & -found.irregular) - 1;
        for (uint64_t bits = found.line_ends & regular; bits; bits &= bits - 1) {
            size_t last =
                next + (size_t)__builtin_popcountll(found.value_ends & ((bits & -bits) - 1));
            if (unlikely(count == most || (int64_t)(last - first) >= most_columns)) {
                goes_on = false;
                break;
            }
            Str whole = {line, (size_t)(chunk + __builtin_ctzll(bits) - line)};
            out->items[count] =
                (CsvRecord){whole, NULL, (uint32_t)first, (uint32_t)(last + 1 - first)};
            count +=
                likely((uint8_t)*line > ' ' && (uint8_t)*line != comment && whole.length > 0) ||
                (whole.length > 0 && !is_passed_over(scanner, whole));
            line += whole.length + 1;
            first = last + 1;
        }
        next += (size_t)__builtin_popcountll(found.value_ends);
    }
    scanner->rest = (Str){line, (size_t)(limit - line)};
    out->count = count;
    *used = first;
    return OK;
}

#if HAVE_AVX2
AVX2 INLINE uint64_t match_avx2(const char *chunk, char byte) {
    __m256i wanted = _mm256_set1_epi8(byte);
    const __m256i *halves = (const __m256i *)chunk;
    uint64_t low =
        (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_loadu_si256(halves), wanted));
    uint64_t high =
        (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_loadu_si256(halves + 1), wanted));
    return low | high << 32;
}

AVX2 static Status index_lines_avx2(CsvScanner *scanner, size_t most, size_t *used,
                                    CsvRecords *out) {
    return index_lines_with(scanner, most, used, out, match_avx2);
}
#endif

static Status index_lines(CsvScanner *scanner, size_t most, size_t *used, CsvRecords *out) {
#if HAVE_AVX2
    if (cpu_has_avx2)
        return index_lines_avx2(scanner, most, used, out);
#endif
    return index_lines_with(scanner, most, used, out, match_portably);
}

// ---- Other lines

// Returns the first line of `rest`, and in `consumed` its size with its end.
static Str first_line(const CsvScanner *scanner, size_t *consumed) {
    LineEnds ends = scanner->line_ends;
    Str rest = scanner->rest;
    Stops stops = {ends.marker.data[0], ends.marker.data[0],
                   ends.feed_too ? '\n' : ends.marker.data[0]};
    for (size_t at = 0; (at = stops_find(stops, rest, at)) < rest.length; at++) {
        bool is_marker = str_starts_with(str_from(rest, at), ends.marker);
        *consumed = at + (is_marker ? ends.marker.length : 1);
        if (is_marker || ends.return_too || (ends.feed_too && rest.data[at] == '\n'))
            return (Str){rest.data, at};
    }
    *consumed = rest.length;
    return rest;
}

// Sets `is_cut` and takes nothing if the record goes on in the next block.
static Status tokenize_line(CsvScanner *scanner, Arena *arena, CsvRecords *out, bool *is_cut) {
    size_t consumed;
    Str line = first_line(scanner, &consumed), rest = scanner->rest;
    if (!is_passed_over(scanner, line)) {
        CsvTokens tokens;
        bool spans = scanner->spans_lines;
        TRY(csv_tokenize(scanner->ctx, arena, scanner->dialect,
                         spans ? scanner->line_ends : (LineEnds){0}, spans ? rest : line, &tokens));
        if ((*is_cut = spans && tokens.size == rest.length && !scanner->is_last))
            return OK;
        consumed = spans ? tokens.consumed : consumed;
        scanner->signs |= tokens.signs;
        out->items[out->count++] = (CsvRecord){(Str){rest.data, tokens.size}, tokens.values.items,
                                               .width = (uint32_t)tokens.values.count};
    }
    scanner->rest = str_from(rest, consumed);
    return OK;
}

Status csv_scanner_next(CsvScanner *scanner, Arena *arena, size_t most, CsvRecords *out) {
    *out = (CsvRecords){scanner->dialect, RAW_ARRAY(arena, CsvRecord, most), 0, scanner->rest.data};
    bool is_indexed = can_index(scanner), is_cut = false;
    for (size_t used = 0; out->count < most && scanner->rest.length > 0 && !is_cut;) {
        if (is_indexed)
            TRY(index_lines(scanner, most, &used, out));
        if (out->count < most && scanner->rest.length > 0)
            TRY(tokenize_line(scanner, arena, out, &is_cut));
    }
    out->ends = scanner->ends.data;
    return OK;
}

void csv_scanner_free(CsvScanner *scanner) { buffer_free(&scanner->ends); }

Status csv_record_of_string(Ctx *ctx, Arena *arena, const CsvDialect *dialect, Str text,
                            CsvRecord *out) {
    *out = (CsvRecord){0};
    if (text.length == 0 || csv_is_comment(dialect, text))
        return OK;
    CsvTokens tokens;
    TRY(csv_tokenize(ctx, arena, dialect, (LineEnds){0}, text, &tokens));
    *out = (CsvRecord){text, tokens.values.items, .width = (uint32_t)tokens.values.count};
    return OK;
}
