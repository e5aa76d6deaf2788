//===- Hasher.h - The SHA-256 of a stream -----------------------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_DATASET_HASHER_H
#define TILE_LIB_UNIVERSE_DATASET_HASHER_H

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"

#include <openssl/evp.h>

namespace tile::universe {

/// Digests what is written to it, and passes that on. OpenSSL's SHA-256 is five
/// times as fast as LLVM's.
class Hasher : public llvm::raw_ostream {
public:
  explicit Hasher(llvm::raw_ostream *next = nullptr)
      : raw_ostream(/*unbuffered=*/true), next(next) {
    EVP_DigestInit(context.get(), EVP_sha256());
  }

  /// Returns the digest in hexadecimal.
  std::string finish() {
    std::array<uint8_t, 32> digest;
    EVP_DigestFinal(context.get(), digest.data(), nullptr);
    return llvm::toHex(digest, /*LowerCase=*/true);
  }

private:
  void write_impl(const char *bytes, size_t size) override {
    EVP_DigestUpdate(context.get(), bytes, size);
    position += size;
    if (next)
      next->write(bytes, size);
  }
  uint64_t current_pos() const override { return position; }

  std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX *)> context{EVP_MD_CTX_new(),
                                                              EVP_MD_CTX_free};
  llvm::raw_ostream *next;
  uint64_t position = 0;
};

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_DATASET_HASHER_H
