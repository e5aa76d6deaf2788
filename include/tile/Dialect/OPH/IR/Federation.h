//===- Federation.h - The carrier and the sizes of a level ------*- C++ -*-===//

#ifndef TILE_DIALECT_OPH_IR_FEDERATION_H
#define TILE_DIALECT_OPH_IR_FEDERATION_H

#include <array>
#include <cstdint>

namespace tile::oph {

constexpr int kPortsPerCarrier = 12;
constexpr int kSeamsPerCarrier = 30;
constexpr int kFacesPerCarrier = 20;
constexpr int kNumClasses = 6;

/// Seam numbers outgrow 32 bits past this level.
constexpr int kMaxLevel = 10;

using CostTable = std::array<int64_t, kNumClasses>;
constexpr CostTable kBindingCost = {0, 5, 8, 10, 8, 5};

using Triangle = std::array<int32_t, 3>;

/// The icosahedron: a carrier's faces by port, and the cells of level 0.
constexpr std::array<Triangle, kFacesPerCarrier> kTemplateFaces = {
    {{0, 11, 5}, {0, 5, 1},  {0, 1, 7},   {0, 7, 10}, {0, 10, 11},
     {1, 5, 9},  {5, 11, 4}, {11, 10, 2}, {10, 7, 6}, {7, 1, 8},
     {3, 9, 4},  {3, 4, 2},  {3, 2, 6},   {3, 6, 8},  {3, 8, 9},
     {4, 9, 5},  {2, 4, 11}, {6, 2, 10},  {8, 6, 7},  {9, 8, 1}}};

/// A seam's two ports, and the faces that run along it from a to b and from b
/// to a.
struct SeamSites {
  int32_t a, b, plus, minus;
};

/// Returns the template face that runs from one port to the other, or -1.
constexpr int32_t findTemplateFace(int from, int to) {
  for (int face = 0; face < kFacesPerCarrier; ++face)
    for (int corner = 0; corner < 3; ++corner)
      if (kTemplateFaces[face][corner] == from &&
          kTemplateFaces[face][(corner + 1) % 3] == to)
        return face;
  return -1;
}

constexpr std::array<SeamSites, kSeamsPerCarrier> kTemplateSeams = [] {
  std::array<SeamSites, kSeamsPerCarrier> seams{};
  int count = 0;
  for (int a = 0; a < kPortsPerCarrier; ++a)
    for (int b = a + 1; b < kPortsPerCarrier; ++b)
      if (findTemplateFace(a, b) >= 0)
        seams[count++] = {a, b, findTemplateFace(a, b), findTemplateFace(b, a)};
  return seams;
}();

/// How many of everything a level has. Internal seams and faces are numbered
/// carrier by carrier; glue seams and plaquettes follow them.
struct Sizes {
  constexpr explicit Sizes(int level) : level(level) {}

  int level;
  int64_t carriers = int64_t{kFacesPerCarrier} << 2 * level;
  int64_t ports = kPortsPerCarrier * carriers;
  int64_t internalSeams = kSeamsPerCarrier * carriers;
  int64_t glueSeams = 3 * carriers / 2;
  int64_t seams = internalSeams + glueSeams;
  int64_t internalFaces = kFacesPerCarrier * carriers;
  int64_t plaquettes = carriers / 2 + 2;
  int64_t faces = internalFaces + plaquettes;
};

} // namespace tile::oph

#endif // TILE_DIALECT_OPH_IR_FEDERATION_H
