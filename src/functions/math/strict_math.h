// Elementary functions that round as java.lang.StrictMath's do.
//
// Java specifies them by the algorithms of Sun's fdlibm. The C library's are a little more
// accurate, and so differ from Spark in the last bit for some inputs: its exp(1) ends in 45, and
// Spark's in 455.
#pragma once

#include "base/core.h"

double strict_exp(double x);
double strict_expm1(double x);
double strict_log(double x);
double strict_log10(double x);
double strict_log1p(double x);
double strict_pow(double x, double y);
double strict_cbrt(double x);
double strict_hypot(double x, double y);

double strict_sinh(double x);
double strict_cosh(double x);
double strict_tanh(double x);
double strict_asin(double x);
double strict_acos(double x);
double strict_atan(double x);
double strict_atan2(double y, double x);
