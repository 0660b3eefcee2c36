#include "tests/support/target_test.h"

#include <cstdlib>

namespace fusenorm::test {
namespace {

bool IsSet(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr && std::string(value) == "1";
}

}  // namespace

void TargetTest::SetUp() {
  before_ = ActiveTarget();
  const Status status = SetTarget(GetParam().c_str());
  if (status.code() == StatusCode::kUnsupported) GTEST_SKIP() << status.message();
  ASSERT_TRUE(IsOk(status));
}

void TargetTest::TearDown() { EXPECT_TRUE(IsOk(SetTarget(before_.c_str()))); }

std::vector<std::string> TargetNames() {
  std::vector<std::string> names;
  for (const TargetInfo& target : Targets()) names.emplace_back(target.name);
  return names;
}

ScopedTarget::ScopedTarget(const char* name) : before_(ActiveTarget()) {
  EXPECT_TRUE(IsOk(SetTarget(name)));
}

ScopedTarget::~ScopedTarget() { EXPECT_TRUE(IsOk(SetTarget(before_.c_str()))); }

bool ShortRun() { return IsSet("FUSENORM_TEST_SHORT"); }
bool HugeRun() { return IsSet("FUSENORM_TEST_HUGE"); }

testing::AssertionResult IsOk(const Status& status) {
  if (status.ok()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << status.message();
}

testing::AssertionResult IsInvalid(const Status& status, std::initializer_list<std::string> words) {
  const std::string message = status.message();
  if (status.code() != StatusCode::kInvalidArgument) {
    return testing::AssertionFailure()
           << "code " << static_cast<int>(status.code()) << ", \"" << message << '"';
  }
  for (const std::string& word : words) {
    if (message.find(word) == std::string::npos) {
      return testing::AssertionFailure() << '"' << message << "\" lacks \"" << word << '"';
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace fusenorm::test
