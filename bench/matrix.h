// The rows of the benchmark matrix. A kernel family joins it with one file that calls AddFamily.

#ifndef FUSENORM_BENCH_MATRIX_H_
#define FUSENORM_BENCH_MATRIX_H_

#include <fusenorm/fusenorm.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace fusenorm::bench {

// Memory that outlives a row, so that the next one pays for no page faults.
class Arena {
 public:
  // Aligned to a cache line, and filled with whatever the last row left.
  Buffer Take(size_t bytes);
  void Reset() { taken_ = 0; }

 private:
  std::vector<std::vector<uint8_t>> blocks_;
  size_t taken_ = 0;
};

// A row, ready to be timed.
struct Work {
  std::function<Status(Executor*)> run;
  // The memory floor is the time to write `output`, as a copy of `copied` if that is set.
  Buffer output;
  const void* copied = nullptr;
  // If calls differ in cost, how many make a full cycle. Only whole cycles are timed.
  int64_t period = 1;
};

// Where the data is when a call begins. The family picks sizes that make it so.
enum class Place { kCache, kMemory };

struct Row {
  std::string kernel;
  DType dtype;
  Layout layout;
  std::string size;
  Place place;
  std::function<Result<Work>(Arena&)> prepare;

  // Such as normalize/f16/nchw/224x224/cache.
  std::string Name() const;
  // Consecutive rows with one section share a heading.
  std::string Section() const;
};

// Call this to initialize a global. Families are listed by rising `order`.
bool AddFamily(int order, std::vector<Row> (*rows)());
std::vector<Row> AllRows();

inline constexpr DType kFloatTypes[] = {DType::kF32, DType::kF16, DType::kBF16};
inline constexpr Layout kLayouts[] = {Layout::kNCHW, Layout::kNHWC, Layout::kNC4HW4};

const char* Name(DType dtype);
const char* Name(Layout layout);

// The same random bytes on every run.
void FillRandom(Buffer buffer);

}  // namespace fusenorm::bench

#endif  // FUSENORM_BENCH_MATRIX_H_
