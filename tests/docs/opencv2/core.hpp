// The little of OpenCV that the manual uses, so that its code is tested without OpenCV.

#ifndef FUSENORM_TESTS_DOCS_OPENCV2_CORE_HPP_
#define FUSENORM_TESTS_DOCS_OPENCV2_CORE_HPP_

#include <cstddef>
#include <vector>

constexpr int CV_8UC3 = 16;

namespace cv {

struct Mat {
  static Mat zeros(int rows, int cols, int /*type*/) {
    const size_t step = static_cast<size_t>(cols) * 3;
    return {rows, cols, step, std::vector<unsigned char>(step * static_cast<size_t>(rows))};
  }

  int rows;
  int cols;
  size_t step;
  std::vector<unsigned char> pixels;
  unsigned char* data = pixels.data();
};

}  // namespace cv

#endif  // FUSENORM_TESTS_DOCS_OPENCV2_CORE_HPP_
