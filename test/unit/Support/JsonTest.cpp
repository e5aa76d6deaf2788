//===- JsonTest.cpp - Reading and writing JSON ----------------------------===//

#include "tile/Support/Json.h"

#include "tile/Support/Utf8.h"

#include <gmock/gmock.h>

using namespace tile;
using namespace std::string_literals;
using testing::HasSubstr;

static std::string getParseError(StringRef text) {
  return llvm::toString(parseJson(text).takeError());
}

/// Returns the error of reading the member "a" as a `T`.
template <typename T>
static std::string getDecodeError(StringRef text) {
  return llvm::toString(decodeJsonText(
      text, [](const Json &root) { getRequired(root, "a").get<T>(); }));
}

TEST(Json, ReadsTextAsEditorsSaveIt) {
  Json value = llvm::cantFail(
      parseJson("\xEF\xBB\xBF{\"a\": 1,\r\n\"a\": [2, {}]}\r\n"));
  EXPECT_EQ(dumpJson(value), R"({"a":[2,{}]})");
}

TEST(Json, RefusesWhatIsNoJson) {
  EXPECT_THAT(getParseError("[1,\n NaN]"), HasSubstr("at line 2, column 2"));
  EXPECT_THAT(getParseError("\xFF\xFE{\0}\0"s), HasSubstr("UTF-8"));
  EXPECT_THAT(getParseError("{}\0{"s), HasSubstr("byte 2 is zero"));
  std::string message = getParseError('"' + std::string(1 << 16, 'x'));
  EXPECT_LT(message.size(), 500U);
  EXPECT_TRUE(isUtf8(getParseError("\"\xFF\"")));
}

TEST(Json, LimitsNesting) {
  auto nest = [](int depth) {
    return std::string(depth, '[') + std::string(depth, ']');
  };
  EXPECT_EQ(getParseError(nest(64)), "");
  EXPECT_EQ(getParseError(nest(65)), "JSON nests more than 64 deep");
  EXPECT_EQ(getParseError(nest(1 << 20)), "JSON nests more than 64 deep");
}

TEST(Json, ConvertsNoNumberToAnother) {
  for (std::string value :
       {"1.5", "-1", "256", "true", "null", "\"1\"", "1e300",
        "18446744073709551615", "18446744073709551617"})
    EXPECT_EQ(getDecodeError<uint8_t>("{\"a\": " + value + "}"),
              "expected an integer from 0 to 255 at $.a");
  EXPECT_EQ(getDecodeError<uint8_t>(R"({"a": 255.0})"), "");
  EXPECT_NE(getDecodeError<uint64_t>(R"({"a": -1})"), "");
  EXPECT_NE(getDecodeError<int64_t>(R"({"a": 9223372036854775808})"), "");
  EXPECT_EQ(getDecodeError<int64_t>(R"({"a": -9223372036854775808})"), "");
  EXPECT_NE(llvm::cantFail(parseJson("18446744073709551615")), Json(-1));
}

TEST(Json, NamesThePlaceOfAnError) {
  using Table = std::vector<std::vector<std::optional<bool>>>;
  EXPECT_EQ(getDecodeError<Table>(R"({"a": [[], [null, true, 0]]})"),
            "expected true or false at $.a[1][2]");
  EXPECT_EQ(getDecodeError<Table>(R"({"a": [{}]})"),
            "expected a list at $.a[0]");
  EXPECT_EQ(getDecodeError<Table>("{}"), "missing value at $.a");
  EXPECT_EQ(getDecodeError<Table>("[]"), "expected an object at $");
  EXPECT_EQ(getDecodeError<std::string>(R"({"a": 1})"),
            "expected a string at $.a");
}

TEST(Json, WritesAnyTextAndNumber) {
  EXPECT_EQ(dumpJson({{"\xFF", {"é\xC3", INFINITY}}}),
            "{\"\uFFFD\":[\"é\uFFFD\",null]}");
  EXPECT_EQ(repairUtf8("a\xFF"
                       "é\xC3"),
            "a\uFFFDé\uFFFD");
  EXPECT_EQ(repairUtf8("\xE2"
                       "ab\xF0z"),
            "\uFFFDab\uFFFDz");
}
