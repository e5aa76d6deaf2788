//===- Translations.h - Translations of packages ----------------*- C++ -*-===//

#ifndef TILE_REGISTRATION_TRANSLATIONS_H
#define TILE_REGISTRATION_TRANSLATIONS_H

namespace tile {

/// Registers c600-to-package, package-to-c600 and package-to-rows-json.
void registerPackageTranslations();

} // namespace tile

#endif // TILE_REGISTRATION_TRANSLATIONS_H
