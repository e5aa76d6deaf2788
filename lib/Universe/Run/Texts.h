//===- Texts.h - Files that are built into the library ----------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_RUN_TEXTS_H
#define TILE_LIB_UNIVERSE_RUN_TEXTS_H

namespace tile::universe {

extern const char *const kExactLawText;
extern const char *const kClosedLoopLawText;
extern const char *const kDipoleLawText;
extern const char *const kDatasetText;

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_RUN_TEXTS_H
