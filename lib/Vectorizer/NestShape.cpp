//===- NestShape.cpp - What a kernel knows of its loops -------------------===//

#include "tile/Vectorizer/NestShape.h"

#include "llvm/ADT/STLExtras.h"

using namespace tile;
using namespace tile::vectorizer;

int NestShape::getNumRolled() const { return llvm::count(trips, kDynamic); }

SmallVector<Word, 16> vectorizer::getWords(const NestShape &shape) {
  using enum Word::Kind;
  SmallVector<Word, 16> words;
  for (int loop = 0; loop < shape.getNumRolled(); ++loop)
    words.push_back({Trips, 0, loop});
  if (shape.isLong)
    words.push_back({Chunks, 0, shape.getNumRolled() - 1});
  for (int index = 0, end = shape.streams.size(); index < end; ++index) {
    const StreamShape &stream = shape.streams[index];
    if (stream.start == kDynamic)
      words.push_back({Start, index});
    for (int loop = 0; loop < stream.getDepth(); ++loop)
      if (stream.steps[loop] == kDynamic)
        words.push_back({Step, index, loop});
    if (stream.gathered)
      words.push_back({LaneStride, index});
  }
  if (shape.maskedLoop)
    words.push_back({Valid});
  for (int index = 0; index < shape.numScalars; ++index)
    words.push_back({Scalar, index});
  return words;
}
