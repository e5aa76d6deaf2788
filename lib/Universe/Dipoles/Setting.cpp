//===- Setting.cpp - What a dipole run starts from ------------------------===//

#include "Setting.h"

#include "ExactField.h"
#include "tile/Universe/Random.h"

using namespace tile;
using namespace tile::universe;
using namespace tile::universe::dipoles;

llvm::Expected<std::unique_ptr<Stage>> Stage::create(const Matrix &matrix) {
  std::unique_ptr<Stage> stage(new Stage(matrix.level));
  if (matrix.isGluedByFaceAxis())
    glueByFaceAxis(stage->geometry);
  for (const Member &member : matrix.members) {
    auto [entry, isNew] = stage->bySeparation.try_emplace(member.separation);
    if (isNew)
      if (llvm::Error error = Dipole::place(stage->geometry, member.separation)
                                  .moveInto(entry->second.dipole))
        return error;
  }
  FieldSolver solver(stage->geometry);
  for (Solved &solved : llvm::make_second_range(stage->bySeparation))
    solved.unitLoads = solver.solve(solved.dipole.string);
  return stage;
}

Setting::Setting(const Matrix &matrix, const Stage &stage, const Member &member)
    : matrix(matrix), member(member), geometry(stage.geometry),
      dipole(stage.bySeparation.at(member.separation).dipole),
      rings(dipole.findRings(geometry, member.radii)),
      offsets(dipole.getOffsets(geometry.sizes, member.charge)),
      density(static_cast<double>(member.config.canonical->occupied) /
              geometry.sizes.ports),
      exactLoads(stage.bySeparation.at(member.separation).unitLoads),
      initialLoads(prepareLoads(member.config)) {
  for (double &load : exactLoads)
    load *= member.charge;
  if (matrix.startsRelaxed())
    std::ranges::transform(initialLoads, roundToHeights(exactLoads),
                           initialLoads.begin(), std::plus());
}
