//===- Form.h - A tensor's layout together with its type --------*- C++ -*-===//

#ifndef TILE_PLANNER_FORM_H
#define TILE_PLANNER_FORM_H

#include "tile/Target/Layout/Layout.h"

#include <memory>
#include <mutex>
#include <unordered_map>

namespace tile::planner {

/// Everything about how a tensor is stored.
struct Form {
  Layout layout;
  ScalarType type;

  /// The bytes of the largest piece.
  int64_t getBytes() const {
    return layout.getLargestPiece() * getByteSize(type);
  }
  /// Whether a tensor in this form is also in the form `wanted`.
  bool satisfies(const Form &wanted) const;

  bool operator==(const Form &) const = default;
};

/// Owns one copy of each form, so that pointers can stand for them. It is safe
/// to use from several threads.
class FormPool {
public:
  const Form *get(Layout layout, ScalarType type);

private:
  std::mutex mutex;
  std::unordered_multimap<size_t, std::unique_ptr<Form>> forms;
};

} // namespace tile::planner

#endif // TILE_PLANNER_FORM_H
