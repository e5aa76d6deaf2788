//===- Form.cpp - A tensor's layout together with its type ----------------===//

#include "tile/Planner/Form.h"

using namespace tile;
using namespace tile::planner;

bool Form::satisfies(const Form &wanted) const {
  const Layout &other = wanted.layout;
  return type == wanted.type && (layout.zeroPadding || !other.zeroPadding) &&
         std::tie(layout.order, layout.first, layout.spread, layout.dims,
                  layout.replicas) == std::tie(other.order, other.first,
                                               other.spread, other.dims,
                                               other.replicas);
}

const Form *FormPool::get(Layout layout, ScalarType type) {
  // Flags that mean nothing must not tell equal forms apart.
  layout.zeroPadding &= layout.hasPadding();
  layout.spread &= layout.replicas.size() > 1;
  Form form{std::move(layout), type};
  size_t hash = llvm::hash_combine(form.layout, type);

  std::lock_guard lock(mutex);
  for (auto &[key, known] : llvm::make_range(forms.equal_range(hash)))
    if (*known == form)
      return known.get();
  return forms.emplace(hash, std::make_unique<Form>(std::move(form)))
      ->second.get();
}
