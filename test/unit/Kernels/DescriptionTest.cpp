//===- DescriptionTest.cpp - Kernels' prices, text and constraints --------===//

#include "TestTile.h"

#include <gmock/gmock.h>

#include <set>

using namespace tile;
using enum ScalarType;
using testing::HasSubstr;

namespace {

/// One kernel of each kind or schedule, with its price worked out by hand.
const std::pair<StringRef, int64_t> kPrices[] = {
    {"gemm_f16<rows 184, inner 288, columns 48>", 48678},
    {"gemm_f16<rows 8, inner 80, columns 768, standard_weights 1>", 54054},
    {"gemm_f16<rows 48, inner 240, columns 64, packed_block 48>", 33102},
    {"gemm_f16<rows 128, inner 64, columns 64, packed_block 64>", 19958},
    {"gemm_f8<rows 82, inner 192, columns 160, fp8_scale -4>", 29574},
    {"gemm_f32<rows 64, inner 64, columns 64, accumulate 1>", 25182},
    {"reduce_f16<partials 15, elements 576>", 3090},
    {"gelu_f16<elements 2208>", 10956},
    {"gelu_f16<elements 2152>", 11382},
    {"gelu_f16<elements 14>", 1182},
    {"gelu_f16<elements 98>", 942},
    {"bias_gelu_f16<rows 3, width 2152>", 25206},
    {"gelu_f8<rows 1, width 1152>", 6522},
    {"bias_gelu_f8<rows 1, width 2152, left 1>", 13788},
    {"add_f16<rows 1, width 1152>", 1368},
    {"add_f16<rows 2, width 7>", 558},
    {"layernorm_f16<rows 3, width 1152, epsilon 1e-06>", 19941},
    {"layernorm_f16<rows 1, width 12, epsilon 0>", 1518},
    {"layernorm_f8<rows 2, width 96, epsilon 0.5, left 1>", 5922},
    {"add_layernorm_f16<rows 1, width 144, epsilon 1e-12>", 2454},
    {"moments_f16<rows 1, width 1152>", 2958},
    {"add_moments_f16<rows 1, width 1152>", 3642},
    {"apply_layernorm_f16<rows 3, width 1152, parts 1, epsilon 1e-05>", 12510},
    // 1.27 times 19,524, 3,354, 1,440 and 22,404.
    {"softmax_f16<rows 8, keys 729, padded_keys 768, scale 0.125>", 24796},
    {"softmax_f16<rows 7, keys 65, padded_keys 80, scale 1>", 4260},
    {"softmax_f16<rows 1, keys 64, padded_keys 64, scale 1>", 1829},
    {"softmax_f8<rows 8, keys 729, padded_keys 768, scale 0.125>", 28454},
    {"merge_attention<rows 8, values 72, first 1>", 2430},
    {"merge_attention<rows 8, values 72, last 1>", 3438},
    {"cast_f16_f8<elements 8320>", 4506},
    {"cast_f16_f8<elements 62976, apart 1>", 16458},
    {"cast_panels_f8<rows 65, columns 128>", 4793},
    {"cast_f32_f16<elements 24>", 426},
    {R"(cast<from "f16", to "f32", elements 800>)", 611},
    {"copy_u64<words 6>", 360},
    {"copy_u64<words 600>", 1446},
    {"copy_u32<words 2>", 150},
    {"copy_u16<words 3>", 499},
    {"copy_strided<rows 7, row_bytes 80, source_stride 0, "
     "destination_stride 96, word_bytes 8>",
     606},
    {"fill_zero<bytes 100096>", 13490},
    {"pack_weight_f16<rows 128, columns 16>", 4260},
    {"pack_left_f16<rows 92, columns 192>", 41227},
    {"pack_transposed_weight_f16<rows 16, columns 16>", 779},
    {"unpack_transposed_left_f16<rows 48, columns 8>", 2140},
    {R"(rearrange<element_bytes 2, loops "10:1:8 8:-10:1">)", 811},
    // 6 cycles * 17 points a worker * (8 * (3 + 3) + 20 + 3) instructions.
    {R"(generic<parallel "100", reduction "8", )"
     R"(operands "f32 [1 0]; f32 [8 1] at 2", body "%0 = constant.f32 0.1; )"
     R"(%1 = accumulator.f32 0; %2 = load.f32 1; %3 = addf.f32 %1 %2; )"
     R"(%4 = sqrt.f32 %3; carry %0 %3; store %4">)",
     7242}};

