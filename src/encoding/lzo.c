// A block is a series of matches, each followed by up to three literals that its lowest two bits
// count. A longer run of literals has an instruction of its own.
#include "encoding/lzo.h"

enum { NEAR_DISTANCE = 16384, LEAST_MATCH = 4, HASH_BITS = 12, LONG_RUN = 4, FIRST_RUN_BIAS = 17 };

// ---- Decoding

typedef struct {
    const uint8_t *at, *end;
    bool is_cut;
} Input;

typedef struct {
    size_t length, distance, literals;
} Match;

static size_t take_byte(Input *input) {
    if (input->at < input->end)
        return *input->at++;
    input->is_cut = true;
    return 1;
}

// A length of zero stands for one that goes on in the next bytes.
static size_t take_length(Input *input, size_t instruction, size_t mask) {
    if (instruction & mask)
        return instruction & mask;
    size_t length = mask, byte;
    while ((byte = take_byte(input)) == 0)
        length += 255;
    return length + byte;
}

// The lowest instructions mean one thing after a long run of literals, and another after a short.
static Match take_match(Input *input, size_t instruction, bool follows_long_run) {
    if (instruction >= 64)
        return (Match){(instruction >> 5) + 1, (take_byte(input) << 3) + (instruction >> 2 & 7) + 1,
                       instruction & 3};
    if (instruction < 16)
        return (Match){2 + follows_long_run,
                       (take_byte(input) << 2) + (instruction >> 2) + (follows_long_run ? 2049 : 1),
                       instruction & 3};
    size_t length = 2 + take_length(input, instruction, instruction >= 32 ? 31 : 7);
    size_t word = take_byte(input);
    word |= take_byte(input) << 8;
    if (instruction >= 32)
        return (Match){length, (word >> 2) + 1, word & 3};
    size_t beyond = ((instruction & 8) << 11) + (word >> 2);
    return (Match){length, beyond > 0 ? NEAR_DISTANCE + beyond : 0, word & 3}; // zero is the end
}

bool lzo_decode(Str bytes, char *output, size_t room, size_t *size) {
    Input input = {(const uint8_t *)bytes.data, (const uint8_t *)bytes.data + bytes.length};
    size_t literals = 0, filled = 0;
    if (bytes.length > 0 && *input.at > FIRST_RUN_BIAS)
        literals = take_byte(&input) - FIRST_RUN_BIAS;
    while (!input.is_cut && literals <= MIN((size_t)(input.end - input.at), room - filled)) {
        copy_bytes(output + filled, input.at, literals);
        input.at += literals;
        filled += literals;
        size_t instruction = take_byte(&input);
        if (instruction < 16 && literals == 0) {
            literals = 3 + take_length(&input, instruction, 15);
            continue;
        }
        Match match = take_match(&input, instruction, literals >= LONG_RUN);
        *size = filled;
        if (match.distance == 0)
            return !input.is_cut && input.at == input.end;
        if (match.distance > filled || match.length > room - filled)
            return false;
        for (size_t end = filled + match.length; filled < end; filled++)
            output[filled] = output[filled - match.distance];
        literals = match.literals;
    }
    return false;
}

// ---- Encoding

static char *put_length(char *at, size_t instruction, size_t length, size_t mask) {
    *at++ = (char)(instruction | (length <= mask ? length : 0));
    if (length <= mask)
        return at;
    for (length -= mask; length > 255; length -= 255)
        *at++ = 0;
    *at++ = (char)length;
    return at;
}

static char *put_literals(char *at, Str literals, bool is_first) {
    if (literals.length >= LONG_RUN)
        at = put_length(at, 0, literals.length - 3, 15);
    else if (!is_first)
        at[-2] = (char)(at[-2] | (char)literals.length);
    else if (literals.length > 0)
        *at++ = (char)(FIRST_RUN_BIAS + literals.length);
    copy_bytes(at, literals.data, literals.length);
    return at + literals.length;
}

size_t lzo_encode(Str input, char *output) {
    uint32_t latest[1 << HASH_BITS] = {0};
    char *at = output;
    size_t written = 0;
    for (size_t next = 1; next + LEAST_MATCH <= input.length;) {
        uint32_t word = load_32(input.data + next);
        uint32_t *slot = &latest[word * 0x9e3779b1u >> (32 - HASH_BITS)];
        size_t earlier = *slot, length = LEAST_MATCH;
        *slot = (uint32_t)next;
        if (next - earlier > NEAR_DISTANCE || load_32(input.data + earlier) != word) {
            next++;
            continue;
        }
        while (next + length < input.length &&
               input.data[earlier + length] == input.data[next + length])
            length++;
        at = put_literals(at, str_slice(input, written, next), written == 0);
        at = put_length(at, 32, length - 2, 31);
        memcpy(at, &(uint16_t){(uint16_t)((next - earlier - 1) << 2)}, sizeof(uint16_t));
        at += sizeof(uint16_t);
        written = next += length;
    }
    static const char end[] = {0x11, 0, 0};
    at = put_literals(at, str_from(input, written), written == 0);
    memcpy(at, end, sizeof end);
    return (size_t)(at - output) + sizeof end;
}
