// Reading the parameters of one of the package's steps.

#ifndef FUSENORM_PYTHON_SRC_IMAGE_STEPS_ATTRIBUTES_H_
#define FUSENORM_PYTHON_SRC_IMAGE_STEPS_ATTRIBUTES_H_

#include <optional>
#include <string>
#include <utility>

#include "arguments.h"

namespace fusenorm::python {

// Converts a step's attributes, which errors call "Resize.size" and so on.
class Attributes {
 public:
  Attributes(nb::handle kind, nb::handle step) : kind_(nb::str(kind).c_str()), step_(step) {}

  const std::string& kind() const { return kind_; }

  bool Has(const char* attribute) const { return !nb::getattr(step_, attribute).is_none(); }

  template <typename T>
  T Get(const char* attribute, T (*convert)(nb::handle, const char*)) const {
    return convert(nb::getattr(step_, attribute), (kind_ + "." + attribute).c_str());
  }

 private:
  std::string kind_;
  nb::handle step_;
};

// A class's name, and what makes a step of its instances.
using StepReader = std::pair<const char*, Step (*)(const Attributes&)>;

// For a step whose only parameter is its probability.
template <typename Kind>
Step ReadByChance(const Attributes& from) {
  return Kind(from.Get("p", ToDouble));
}

// Nothing for "random".
std::optional<Filter> ToFilterOrRandom(nb::handle value, const char* name);

// The few sizes that torchvision takes width first. One integer stands for both sides.
Size ToWidthAndHeight(nb::handle value, const char* name);

}  // namespace fusenorm::python

#endif  // FUSENORM_PYTHON_SRC_IMAGE_STEPS_ATTRIBUTES_H_
