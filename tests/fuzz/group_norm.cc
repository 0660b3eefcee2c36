// Drives GroupNorm and its backward call, and compares every target with the reference.

#include <algorithm>
#include <cmath>
#include <memory>
#include <random>

#include "kernels/elements.h"
#include "tests/fuzz/fuzz.h"
#include "tests/group_norm/indexing.h"
#include "tests/support/backward_executor.h"

namespace fusenorm::fuzz {
namespace {

using internal::ElementBytes;
using internal::LoadElement;
using internal::StoreElement;
using test::IndexOf;
using test::StoredChannels;

constexpr int64_t kMaxElements = 50000;

GroupNormSpec ReadSpec(Input& in) {
  const bool large = in.Between(0, 31) == 31;
  GroupNormSpec spec;
  spec.batch = in.Integer(0, 3);
  spec.groups = in.Integer(1, 12);
  const bool sane_groups = spec.groups > 0 && spec.groups <= 12;
  spec.channels = sane_groups && !in.Rarely() ? spec.groups * in.Between(1, large ? 4 : 12)
                                              : in.Integer(0, 600);
  spec.spatial = in.Between(0, 7) == 7 ? 1 : in.Integer(0, large ? 20000 : 70);
  spec.epsilon = in.Between(0, 7) == 7 ? 0 : in.Real(1e-7, 1e-2);
  spec.dtype = in.UpTo(DType::kBF16);
  if (in.ConsumeBool()) spec.weight_dtype = in.Rarely() ? in.UpTo(DType::kU8) : DType::kF32;
  spec.layout = in.UpTo(Layout::kNC4HW4);
  spec.activation = in.UpTo(Activation::kRelu);
  if (in.Rarely()) spec.part = {in.Integer(-1, 0), in.Integer(0, 1)};
  return spec;
}

// Small buffers cannot suit a spec that is bad or large, unless it is empty.
void CheckRefusal(const GroupNormSpec& spec) {
  const Block x(64);
  const Block y(64);
  GroupNormTensors t;
  t.x = x.buffer();
  t.y = y.buffer();
  GroupNormGradients g;
  g.x = g.dy = t.x;
  g.dx = t.y;
  const bool empty = spec.batch == 0 || spec.channels == 0 || spec.spatial == 0;
  FUZZ_CHECK(!Accepted(GroupNorm(spec, t)) || empty);
  FUZZ_CHECK(!Accepted(GroupNormBackward(spec, g)) || empty);
  FUZZ_CHECK(y.Untouched());
}

bool IsSmallAndGood(const GroupNormSpec& spec) {
  GroupNormSpec empty = spec;
  empty.batch = 0;
  const double elements = static_cast<double>(spec.batch) * spec.channels * spec.spatial;
  return Accepted(GroupNorm(empty, {})) && spec.batch > 0 && elements > 0 &&
         elements <= kMaxElements && spec.part.count == 1;
}

double Activate(Activation activation, double z) {
  if (activation == Activation::kSilu) return z / (1 + std::exp(-z));
  return activation == Activation::kRelu && z < 0 ? 0 : z;
}

// How far a target may be from the reference, as a share of the size of the result.
double Tolerance(DType dtype) {
  return dtype == DType::kF32 ? 0x1p-18 : dtype == DType::kF16 ? 0x1p-9 : 0x1p-6;
}

// Near the type's limit, one of the two may have overflowed.
bool Agree(DType dtype, double got, double want, double allowed) {
  const double limit = dtype == DType::kF16 ? 60000 : 3e38;
  if (std::isnan(want)) return std::isnan(got);
  if (std::abs(want) + allowed > limit) return !std::isnan(got);
  return std::abs(got - want) <= allowed + (dtype == DType::kF16 ? 0x1p-24 : 0x1p-130);
}

class Trial {
 public:
  Trial(const GroupNormSpec& spec, Input& in)
      : spec_(spec),
        weight_dtype_(spec.weight_dtype.value_or(spec.dtype)),
        offset_(in.Between(0, 15) * ElementBytes(spec.dtype)),
        x_(spec.batch * StoredChannels(spec) * spec.spatial * ElementBytes(spec_.dtype), offset_),
        dy_(x_.size()),
        gamma_(spec_.channels * ElementBytes(weight_dtype_)),
        beta_(gamma_.size()),
        has_gamma_(in.Between(0, 3) != 3),
        has_beta_(in.Between(0, 3) != 3),
        parts_(in.Between(1, 5)),
        threads_(static_cast<int>(in.Between(1, 9))),
        in_place_(in.ConsumeBool()),
        random_(in.ConsumeIntegral<uint32_t>()) {
    Fill(in);
  }

