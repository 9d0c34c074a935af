#include "functions/sketches/hll.h"

enum { ADDRESS_BITS = 26, LIST_LOG_SLOTS = 3, SET_LOG_SLOTS = 5 };

static uint32_t coupon_rank(uint32_t coupon) { return coupon >> ADDRESS_BITS; }
static uint32_t coupon_address(uint32_t coupon) { return coupon % BIT(ADDRESS_BITS); }
static double weight_of(uint32_t rank) { return 1 / (double)BIT(rank); }

static Hll coupons_new(Arena *arena, int log_k, HllMode mode, int log_slots) {
    return (Hll){log_k, mode, log_slots, .coupons = NEW_ARRAY(arena, uint32_t, BIT(log_slots))};
}

static Hll registers_new(Arena *arena, int log_k) {
    return (Hll){log_k, HLL_REGISTERS, .registers = arena_zeroed(arena, BIT(log_k)),
                 .sums = {(double)BIT(log_k)}};
}

Hll hll_new(Arena *arena, int log_k) { return coupons_new(arena, log_k, HLL_LIST, LIST_LOG_SLOTS); }

// ---- Adding

static void raise_register(Hll *sketch, size_t address, uint32_t rank) {
    uint8_t *slot = &sketch->registers[address & (BIT(sketch->log_k) - 1)];
    if (likely(rank <= *slot))
        return;
    sketch->running_estimate += (double)BIT(sketch->log_k) / (sketch->sums[0] + sketch->sums[1]);
    sketch->sums[*slot >= 32] -= weight_of(*slot);
    sketch->sums[rank >= 32] += weight_of(rank);
    *slot = (uint8_t)rank;
}

static void insert_coupon(Hll *sketch, uint32_t coupon) {
    bool is_set = sketch->mode == HLL_SET;
    uint32_t mask = (uint32_t)BIT(sketch->log_slots) - 1, at = is_set ? coupon & mask : 0;
    uint32_t stride = is_set ? coupon_address(coupon) >> sketch->log_slots | 1 : 1;
    while (sketch->coupons[at] != 0 && sketch->coupons[at] != coupon)
        at = (at + stride) & mask;
    sketch->count += sketch->coupons[at] == 0;
    sketch->coupons[at] = coupon;
}

static void add_coupons(Arena *arena, Hll *into, const uint32_t *coupons, size_t count);

static void promote(Arena *arena, Hll *sketch) {
    int log_k = sketch->log_k, log_slots = MAX(sketch->log_slots + 1, SET_LOG_SLOTS);
    bool stays_sparse = log_slots <= log_k - 3;
    Hll next =
        stays_sparse ? coupons_new(arena, log_k, HLL_SET, log_slots) : registers_new(arena, log_k);
    add_coupons(arena, &next, sketch->coupons, BIT(sketch->log_slots));
    next.running_estimate = hll_estimate(sketch);
    *sketch = next;
}

static void add_coupon(Arena *arena, Hll *sketch, uint32_t coupon) {
    if (sketch->mode == HLL_REGISTERS) {
        raise_register(sketch, coupon, coupon_rank(coupon));
        return;
    }
    insert_coupon(sketch, coupon);
    size_t slots = BIT(sketch->log_slots);
    if (sketch->mode == HLL_LIST ? sketch->count == slots : sketch->count > slots / 4 * 3)
        promote(arena, sketch);
}

static void add_coupons(Arena *arena, Hll *into, const uint32_t *coupons, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (coupons[i] != 0)
            add_coupon(arena, into, coupons[i]);
}

void hll_add(Arena *arena, Hll *sketch, ItemHash hash) {
    uint32_t rank = (uint32_t)__builtin_clzll(hash.second | 2) + 1;
    if (!hash.is_empty)
        add_coupon(arena, sketch, rank << ADDRESS_BITS | coupon_address((uint32_t)hash.first));
}

static void add_registers(Hll *into, const Hll *from) {
    for (size_t i = 0; i < BIT(from->log_k); i++)
        raise_register(into, i, from->registers[i]);
}

static Hll folded_copy(Arena *arena, const Hll *sketch, int log_k) {
    Hll copy = registers_new(arena, log_k);
    add_registers(&copy, sketch);
    copy.running_estimate = sketch->running_estimate;
    copy.is_out_of_order = sketch->is_out_of_order;
    return copy;
}

void hll_merge(Arena *arena, Hll *into, const Hll *from) {
    int log_k = MIN(into->log_k, from->log_k);
    if (from->mode != HLL_REGISTERS) {
        add_coupons(arena, into, from->coupons, BIT(from->log_slots));
    } else if (into->mode != HLL_REGISTERS) {
        Hll merged = folded_copy(arena, from, log_k);
        add_coupons(arena, &merged, into->coupons, BIT(into->log_slots));
        *into = merged;
    } else {
        if (log_k < into->log_k)
            *into = folded_copy(arena, into, log_k);
        add_registers(into, from);
        into->is_out_of_order = true;
    }
}

