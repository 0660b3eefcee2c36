#include <fusenorm/status.h>
#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <type_traits>

#include "dispatch/runtime/errors.h"

namespace fusenorm {
namespace {

static_assert(std::is_trivially_destructible_v<Status>, "a Status must own no memory");
static_assert(std::is_nothrow_copy_constructible_v<Status>);

TEST(Status, IsOkAndSilentByDefault) {
  const Status status;
  EXPECT_TRUE(status.ok());
  EXPECT_EQ(status.code(), StatusCode::kOk);
  EXPECT_STREQ(status.message(), "");
}

TEST(Status, KeepsItsOwnCopyOfTheText) {
  std::string text = "width is -1";
  const Status status(StatusCode::kInvalidArgument, text.c_str());
  text.assign(text.size(), 'x');
  EXPECT_FALSE(status.ok());
  EXPECT_STREQ(status.message(), "width is -1");
}

TEST(Status, CutsLongTextAndTakesNull) {
  for (const size_t length : {254, 255, 256, 5000}) {
    const Status status(StatusCode::kUnsupported, std::string(length, 'a').c_str());
    EXPECT_EQ(status.message(), std::string(length < 255 ? length : 255, 'a'));
  }
  EXPECT_STREQ(Status(StatusCode::kOutOfMemory, nullptr).message(), "");
}

TEST(Status, AssignmentReplacesCodeAndText) {
  Status status(StatusCode::kInvalidArgument, "a long first message");
  status = Status(StatusCode::kOutOfMemory, "short");
  const Status& itself = status;
  status = itself;
  EXPECT_EQ(status.code(), StatusCode::kOutOfMemory);
  EXPECT_STREQ(status.message(), "short");
  status = Status();
  EXPECT_TRUE(status.ok());
  EXPECT_STREQ(status.message(), "");
}

TEST(Status, FormattedErrorsCarryTheirCodeAndPlace) {
  EXPECT_EQ(internal::Invalid("x").code(), StatusCode::kInvalidArgument);
  EXPECT_EQ(internal::OutOfMemory("x").code(), StatusCode::kOutOfMemory);
  const Status placed = internal::At(internal::Unsupported("size is %d", 7), "images[%d]", 2);
  EXPECT_EQ(placed.code(), StatusCode::kUnsupported);
  EXPECT_STREQ(placed.message(), "images[2]: size is 7");
}

TEST(Status, AnOverlongFormattedErrorIsCut) {
  const std::string text(1000, 'a');
  const Status placed = internal::At(internal::Invalid("%s", text.c_str()), "%s", text.c_str());
  EXPECT_EQ(placed.message(), text.substr(0, 255));
}

TEST(Result, HoldsAValue) {
  Result<std::string> result(std::string("pixels"));
  ASSERT_TRUE(result.ok());
  EXPECT_TRUE(result.status().ok());
  EXPECT_EQ(result->size(), 6U);
  *result += "!";
  EXPECT_EQ(*result, "pixels!");
}

TEST(Result, HoldsAnError) {
  const Result<int> result(Status(StatusCode::kUnsupported, "no"));
  EXPECT_FALSE(result.ok());
  EXPECT_EQ(result.status().code(), StatusCode::kUnsupported);
  EXPECT_STREQ(result.status().message(), "no");
}

TEST(Result, ATemporaryGivesUpItsValue) {
  const auto& value = *Result<std::unique_ptr<int>>(std::make_unique<int>(5));
  EXPECT_EQ(*value, 5);
}

}  // namespace
}  // namespace fusenorm