  void Run() {
    std::unique_ptr<Results> reference;
    for (const char* target : SupportedTargets()) {
      Use(target);
      std::unique_ptr<Results> whole = Compute(reference.get(), /*split=*/false);
      const std::unique_ptr<Results> split = Compute(reference.get(), /*split=*/true);
      FUZZ_CHECK(SameValues(spec_.dtype, whole->y, split->y) &&
                 SameValues(spec_.dtype, whole->dx, split->dx));
      FUZZ_CHECK(SameValues(weight_dtype_, whole->dgamma, split->dgamma));
      FUZZ_CHECK(SameValues(weight_dtype_, whole->dbeta, split->dbeta));
      if (reference) {
        Compare(*whole, *reference);
      } else {
        reference = std::move(whole);
      }
    }
  }

 private:
  struct Results {
    explicit Results(const Trial& trial)
        : y(trial.x_.size(), trial.offset_),
          dx(trial.x_.size(), trial.offset_),
          dgamma(trial.gamma_.size()),
          dbeta(trial.gamma_.size()),
          moments(trial.spec_.batch * trial.spec_.groups) {}

    Block y, dx, dgamma, dbeta;
    std::vector<Moments> moments;
  };

  // Calls visit(group of the batch, channel, index).
  template <typename Visit>
  void ForEachElement(const Visit& visit) const {
    for (int64_t n = 0; n < spec_.batch; ++n) {
      for (int64_t c = 0; c < spec_.channels; ++c) {
        for (int64_t s = 0; s < spec_.spatial; ++s) {
          visit(n * spec_.groups + c / (spec_.channels / spec_.groups), c, IndexOf(spec_, n, c, s));
        }
      }
    }
  }

  double Noise() { return static_cast<double>(random_()) / 0x1p30 - 1; }

  // Each group has a mean and a spread of its own, and a few elements of x have any bits at all.
  void Fill(Input& in) {
    const int most_exponent = spec_.dtype == DType::kF16 ? 7 : 60;
    const auto magnitude = [&] {
      return in.Between(0, 3) != 3 ? 1
                                   : std::ldexp(1, in.Between(-2 * most_exponent, most_exponent));
    };
    const double gamma_size = magnitude();
    const double beta_size = magnitude();
    const double dy_mean = in.Between(0, 3) == 3 ? 100 : 0;
    for (int64_t c = 0; c < spec_.channels; ++c) {
      StoreElement(weight_dtype_, gamma_.data(), c, gamma_size * Noise());
      StoreElement(weight_dtype_, beta_.data(), c, beta_size * Noise());
    }
    std::vector<std::pair<double, double>> groups(spec_.batch * spec_.groups);
    for (auto& [mean, spread] : groups) {
      mean = in.Between(0, 3) == 3 ? 100 * magnitude() : 0;
      spread = in.Rarely() ? 0 : magnitude();
    }
    ForEachElement([&](int64_t group, int64_t /*channel*/, int64_t index) {
      StoreElement(spec_.dtype, x_.data(), index,
                   groups[group].first + groups[group].second * Noise());
      StoreElement(spec_.dtype, dy_.data(), index, dy_mean + Noise());
    });
    for (int64_t left = in.Between(0, 3); left > 0; --left) {
      in.ConsumeData(x_.data() + in.Between(0, x_.size() / 2 - 1) * 2, 2);
    }
  }

  // Every target's backward call takes the reference's moments.
  std::unique_ptr<Results> Compute(const Results* reference, bool split) const {
    auto out = std::make_unique<Results>(*this);
    const bool in_place = split && in_place_;
    if (in_place) {
      std::copy_n(x_.data(), x_.size(), out->y.data());
      std::copy_n(dy_.data(), dy_.size(), out->dx.data());
    }
    const GroupNormTensors t{in_place ? out->y.buffer() : x_.buffer(), out->y.buffer(),
                             has_gamma_ ? gamma_.buffer() : Buffer{},
                             has_beta_ ? beta_.buffer() : Buffer{}, out->moments};
    const GroupNormGradients g{x_.buffer(),
                               t.gamma,
                               t.beta,
                               reference != nullptr ? reference->moments : out->moments,
                               in_place ? out->dx.buffer() : dy_.buffer(),
                               out->dx.buffer(),
                               out->dgamma.buffer(),
                               out->dbeta.buffer()};
    test::BackwardExecutor executor(split ? threads_ : 1);
    GroupNormSpec spec = spec_;
    spec.part.count = split ? parts_ : 1;
    for (const bool backward : {false, true}) {
      for (spec.part.index = spec.part.count - 1; spec.part.index >= 0; --spec.part.index) {
        FUZZ_CHECK(Accepted(backward ? GroupNormBackward(spec, g, &executor)
                                     : GroupNorm(spec, t, &executor)));
      }
    }
    return out;
  }