// ---- Estimating

enum { CURVE_POINTS = 257 };

typedef struct {
    double stride, raw[CURVE_POINTS];
} Curve;

static const Curve curves[] = {
#include "functions/sketches/hll_curve.def"
};

double hll_raw_estimate(int log_k, double sum) {
    static const double small_factors[] = {0.673, 0.697, 0.709};
    double k = (double)BIT(log_k);
    return (log_k < 7 ? small_factors[log_k - HLL_LEAST_LOG_K] : 0.7213 / (1 + 1.079 / k)) * k * k /
           sum;
}

// How many values give this many distinct coupons, on average. Two values share a coupon once in
// 3 * 2^26 tries, and three once in 7 * 2^52.
static double values_for_coupons(double coupons) {
    double n = coupons;
    for (int round = 0; round < 4; round++)
        n = coupons + n * (n - 1) / 2 * (0x1p-26 / 3 - (n - 2) / 3 * 0x1p-52 / 7);
    return n;
}

static double harmonic_number(size_t n) {
    const double euler = 0.5772156649015329, x = (double)n;
    if (n >= 25)
        return log(x) + euler + 1 / (2 * x) - (1 - 1 / (10 * x * x)) / (12 * x * x);
    double sum = 0;
    for (; n > 0; n--)
        sum += 1 / (double)n;
    return sum;
}

// Lagrange's cubic through the four nearest points.
static double curve_at(const Curve *curve, double raw) {
    size_t first = 0;
    while (first + 4 < CURVE_POINTS && curve->raw[first + 2] <= raw)
        first++;
    double sum = 0;
    for (size_t i = first; i < first + 4; i++) {
        double term = curve->stride * (double)i;
        for (size_t j = first; j < first + 4; j++)
            term *= j == i ? 1 : (raw - curve->raw[j]) / (curve->raw[i] - curve->raw[j]);
        sum += term;
    }
    return sum;
}

static uint32_t count_of_rank(const Hll *sketch, uint8_t rank) {
    uint32_t count = 0;
    for (size_t i = 0; i < BIT(sketch->log_k); i++)
        count += sketch->registers[i] == rank;
    return count;
}

// The raw estimate without its bias or, for small counts, the coupon collector's.
static double composite_estimate(const Hll *sketch) {
    int log_k = sketch->log_k;
    const Curve *curve = &curves[log_k - HLL_LEAST_LOG_K];
    double raw = hll_raw_estimate(log_k, sketch->sums[0] + sketch->sums[1]);
    double k = (double)BIT(log_k), last = curve->raw[CURVE_POINTS - 1];
    if (raw < curve->raw[0])
        return 0;
    if (raw > last)
        return raw * (curve->stride * (CURVE_POINTS - 1) / last);
    double unbiased = curve_at(curve, raw);
    size_t zeros = count_of_rank(sketch, 0);
    double linear =
        k * (zeros > 0 ? harmonic_number(BIT(log_k)) - harmonic_number(zeros) : log(2 * k));
    double crossover = log_k == 4 ? 0.718 : log_k == 5 ? 0.672 : 0.64;
    return unbiased > 3 * k || (unbiased + linear) / 2 > crossover * k ? unbiased : linear;
}

double hll_estimate(const Hll *sketch) {
    return sketch->mode != HLL_REGISTERS ? values_for_coupons(sketch->count)
           : sketch->is_out_of_order     ? composite_estimate(sketch)
                                         : sketch->running_estimate;
}

// ---- The format

enum { VERSION = 1, FAMILY = 7, FLAG_EMPTY = 4, FLAG_COMPACT = 8, FLAG_OUT_OF_ORDER = 16 };
typedef enum { WIDTH_4, WIDTH_6, WIDTH_8 } Width;

static const uint8_t preamble_words[] = {[HLL_LIST] = 2, [HLL_SET] = 3, [HLL_REGISTERS] = 10};

typedef struct {
    uint8_t words, version, family, log_k, log_slots, flags;
    uint8_t count_or_least; // a list's coupons, or the rank that 4-bit registers count from
    uint8_t mode;           // with the Width above its two bits
} Preamble;

static uint8_t least_rank(const Hll *sketch) {
    uint8_t least = UINT8_MAX;
    for (size_t i = 0; i < BIT(sketch->log_k); i++)
        least = MIN(least, sketch->registers[i]);
    return least;
}

