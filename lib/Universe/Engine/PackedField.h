//===- PackedField.h - A field where the compiler put it --------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_ENGINE_PACKEDFIELD_H
#define TILE_LIB_UNIVERSE_ENGINE_PACKEDFIELD_H

#include "tile/Conversion/OPHToLoops/LoopInterface.h"
#include "tile/Support/LLVM.h"

namespace tile::universe {

/// Reads and writes a field in this process's memory, in the dataset's
/// numbering. Elements that the field does not store read as 0.
class PackedField {
public:
  PackedField(const oph::FieldLayout &layout, char *state, int64_t carriers)
      : layout(layout), state(state),
        carrierElements(carriers * layout.perCarrier) {}

  void read(int64_t first, MutableArrayRef<char> bytes) const;

  /// Writes the elements of whole carriers, and any of the screen.
  void write(int64_t first, ArrayRef<char> bytes);

private:
  char *getCarrier(int64_t carrier) const;
  char *getScreenElement(int64_t element) const;
  void readCarriers(int64_t first, int64_t count, char *bytes) const;
  void writeCarrier(int64_t carrier, const char *bytes);

  const oph::FieldLayout &layout;
  char *state;
  int64_t carrierElements;
};

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_ENGINE_PACKEDFIELD_H
