// The order of every operation matters here, and ranges are told apart by the high 32 bits.
// Arguments whose results are exact, infinite or NaN are left to the C library.
#include "functions/math/strict_math.h"

#include <math.h>

typedef union {
    double value;
    uint64_t bits;
} Real;

INLINE int32_t high_word(double x) { return (int32_t)((Real){x}.bits >> 32); }

INLINE double with_high_word(double x, int32_t word) {
    return (Real){.bits = (uint64_t)word << 32 | (uint32_t)(Real){x}.bits}.value;
}

// Only the first 21 bits, so that the product of two such numbers is exact.
INLINE double head_of(double x) { return with_high_word(0, high_word(x)); }

INLINE double times_power_of_two(double x, int exponent) {
    return exponent > -1000 && exponent < 1000 ? x * with_high_word(0, (1023 + exponent) << 20)
                                               : ldexp(x, exponent);
}

// For a positive number: its binary exponent. A subnormal one is scaled up first.
INLINE int take_exponent(double *x) {
    bool subnormal = high_word(*x) < 0x00100000;
    if (subnormal)
        *x *= 0x1p54;
    return (high_word(*x) >> 20) - 1023 - 54 * subnormal;
}

INLINE double horner(double x, const double *terms, size_t count) {
    double sum = terms[count - 1];
#pragma GCC unroll 8
    for (size_t i = count - 1; i > 0; i--)
        sum = terms[i - 1] + x * sum;
    return sum;
}

// The terms start with the constant one.
#define POLYNOMIAL(x, ...)                                                                         \
    horner(x, (const double[]){__VA_ARGS__}, COUNT_OF(((const double[]){__VA_ARGS__})))

static const double LN2_HEAD = 6.93147180369123816490e-01, LN2_TAIL = 1.90821492927058770002e-10;
static const double HALF_PI_TAIL = 6.12323399573676603587e-17;

// ---- Exponentials

// x = k ln 2 + (head - tail), where the last part is within half of ln 2.
typedef struct {
    int k;
    double head, tail;
} Reduced;

INLINE Reduced reduce_by_ln2(double x) {
    int32_t size = high_word(fabs(x));
    int k = size <= 0x3fd62e42  ? 0
            : size < 0x3ff0a2b2 ? (x < 0 ? -1 : 1)
                                : (int)(M_LOG2E * x + copysign(0.5, x));
    return (Reduced){k, x - k * LN2_HEAD, k * LN2_TAIL};
}

INLINE double exp_correction(double r) {
    double square = r * r;
    return r - square * POLYNOMIAL(square, 1.66666666666666019037e-01, -2.77777777770155933842e-03,
                                   6.61375632143793436117e-05, -1.65339022054652515390e-06,
                                   4.13813679705723846039e-08);
}

double strict_exp(double x) {
    if (!(fabs(x) < 746))
        return exp(x);
    if (fabs(x) < 0x1p-28)
        return 1 + x;
    Reduced part = reduce_by_ln2(x);
    double r = part.head - part.tail, c = exp_correction(r);
    return times_power_of_two(1 - ((part.tail - r * c / (2 - c)) - part.head), part.k);
}

double strict_expm1(double x) {
    if (!(x > -40 && x < 710) || fabs(x) < 0x1p-54)
        return expm1(x);
    Reduced part = reduce_by_ln2(x);
    int k = part.k;
    double r = part.head - part.tail, lost = (part.head - r) - part.tail;
    double half = 0.5 * r, half_square = r * half;
    double series = POLYNOMIAL(half_square, 1, -3.33333333333331316428e-02,
                               1.58730158725481460165e-03, -7.93650757867487942473e-05,
                               4.00821782732936239552e-06, -2.01099218183624371326e-07);
    double t = 3 - series * half, e = half_square * ((series - t) / (6 - r * t));
    if (k == 0)
        return r - (r * e - half_square);
    e = r * (e - lost) - lost - half_square;
    if (k == -1)
        return 0.5 * (r - e) - 0.5;
    if (k == 1)
        return r < -0.25 ? -2 * (e - (r + 0.5)) : 1 + 2 * (r - e);
    if (k < 0 || k > 56)
        return times_power_of_two(1 - (e - r), k) - 1;
    double unit = times_power_of_two(1, -k);
    return times_power_of_two(k < 20 ? (1 - unit) - (e - r) : r - (e + unit) + 1, k);
}

// Half of exp(x) for a large x, without overflowing on the way.
static double half_exp(double x) {
    if (high_word(x) < 0x40862e42)
        return 0.5 * strict_exp(x);
    double root = strict_exp(0.5 * x);
    return 0.5 * root * root;
}