void hll_write(const Hll *sketch, Text *out) {
    HllMode mode = sketch->mode;
    uint8_t least = sketch->is_out_of_order ? least_rank(sketch) : 0;
    SKETCH_BYTES(out, preamble_words[mode], VERSION, FAMILY, sketch->log_k, sketch->log_slots,
                 sketch->is_out_of_order                  ? FLAG_OUT_OF_ORDER
                 : mode == HLL_LIST && sketch->count == 0 ? FLAG_EMPTY
                                                          : 0,
                 mode == HLL_LIST ? sketch->count : least, WIDTH_8 << 2 | mode);
    if (mode == HLL_SET)
        sketch_write(out, sketch->count, 4);
    if (mode != HLL_REGISTERS) {
        text_append(out, (Str){(const char *)sketch->coupons, 4 * BIT(sketch->log_slots)});
        return;
    }
    sketch_write_double(out, sketch->is_out_of_order ? 0 : sketch->running_estimate);
    sketch_write_double(out, sketch->sums[0]);
    sketch_write_double(out, sketch->sums[1]);
    sketch_write(out, count_of_rank(sketch, least), 8);
    text_append(out, (Str){(const char *)sketch->registers, BIT(sketch->log_k)});
}

// A set keeps its slots, because their order decides the estimate when it is promoted.
static bool read_coupons(Arena *arena, SketchReader *in, Preamble head, Hll *out) {
    bool is_set = head.mode % 4 == HLL_SET, is_compact = head.flags & FLAG_COMPACT;
    size_t count = is_set ? sketch_read(in, 4) : head.count_or_least;
    bool keeps_slots = is_set && !is_compact;
    if (keeps_slots && (head.log_slots < SET_LOG_SLOTS || head.log_slots > head.log_k - 3))
        return false;
    Str bytes = sketch_take(in, 4 * (keeps_slots ? BIT(head.log_slots) : count));
    if (in->is_short)
        return false;
    uint32_t *coupons = arena_copy(arena, bytes.data, bytes.length);
    if (!keeps_slots) {
        *out = hll_new(arena, head.log_k);
        add_coupons(arena, out, coupons, count);
        return true;
    }
    *out = (Hll){head.log_k, HLL_SET, head.log_slots, .coupons = coupons};
    for (size_t i = 0; i < BIT(head.log_slots); i++)
        out->count += coupons[i] != 0;
    return out->count == count && count <= BIT(head.log_slots) / 4 * 3;
}

static uint32_t stored_rank(const uint8_t *bytes, size_t i, Preamble head) {
    switch (head.mode >> 2) {
    case WIDTH_4: return head.count_or_least + (bytes[i / 2] >> 4 * (i % 2) & 15U);
    case WIDTH_6: return (uint32_t)(bytes[6 * i / 8] | bytes[6 * i / 8 + 1] << 8) >> 6 * i % 8 & 63;
    default: return bytes[i];
    }
}

// Ranks that overflow four bits follow the registers, as coupons.
static bool read_registers(Arena *arena, SketchReader *in, Preamble head, Hll *out) {
    size_t k = BIT(head.log_k), sizes[] = {k / 2, k / 4 * 3 + 1, k};
    double running_estimate = sketch_read_double(in);
    sketch_take(in, 20); // the sums and the count at the least rank, which are worked out again
    size_t overflows = sketch_read(in, 4);
    const uint8_t *bytes = (const uint8_t *)sketch_take(in, sizes[head.mode >> 2]).data;
    if (overflows > 0 && !(head.flags & FLAG_COMPACT))
        overflows = BIT(MIN(head.log_slots, ADDRESS_BITS));
    Str coupons = sketch_take(in, 4 * overflows);
    if (in->is_short || !(running_estimate >= 0 && running_estimate < 0x1p63))
        return false;
    *out = registers_new(arena, head.log_k);
    for (size_t i = 0; i < k; i++) {
        uint32_t rank = stored_rank(bytes, i, head);
        raise_register(out, i, MIN(rank, 63));
    }
    add_coupons(arena, out, arena_copy(arena, coupons.data, coupons.length), overflows);
    out->running_estimate = running_estimate;
    out->is_out_of_order = head.flags & FLAG_OUT_OF_ORDER;
    return true;
}

bool hll_read(Arena *arena, Str bytes, Hll *out) {
    SketchReader in = {bytes};
    Preamble head;
    memcpy(&head, &(uint64_t){sketch_read(&in, sizeof head)}, sizeof head);
    HllMode mode = head.mode % 4;
    if (head.version != VERSION || head.family != FAMILY || head.log_k < HLL_LEAST_LOG_K ||
        head.log_k > HLL_MOST_LOG_K || mode > HLL_REGISTERS || head.mode >> 2 > WIDTH_8 ||
        head.words != preamble_words[mode])
        return false;
    return (mode == HLL_REGISTERS ? read_registers : read_coupons)(arena, &in, head, out);
}
