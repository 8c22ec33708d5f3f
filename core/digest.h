#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/files.h"

struct evp_md_ctx_st;

namespace k8slab {

enum class Algorithm { sha256, sha512 };

/// Hashes data that arrives in pieces.
class Hasher {
 public:
  explicit Hasher(Algorithm algorithm = Algorithm::sha256);
  void update(std::string_view data);
  std::string hex();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

std::string sha256(std::string_view data);
std::string hash_file(const Path& path, Algorithm algorithm = Algorithm::sha256);
/// 64 hexadecimal digits in lower case, and nothing else.
bool is_sha256(const std::string& text);

/// A number that depends on the text alone, on every machine and in every release.
std::uint64_t stable_hash(std::string_view text);

std::string base64(std::string_view data);
/// Ignores white space.
std::optional<std::string> from_base64(std::string_view text);
std::string random_bytes(std::size_t count);
/// Hexadecimal digits; at most 64.
std::string random_digits(std::size_t count);
std::string random_uuid();

}  // namespace k8slab