double strict_sinh(double x) {
    double size = fabs(x);
    if (size < 0x1p-28)
        return x;
    if (!(size < 22))
        return copysign(half_exp(size), x);
    double t = strict_expm1(size);
    return copysign(0.5, x) * (size < 1 ? 2 * t - t * t / (t + 1) : t + t / (t + 1));
}

double strict_cosh(double x) {
    double size = fabs(x);
    if (!(size < 22))
        return half_exp(size);
    if (high_word(size) >= 0x3fd62e43) {
        double t = strict_exp(size);
        return 0.5 * t + 0.5 / t;
    }
    double t = strict_expm1(size), w = 1 + t;
    return 1 + t * t / (w + w);
}

double strict_tanh(double x) {
    double size = fabs(x);
    if (!(size < 22) || size < 0x1p-55)
        return tanh(x);
    double t = strict_expm1(size >= 1 ? 2 * size : -2 * size);
    return copysign(size >= 1 ? 1 - 2 / (t + 2) : -t / (t + 2), x);
}

// ---- Logarithms

static const double LOG_TERMS[] = {6.666666666666735130e-01, 3.999999999940941908e-01,
                                   2.857142874366239149e-01, 2.222219843214978396e-01,
                                   1.818357216161805012e-01, 1.531383769920937332e-01,
                                   1.479819860511658591e-01};

INLINE bool is_positive_finite(double x) { return x > 0 && x < INFINITY; }

double strict_log(double x) {
    if (!is_positive_finite(x))
        return log(x);
    int exponent = take_exponent(&x);
    int32_t fraction = high_word(x) & 0xfffff, carry = (fraction + 0x95f64) & 0x100000;
    double k = exponent + (carry >> 20), f = with_high_word(x, fraction | (carry ^ 0x3ff00000)) - 1;
    if (((fraction + 2) & 0xfffff) < 3)
        return k * LN2_HEAD - ((f * f * (0.5 - 1.0 / 3 * f) - k * LN2_TAIL) - f);
    const double *terms = LOG_TERMS;
    double s = f / (2 + f), z = s * s, w = z * z;
    double rest = z * POLYNOMIAL(w, terms[0], terms[2], terms[4], terms[6]) +
                  w * POLYNOMIAL(w, terms[1], terms[3], terms[5]);
    if (fraction < 0x6147a || fraction > 0x6b851)
        return k * LN2_HEAD - ((s * (f - rest) - k * LN2_TAIL) - f);
    double half_square = 0.5 * f * f;
    return k * LN2_HEAD - ((half_square - (s * (half_square + rest) + k * LN2_TAIL)) - f);
}

double strict_log10(double x) {
    if (!is_positive_finite(x))
        return log10(x);
    int exponent = take_exponent(&x), below_one = exponent < 0;
    double k = exponent + below_one;
    x = with_high_word(x, (high_word(x) & 0xfffff) | (0x3ff - below_one) << 20);
    return k * 3.69423907715893078616e-13 + M_LOG10E * strict_log(x) +
           k * 3.01029995663611771306e-01;
}

double strict_log1p(double x) {
    if (!is_positive_finite(1 + x))
        return log1p(x);
    if (fabs(x) < 0x1p-29)
        return x - x * x * 0.5;
    double f = x, lost = 0;
    int k = 0;
    bool near_power_of_two = false;
    if (high_word(fabs(x)) >= (x > 0 ? 0x3fda827a : 0x3fd2bec4)) {
        double u = x < 0x1p53 ? 1 + x : x;
        k = take_exponent(&u);
        if (x < 0x1p53)
            lost = (k > 0 ? 1 - (u - x) : x - (u - 1)) / u;
        int32_t fraction = high_word(u) & 0xfffff;
        bool halved = fraction >= 0x6a09e;
        k += halved;
        f = with_high_word(u, fraction | (halved ? 0x3fe00000 : 0x3ff00000)) - 1;
        near_power_of_two = halved ? fraction > 0xffffc : fraction == 0;
    }
    double half_square = 0.5 * f * f, tail = k == 0 ? 0 : k * LN2_TAIL + lost;
    if (near_power_of_two)
        return k * LN2_HEAD - ((half_square * (1 - 2.0 / 3 * f) - tail) - f);
    double s = f / (2 + f), z = s * s, rest = z * horner(z, LOG_TERMS, COUNT_OF(LOG_TERMS));
    return k * LN2_HEAD - ((half_square - (s * (half_square + rest) + tail)) - f);
}

// ---- Powers and roots

