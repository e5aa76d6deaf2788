//===- CaseJson.cpp - Reading and writing case files ----------------------===//

#include "tile/Simulator/Processor/Case.h"

#include "tile/Support/Json.h"
#include "tile/Target/ISA/Registers.h"
#include "tile/Target/Machine/Machine.h"
#include "llvm/ADT/StringExtras.h"

using namespace tile;
using namespace tile::processor;

/// Far from any overflow, and beyond any run.
constexpr int64_t kMostCycles = int64_t{1} << 60;

/// A JSON integer, or a string such as "0x4c100".
static std::optional<int64_t> getNumber(const Json &json) {
  if (int64_t value; llvm::to_integer(getText(json).value_or(""), value))
    return value;
  return json.is_number_integer() ? getInteger(json) : std::nullopt;
}

template <typename Result>
static llvm::Error readInteger(const Json &json, int64_t low, int64_t high,
                               Result &result) {
  std::optional<int64_t> value = getNumber(json);
  if (!value || *value < low || *value > high)
    return makeError("expected an integer from {0} to {1}", low, high);
  int64_t number = *value;
  result = number;
  return llvm::Error::success();
}

static llvm::Error readString(const Json &json, std::string &result) {
  if (!json.is_string())
    return makeError("expected a string");
  result = json.get<std::string>();
  return llvm::Error::success();
}

/// Calls `read` on each member of an object that has all the `required` keys.
static llvm::Error
readMembers(const Json &json, ArrayRef<const char *> required,
            function_ref<llvm::Error(StringRef, const Json &)> read) {
  if (!json.is_object())
    return makeError("expected an object");
  for (const char *key : required)
    if (!json.contains(key))
      return makeError("\"{0}\" is missing", key);
  for (const auto &[key, value] : json.items())
    if (llvm::Error error = read(key, value))
      return addContext(std::move(error), "\"" + key + "\"");
  return llvm::Error::success();
}

static llvm::Error readHex(const Json &json, std::vector<uint8_t> &result) {
  std::string digits, bytes;
  if (llvm::Error error = readString(json, digits))
    return error;
  llvm::erase_if(digits, llvm::isSpace);
  if (digits.size() % 2 || !llvm::tryGetFromHex(digits, bytes))
    return makeError("expected two hexadecimal digits for each byte");
  result.assign(bytes.begin(), bytes.end());
  return llvm::Error::success();
}

static llvm::Error readBlock(const Json &json, Block &block) {
  auto read = [&](StringRef key, const Json &value) -> llvm::Error {
    if (key == "address")
      return readInteger(value, 0, UINT32_MAX, block.address);
    return key == "hex" ? readHex(value, block.bytes) : llvm::Error::success();
  };
  if (llvm::Error error = readMembers(json, {"address", "hex"}, read))
    return error;
  if (block.address < kSramBegin ||
      block.address + block.bytes.size() > kSramEnd)
    return makeError("{0} bytes at {1:x} are outside SRAM", block.bytes.size(),
                     block.address);
  return llvm::Error::success();
}

static llvm::Error readBlocks(const Json &json, std::vector<Block> &blocks) {
  if (!json.is_array())
    return makeError("expected an array");
  for (const Json &item : json)
    if (llvm::Error error = readBlock(item, blocks.emplace_back()))
      return addContext(std::move(error),
                        "block " + llvm::Twine(blocks.size() - 1));
  return llvm::Error::success();
}

static std::string getRegisterName(int number) {
  return "m" + std::to_string(number);
}

static llvm::Error readRegisters(const Json &json,
                                 std::map<int, uint32_t> &registers) {
  return readMembers(json, {}, [&](StringRef key, const Json &value) {
    for (int number = 0; number < ipu::kNumWritableM; ++number)
      if (key == getRegisterName(number))
        return readInteger(value, INT32_MIN, UINT32_MAX, registers[number]);
    return makeError("only m0 to m{0} can be set", ipu::kNumWritableM - 1);
  });
}

static llvm::Error readMember(StringRef key, const Json &value, Case &call) {
  if (key == "memory" || key == "expect")
    return readBlocks(value, key == "memory" ? call.memory : call.expect);
  if (key == "entry")
    return readInteger(value, 0, UINT32_MAX, call.entry);
  if (key == "registers")
    return readRegisters(value, call.registers);
  if (key == "start" || key == "limit")
    return readInteger(value, 0, kMostCycles,
                       key == "start" ? call.start : call.limit);
  if (key == "cycles")
    return readInteger(value, 0, kMostCycles, call.cycles);
  if (key == "fault")
    return readString(value, call.fault);
  if (key == "note")
    return readString(value, call.note);
  if (key == "source")
    return readString(value, call.source);
  return makeError("a case has no such key");
}

llvm::Expected<Case> processor::parseCase(StringRef text) {
  llvm::Expected<Json> json = parseJson(text);
  if (!json)
    return json.takeError();
  Case call;
  if (llvm::Error error = readMembers(*json, {"memory", "entry"},
                                      [&](StringRef key, const Json &value) {
                                        return readMember(key, value, call);
                                      }))
    return error;
  return call;
}

static std::string printAddress(uint32_t value) {
  return llvm::formatv("{0:x}", value);
}

static Json printBlocks(ArrayRef<Block> blocks) {
  Json json = Json::array();
  for (const Block &block : blocks)
    json.push_back({{"address", printAddress(block.address)},
                    {"hex", llvm::toHex(block.bytes, /*LowerCase=*/true)}});
  return json;
}

void processor::printCase(const Case &call, llvm::raw_ostream &os) {
  Json json = {{"entry", printAddress(call.entry)},
               {"memory", printBlocks(call.memory)}};
  for (auto [number, value] : call.registers)
    json["registers"][getRegisterName(number)] = printAddress(value);
  if (call.start != 0)
    json["start"] = call.start;
  if (call.limit != Case::kDefaultLimit)
    json["limit"] = call.limit;
  if (!call.expect.empty())
    json["expect"] = printBlocks(call.expect);
  if (call.cycles)
    json["cycles"] = *call.cycles;
  for (auto [key, text] :
       {std::pair("fault", &call.fault), std::pair("note", &call.note),
        std::pair("source", &call.source)})
    if (!text->empty())
      json[key] = *text;
  os << dumpJson(json, /*indent=*/1) << "\n";
}