  // A NaN's sign and payload are not promised.
  static bool SameValues(DType dtype, const Block& a, const Block& b) {
    if (a == b) return true;
    for (size_t i = 0; i < a.size() / ElementBytes(dtype); ++i) {
      const double first = LoadElement(dtype, a.data(), i);
      const double second = LoadElement(dtype, b.data(), i);
      if (first != second && !(std::isnan(first) && std::isnan(second))) return false;
    }
    return true;
  }

  void Compare(const Results& got, const Results& want) const {
    const auto at = [&](const Block& block, int64_t index) {
      return LoadElement(spec_.dtype, block.data(), index);
    };
    // What float64 itself may lose, and the largest dx, in each group.
    std::vector<double> dx_noise(want.moments.size());
    std::vector<double> largest_dx(want.moments.size());
    // The sums of the sizes of each channel's terms.
    std::vector<double> term_sizes(spec_.channels);
    bool relu_is_in_doubt = false;
    ForEachElement([&](int64_t group, int64_t c, int64_t index) {
      const double gamma = has_gamma_ ? LoadElement(weight_dtype_, gamma_.data(), c) : 1;
      const double beta = has_beta_ ? LoadElement(weight_dtype_, beta_.data(), c) : 0;
      const Moments& moments = want.moments[group];
      const double deviation = std::sqrt(moments.variance + spec_.epsilon);
      const double normal = (at(x_, index) - moments.mean) / deviation;
      const double reach = 1 + std::abs(moments.mean) / deviation + std::abs(normal);
      const double noise = 1e-14 * (std::abs(gamma) * reach + std::abs(beta));
      const double y = at(want.y, index);
      const double z = normal * gamma + beta;
      // The reference shares the library's indexing, which only the formula can check.
      FUZZ_CHECK(Agree(spec_.dtype, y, Activate(spec_.activation, z),
                       Tolerance(spec_.dtype) * std::abs(y) + noise));
      FUZZ_CHECK(Agree(spec_.dtype, at(got.y, index), y,
                       Tolerance(spec_.dtype) * std::abs(y) + noise + 1e-8));

      // ReLU's derivative is as sure as the forward result, which may cancel or underflow to 0.
      const double size = std::abs(z);
      if ((beta != 0 && size < noise) || (size != 0 && size < 1e-37)) relu_is_in_doubt = true;
      dx_noise[group] += 1e-13 * std::abs(gamma * at(dy_, index)) * reach / deviation;
      largest_dx[group] = std::max(largest_dx[group], std::abs(at(want.dx, index)));
      term_sizes[c] += std::abs(at(dy_, index)) * (1 + std::abs(normal));
    });
    if (relu_is_in_doubt && spec_.activation == Activation::kRelu) return;
    ForEachElement([&](int64_t group, int64_t /*channel*/, int64_t index) {
      FUZZ_CHECK(Agree(spec_.dtype, at(got.dx, index), at(want.dx, index),
                       Tolerance(spec_.dtype) * largest_dx[group] + dx_noise[group]));
    });
    for (int64_t c = 0; c < spec_.channels; ++c) {
      if (!std::isfinite(term_sizes[c])) continue;
      for (const auto sums : {&Results::dgamma, &Results::dbeta}) {
        const double sum = LoadElement(weight_dtype_, (want.*sums).data(), c);
        FUZZ_CHECK(Agree(weight_dtype_, LoadElement(weight_dtype_, (got.*sums).data(), c), sum,
                         Tolerance(weight_dtype_) * std::abs(sum) + 0x1p-19 * term_sizes[c]));
      }
    }
  }

  const GroupNormSpec spec_;
  const DType weight_dtype_;
  const size_t offset_;
  const Block x_, dy_, gamma_, beta_;
  const bool has_gamma_, has_beta_;
  const int64_t parts_;
  const int threads_;
  const bool in_place_;
  std::minstd_rand random_;
};

}  // namespace
}  // namespace fusenorm::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace fuzz = fusenorm::fuzz;
  fuzz::Input in(data, size);
  const fusenorm::GroupNormSpec spec = fuzz::ReadSpec(in);
  if (fuzz::IsSmallAndGood(spec)) {
    fuzz::Trial(spec, in).Run();
  } else if (spec.part.count <= 1) {
    fuzz::CheckRefusal(spec);
  }
  return 0;
}
