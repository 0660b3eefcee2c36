// The inputs of a GroupNorm test, as float64 values in (N, C, spatial) order whatever the layout.

#ifndef FUSENORM_TESTS_GROUP_NORM_EXAMPLE_H_
#define FUSENORM_TESTS_GROUP_NORM_EXAMPLE_H_

#include <fusenorm/fusenorm.h>

#include <cstdint>
#include <ostream>
#include <random>
#include <vector>

namespace fusenorm::test {

using Values = std::vector<double>;

inline constexpr DType kDTypes[] = {DType::kF32, DType::kF16, DType::kBF16};
inline constexpr Layout kLayouts[] = {Layout::kNCHW, Layout::kNHWC, Layout::kNC4HW4};
inline constexpr Activation kActivations[] = {Activation::kNone, Activation::kSilu,
                                              Activation::kRelu};

struct Shape {
  int64_t batch;
  int64_t channels;
  int64_t spatial;
  int64_t groups = 1;
};

GroupNormSpec SpecOf(const Shape& shape, DType dtype = DType::kF32, Layout layout = Layout::kNCHW,
                     Activation activation = Activation::kNone);

// The shape in each type and layout, and with each activation too.
std::vector<GroupNormSpec> EachTypeAndLayout(const Shape& shape);
std::vector<GroupNormSpec> EachKernel(const Shape& shape);

struct Example {
  DType weight_dtype() const { return spec.weight_dtype.value_or(spec.dtype); }
  int64_t group_size() const { return spec.channels / spec.groups * spec.spatial; }
  int64_t ChannelOf(int64_t index) const { return index / spec.spatial % spec.channels; }

  // Makes every value one that its type can hold.
  Example& Round();

  GroupNormSpec spec;
  Values x = {};
  Values gamma = {};  // empty if left out
  Values beta = {};
  Values dy = {};
};

std::ostream& operator<<(std::ostream& out, const Example& example);

double RoundTo(DType dtype, double value);

class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  int64_t Between(int64_t least, int64_t most) { return least + engine_() % (most - least + 1); }
  // Bell-shaped, with the given mean and standard deviation.
  Values Draw(int64_t count, double mean = 0, double spread = 1);
  Example ExampleOf(const GroupNormSpec& spec, double mean = 0, double spread = 1);

  template <typename T, size_t kCount>
  const T& OneOf(const T (&choices)[kCount]) {
    return choices[engine_() % kCount];
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace fusenorm::test

#endif  // FUSENORM_TESTS_GROUP_NORM_EXAMPLE_H_
