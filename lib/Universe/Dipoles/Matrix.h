//===- Matrix.h - The options of a matrix of dipole runs --------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_DIPOLES_MATRIX_H
#define TILE_LIB_UNIVERSE_DIPOLES_MATRIX_H

#include "tile/Universe/Config.h"

namespace tile::universe::dipoles {

/// One run of a matrix.
struct Member {
  bool isControl() const { return charge == 0; }

  /// Sweeps after this one are late.
  int64_t getHalf() const { return config.sweeps / 2; }

  /// The name of its directory.
  std::string name;
  std::string background;
  int64_t charge = 0, separation = 0;
  std::vector<int64_t> radii;
  /// Its level, sweeps, schedule and background, as a universe has them.
  Config config;
};

/// A checked set of options: the `config` of matrix.json.
struct Matrix {
  /// Takes the options given and defaults for the rest. Errors name the flag.
  static llvm::Expected<Matrix> parse(const Json &options);

  Json toJson() const;

  bool startsRelaxed() const { return start == "relaxed"; }
  bool isGluedByFaceAxis() const { return gluing == "face_axis"; }

  int64_t level = 0;
  std::vector<std::string> backgrounds = {"frozen", "1/3"};
  std::vector<int64_t> charges = {1, 2, 3};
  std::vector<int64_t> separations = {1, 2, 4, 8, 16};
  int64_t sweeps = 20000;
  int64_t frozenSweeps = 4000;
  std::vector<int64_t> radii = {1, 2, 4, 8};
  std::string start = "relaxed";
  std::string gluing = "port_pair";
  int64_t scheduleBase = 0;

  /// The runs, in the order that gives them their seeds.
  std::vector<Member> members;
};

} // namespace tile::universe::dipoles

#endif // TILE_LIB_UNIVERSE_DIPOLES_MATRIX_H