// A number in more than double precision.
typedef struct {
    double head, tail;
} Split;

INLINE Split split_sum(double a, double b) {
    double head = head_of(a + b);
    return (Split){head, b - (head - a)};
}

// The series is around 1 or 1.5, whichever is nearer to the fraction of x.
static Split precise_log2(double x) {
    int exponent = take_exponent(&x);
    int32_t fraction = high_word(x) & 0xfffff, halved = fraction >= 0xbb67a;
    int32_t word = (fraction | 0x3ff00000) - (halved << 20), middle = fraction > 0x3988e && !halved;
    x = with_high_word(x, word);
    double base = middle ? 1.5 : 1, n = exponent + halved;
    Split log_base =
        middle ? (Split){5.84962487220764160156e-01, 1.35003920212974897128e-08} : (Split){0};

    double above = x - base, inverse = 1 / (x + base), s = above * inverse, s_head = head_of(s);
    double sum_head = with_high_word(0, (word >> 1 | 0x20000000) + 0x80000 + (middle << 18));
    double s_tail = inverse * ((above - s_head * sum_head) - s_head * (x - (sum_head - base)));
    double square = s * s, head_square = s_head * s_head;
    double rest = square * square *
                      POLYNOMIAL(square, 5.99999999999994648725e-01, 4.28571428578550184252e-01,
                                 3.33333329818377432918e-01, 2.72728123808534006489e-01,
                                 2.30660745775561754067e-01, 2.06975017800338417784e-01) +
                  s_tail * (s_head + s);
    double t_head = head_of(3 + head_square + rest), t_tail = rest - ((t_head - 3) - head_square);
    Split p = split_sum(s_head * t_head, s_tail * t_head + t_tail * s);

    // Times 2 / (3 ln 2).
    double z_head = 9.61796700954437255859e-01 * p.head;
    double z_tail =
        -7.02846165095275826516e-09 * p.head + p.tail * 9.61796693925975554329e-01 + log_base.tail;
    double head = head_of(z_head + z_tail + log_base.head + n);
    return (Split){head, z_tail - (head - n - log_base.head - z_head)};
}

static double precise_exp2(Split power) {
    double sum = power.head + power.tail;
    if (fabs(sum) > 1100)
        return sum > 0 ? INFINITY : 0;
    int whole = high_word(fabs(sum)) > 0x3fe00000 ? (int)(head_of(sum) + copysign(0.5, sum)) : 0;
    Split t = split_sum(power.head - whole, power.tail);
    double u = t.head * 6.93147182464599609375e-01;
    double v = t.tail * M_LN2 + t.head * -1.90465429995776804525e-09;
    double z = u + v, lost = v - (z - u), c = exp_correction(z);
    return times_power_of_two(1 - ((z * c / (c - 2) - (lost + z * lost)) - z), whole);
}

double strict_pow(double x, double y) {
    if (y == 2 || y == 1 || y == -1)
        return y == 2 ? x * x : y == 1 ? x : 1 / x;
    if (fabs(x) == 1 && !isfinite(y))
        return NAN;
    if (!is_positive_finite(fabs(x)) || fabs(x) == 1 || !(fabs(y) <= 0x1p31) ||
        (x < 0 && y != trunc(y)))
        return pow(x, y);
    if (y == 0.5)
        return sqrt(x);
    Split logarithm = precise_log2(fabs(x));
    double y_head = head_of(y);
    double size = precise_exp2(
        (Split){y_head * logarithm.head, (y - y_head) * logarithm.head + y * logarithm.tail});
    return x < 0 && (int64_t)y % 2 != 0 ? -size : size;
}

double strict_cbrt(double x) {
    double size = fabs(x);
    if (!is_positive_finite(size))
        return x;
    double t = with_high_word(0, size < 0x1p-1022 ? high_word(size * 0x1p54) / 3 + 696219795
                                                  : high_word(size) / 3 + 715094163);
    double s = 19.0 / 35 + t * t / size * t;
    t *= 5.0 / 14 + 45.0 / 28 / (s + 99.0 / 70 + -864.0 / 1225 / s);
    t = with_high_word(0, high_word(t) + 1);
    double r = size / (t * t);
    return copysign(t + t * ((r - t) / (t + t + r)), x);
}

