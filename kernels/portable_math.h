// Stand-ins for the C library's functions, whose last bits vary between platforms. They use IEEE's
// basic operations alone, and are good to about 1e-15. Draws depend on them, so their results may
// never change.

#ifndef FUSENORM_KERNELS_PORTABLE_MATH_H_
#define FUSENORM_KERNELS_PORTABLE_MATH_H_

namespace fusenorm::internal {

double Log(double x);
double Exp(double x);

// a * b + c with one rounding, as the CPU's instruction gives it. MinGW's std::fma rounds more
// often.
float FusedMultiplyAdd(float a, float b, float c);

struct SineAndCosine {
  double sine;
  double cosine;
};

// Exact at multiples of 90 degrees.
SineAndCosine OfDegrees(double degrees);

struct Trigonometry {
  double sine;
  double cosine;
  double tangent;
};

// Each is the nearest double to the true value, as a good C library's nearly always is. It is slow,
// and takes angles within 2^30 of 0.
Trigonometry OfRadians(double angle);

// The nearest number with 15 decimals, as Python's round(x, 15) gives it, for x from -1 to 1.
double RoundTo15Decimals(double x);

}  // namespace fusenorm::internal

#endif  // FUSENORM_KERNELS_PORTABLE_MATH_H_
