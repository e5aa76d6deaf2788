//===- Arguments.cpp - Kernels as named arguments and as text -------------===//

#include "Description.h"

#include "tile/Support/Error.h"

#include "llvm/ADT/StringExtras.h"

#include <bit>
#include <charconv>

using namespace tile;
using namespace tile::kernels;
using Kind = ArgumentSpec::Kind;

SmallVector<KernelArgument, 4> Kernel::getArguments() const {
  SmallVector<KernelArgument, 4> arguments;
  for (auto [spec, number] :
       llvm::zip(getDescription(kind).arguments, values)) {
    KernelArgument::Value value = number;
    if (spec.kind == Kind::Real)
      value = std::bit_cast<double>(number);
    else if (spec.kind == Kind::Type)
      value = stringifyScalarType(ScalarType(number)).str();
    else if (spec.kind == Kind::Text)
      value = spec.print(*nest);
    bool blank = value == KernelArgument::Value(int64_t{0}) ||
                 value == KernelArgument::Value("");
    if (!spec.optional || !blank)
      arguments.push_back({spec.name.str(), std::move(value)});
  }
  return arguments;
}

/// Stores an argument in `number` or `nest`.
static llvm::Error read(const ArgumentSpec &spec,
                        const KernelArgument::Value &value, int64_t &number,
                        KernelNest &nest) {
  const auto *integer = std::get_if<int64_t>(&value);
  const auto *text = std::get_if<std::string>(&value);
  switch (spec.kind) {
  case Kind::Integer:
    if (!integer)
      return makeError("expected an integer");
    number = *integer;
    return llvm::Error::success();
  case Kind::Real:
    if (text)
      return makeError("expected a number");
    number = std::bit_cast<int64_t>(integer ? double(*integer)
                                            : std::get<double>(value));
    return llvm::Error::success();
  case Kind::Type:
    if (auto type = text ? symbolizeScalarType(*text) : std::nullopt) {
      number = int64_t(*type);
      return llvm::Error::success();
    }
    return makeError("expected the name of a type");
  case Kind::Text:
    return text ? spec.parse(*text, nest) : makeError("expected text");
  }
  llvm_unreachable("unknown kind of argument");
}

llvm::Expected<Kernel> Kernel::get(StringRef name,
                                   ArrayRef<KernelArgument> arguments) {
  const Description *description = findDescription(name);
  if (!description)
    return makeError("there is no kernel '{0}'", name);
  ArrayRef<ArgumentSpec> specs = description->arguments;

  KernelStorage::Values numbers = {};
  std::array<bool, numbers.size()> given = {};
  KernelNest nest;
  for (const KernelArgument &argument : arguments) {
    const ArgumentSpec *spec = llvm::find_if(
        specs, [&](const ArgumentSpec &s) { return s.name == argument.name; });
    if (spec == specs.end())
      return makeError("{0}: there is no argument '{1}'", name, argument.name);
    size_t position = spec - specs.begin();
    if (std::exchange(given[position], true))
      return makeError("{0}: '{1}' is given twice", name, argument.name);
    if (llvm::Error error =
            read(*spec, argument.value, numbers[position], nest))
      return addContext(std::move(error), name + ": '" + argument.name + "'");
  }
  for (auto [spec, present] : llvm::zip(specs, given))
    if (!present && !spec.optional)
      return makeError("{0}: '{1}' is missing", name, spec.name);

  Kernel kernel =
      KernelStorage::create(description->kind, numbers,
                            specs.back().kind == Kind::Text
                                ? std::make_shared<KernelNest>(std::move(nest))
                                : nullptr);
  if (llvm::Error error = kernel.verify())
    return error;
  return kernel;
}

static std::string toText(const KernelArgument::Value &value) {
  if (const auto *text = std::get_if<std::string>(&value))
    return '"' + *text + '"';
  if (const auto *integer = std::get_if<int64_t>(&value))
    return std::to_string(*integer);
  char digits[32];
  return {digits,
          std::to_chars(digits, std::end(digits), std::get<double>(value)).ptr};
}

std::string Kernel::str() const {
  SmallVector<std::string> parts;
  for (const KernelArgument &argument : getArguments())
    parts.push_back(argument.name + " " + toText(argument.value));
  return (getName() + "<" + llvm::join(parts, ", ") + ">").str();
}

/// Takes one value off the front of `text`.
static std::optional<KernelArgument::Value> consumeValue(StringRef &text) {
  if (text.consume_front("\"")) {
    if (!text.contains('"'))
      return std::nullopt;
    StringRef quoted;
    std::tie(quoted, text) = text.split('"');
    return quoted.str();
  }
  StringRef number = text.take_until([](char c) { return c == ','; });
  text = text.drop_front(number.size());
  if (int64_t integer; !number.rtrim().getAsInteger(10, integer))
    return integer;
  if (double real; llvm::to_float(number.rtrim(), real) && !number.empty())
    return real;
  return std::nullopt;
}

llvm::Expected<Kernel> Kernel::parse(StringRef text) {
  auto [name, rest] = text.trim().split('<');
  if (!rest.consume_back(">"))
    return makeError("expected a kernel, as in 'gelu_f16<elements 64>'");
  SmallVector<KernelArgument, 4> arguments;
  do {
    auto [key, tail] = llvm::getToken(rest);
    rest = tail.ltrim();
    std::optional<KernelArgument::Value> value = consumeValue(rest);
    if (!value)
      return makeError("{0}: expected a value after '{1}'", name, key);
    arguments.push_back({key.str(), std::move(*value)});
    rest = rest.ltrim();
  } while (rest.consume_front(","));
  if (!rest.empty())
    return makeError("{0}: expected ',' before '{1}'", name, rest);
  return get(name.rtrim(), arguments);
}