double strict_hypot(double x, double y) {
    if (!isfinite(x) || !isfinite(y))
        return hypot(x, y);
    double a = fmax(fabs(x), fabs(y)), b = fmin(fabs(x), fabs(y));
    if (b == 0 || high_word(a) - high_word(b) > 60 << 20)
        return a + b;
    double unit = a > 0x1p500 ? 0x1p600 : b < 0x1p-500 ? 0x1p-600 : 1;
    a /= unit;
    b /= unit;
    double gap = a - b, a_head = head_of(a), b_head = head_of(b);
    if (gap > b)
        return unit * sqrt(a_head * a_head - (b * -b - (a - a_head) * (a + a_head)));
    double twice_head = 2 * a_head, twice_tail = 2 * a - twice_head;
    return unit *
           sqrt(twice_head * b_head - (gap * -gap - (twice_head * (b - b_head) + twice_tail * b)));
}

// ---- Inverse trigonometry

// (asin(x) - x) / x, from the square of x.
static double asin_excess(double square) {
    return square *
           POLYNOMIAL(square, 1.66666666666666657415e-01, -3.25565818622400915405e-01,
                      2.01212532134862925881e-01, -4.00555345006794114027e-02,
                      7.91534994289814532176e-04, 3.47933107596021167570e-05) /
           POLYNOMIAL(square, 1, -2.40339491173441421878e+00, 2.02094576023350569471e+00,
                      -6.88283971605453293030e-01, 7.70381505559019352791e-02);
}

static Split split_root(double square, double root) {
    double head = head_of(root);
    return (Split){head, (square - head * head) / (root + head)};
}

double strict_asin(double x) {
    double size = fabs(x);
    if (!(size < 1) || size < 0x1p-27)
        return asin(x);
    if (size < 0.5)
        return x + x * asin_excess(x * x);
    double square = (1 - size) * 0.5, root = sqrt(square), excess = asin_excess(square);
    if (high_word(size) >= 0x3fef3333)
        return copysign(M_PI_2 - (2 * (root + root * excess) - HALF_PI_TAIL), x);
    Split parts = split_root(square, root);
    double p = 2 * root * excess - (HALF_PI_TAIL - 2 * parts.tail), q = M_PI_4 - 2 * parts.head;
    return copysign(M_PI_4 - (p - q), x);
}

double strict_acos(double x) {
    double size = fabs(x);
    if (!(size < 1))
        return acos(x);
    if (size < 0.5)
        return M_PI_2 - (x - (HALF_PI_TAIL - x * asin_excess(x * x)));
    double square = (1 - size) * 0.5, root = sqrt(square), excess = asin_excess(square);
    if (x < 0)
        return M_PI - 2 * (root + (excess * root - HALF_PI_TAIL));
    Split parts = split_root(square, root);
    return 2 * (parts.head + (excess * root + parts.tail));
}

// x - atan(x), for a small x.
static double atan_shortfall(double x) {
    double z = x * x, w = z * z;
    return x * (z * POLYNOMIAL(w, 3.33333333333329318027e-01, 1.42857142725034663711e-01,
                               9.09088713343650656196e-02, 6.66107313738753120669e-02,
                               4.97687799461593236017e-02, 1.62858201153657823623e-02) +
                w * POLYNOMIAL(w, -1.99999999998764832476e-01, -1.11111104054623557880e-01,
                               -7.69187620504482999495e-02, -5.83357013379057348645e-02,
                               -3.65315727442169155270e-02));
}

// `known` is the arc tangent of a nearby point, and `t` the tangent of the angle from there.
static double atan_from(Split known, double t) {
    return known.head - ((atan_shortfall(t) - known.tail) - t);
}

double strict_atan(double x) {
    double size = fabs(x), angle;
    if (!(size < 0x1p66) || size < 0x1p-29)
        return atan(x);
    if (size < 0.4375)
        return x - atan_shortfall(x);
    if (size < 0.6875)
        angle = atan_from((Split){4.63647609000806093515e-01, 2.26987774529616870924e-17},
                          (2 * size - 1) / (2 + size));
    else if (size < 1.1875)
        angle = atan_from((Split){M_PI_4, HALF_PI_TAIL / 2}, (size - 1) / (size + 1));
    else if (size < 2.4375)
        angle = atan_from((Split){9.82793723247329054082e-01, 1.39033110312309984516e-17},
                          (size - 1.5) / (1 + 1.5 * size));
    else
        angle = atan_from((Split){M_PI_2, HALF_PI_TAIL}, -1 / size);
    return copysign(angle, x);
}

double strict_atan2(double y, double x) {
    if (!is_positive_finite(fabs(x)) || !is_positive_finite(fabs(y)))
        return atan2(y, x);
    double angle = strict_atan(fabs(y / x));
    return copysign(x > 0 ? angle : M_PI - (angle - 2 * HALF_PI_TAIL), y);
}