TEST(Kernel, EveryKindHasItsPriceAndRoundTrips) {
  std::set<KernelKind> kinds;
  std::set<Kernel> kernels;
  std::set<StringRef> guessed;
  for (auto [text, cycles] : kPrices) {
    Kernel kernel = parse(text);
    EXPECT_EQ(kernel.getCycles(), cycles) << text.str();
    EXPECT_EQ(kernel.str(), text.str());
    Kernel again =
        llvm::cantFail(Kernel::get(kernel.getName(), kernel.getArguments()));
    EXPECT_TRUE(again == kernel && hash_value(again) == hash_value(kernel));
    kinds.insert(kernel.getKind());
    kernels.insert(kernel);
    if (kernel.isUnmeasured())
      guessed.insert(kernel.getName());
  }
  EXPECT_EQ(kinds.size(), size_t(KernelKind::Generic) + 1);
  EXPECT_EQ(kernels.size(), std::size(kPrices));
  EXPECT_THAT(guessed, testing::ElementsAre(
                           "cast", "gemm_f32", "generic", "pack_left_f16",
                           "pack_transposed_weight_f16", "rearrange"));
}

TEST(Kernel, CopyPicksTheCheapest) {
  EXPECT_EQ(Kernel::copy(8).getName(), "copy_u32");
  EXPECT_EQ(Kernel::copy(4800).getName(), "copy_u64");
  EXPECT_EQ(Kernel::copy(4800, 4).getCycles(), 294 + 6 * 406);
}

TEST(Kernel, SaysWhyTextIsWrong) {
  const std::pair<StringRef, const char *> cases[] = {
      {"gelu_f16", "expected a kernel"},
      {"relu<elements 2>", "there is no kernel 'relu'"},
      {"gelu_f16<elements>", "expected a value after 'elements'"},
      {"gelu_f16<size 2>", "there is no argument 'size'"},
      {"gelu_f16<elements 2, elements 2>", "given twice"},
      {"gelu_f16<elements 2.5>", "'elements': expected an integer"},
      {"gelu_f16<elements 3>", "must be a multiple of 2, but is 3"},
      {"reduce_f16<partials 1, elements 8>", "must be from 2 to"},
      {"reduce_f16<elements 8>", "'partials' is missing"},
      {"gemm_f8<rows 1, inner 16, columns 16>", "multiple of 32"},
      {"gemm_f16<rows 24, inner 16, columns 16, packed_block 16>", "blocks"},
      {"layernorm_f16<rows 1, width 4, epsilon -1>", "not negative"},
      {"softmax_f16<rows 1, keys 17, padded_keys 16, scale 1>", "more keys"},
      {R"(cast<from "f16", to "i8", elements 1>)", "it casts from"},
      {R"(rearrange<element_bytes 2, loops "4:1">)", "expected count:"},
      {R"(rearrange<element_bytes 2, loops "99999:1:1 99999:1:1">)", "long"}};
  for (auto [text, message] : cases)
    EXPECT_THAT(llvm::toString(Kernel::parse(text).takeError()),
                HasSubstr(message));
  EXPECT_FALSE(Kernel().isValid());
  EXPECT_FALSE(Kernel::gemm(I32, 1, 16, 16).isValid());
}

TEST(Kernel, ChecksACallsAddresses) {
  auto check = [](const Kernel &kernel, ArrayRef<uint32_t> registers) {
    return llvm::toString(kernel.checkCall(registers));
  };
  Kernel gemm = Kernel::gemm(F16, 4, 16, 16);
  EXPECT_EQ(check(gemm, {0x88000, 0x60000, 0x88080}), "");
  EXPECT_THAT(check(gemm, {0x88000, 0x60000}), HasSubstr("needs 3 registers"));
  EXPECT_THAT(check(gemm, {0x88010, 0x60000, 0x90000}), HasSubstr("aligned"));
  EXPECT_THAT(check(gemm, {0x88000, 0x60000, 0x64000}),
              HasSubstr("'weights' at 0x64000 is not in interleaved"));
  EXPECT_THAT(check(gemm, {0x88000, 0x60000, 0x88060}), HasSubstr("overlaps"));
  // Only the elements read past the left operand's end meet the result.
  EXPECT_THAT(check(gemm, {0x8C000, 0x87F80, 0x90000}), HasSubstr("shares"));
  EXPECT_THAT(check(gemm, {0x88000, 0xE7F80, 0x90000}), HasSubstr("outside"));

  EXPECT_EQ(check(Kernel::gelu(16), {0x60000, 0x60000}), "");
  EXPECT_THAT(check(Kernel::gelu(16), {0x60000, 0x60008}),
              HasSubstr("overlaps"));
  EXPECT_THAT(check(Kernel::softmax(1, 16, 16, 1), {0x60000, 0x61000, 0x61000}),
              HasSubstr("'statistics' at 0x61000 overlaps 'scores'"));
}

} // namespace
