#include "core/digest.h"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>
#include <openssl/rand.h>

#include <algorithm>
#include <array>
#include <vector>

#include "core/error.h"

namespace k8slab {

Hasher::Hasher(Algorithm algorithm) : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  EVP_DigestInit(context_.get(), algorithm == Algorithm::sha256 ? EVP_sha256() : EVP_sha512());
}

void Hasher::update(std::string_view data) {
  EVP_DigestUpdate(context_.get(), data.data(), data.size());
}

std::string Hasher::hex() {
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned size = 0;
  EVP_DigestFinal(context_.get(), digest.data(), &size);
  return fmt::format("{:02x}", fmt::join(digest.begin(), digest.begin() + size, ""));
}

std::string sha256(std::string_view data) {
  Hasher hasher;
  hasher.update(data);
  return hasher.hex();
}

std::uint64_t stable_hash(std::string_view text) {
  return std::stoull(sha256(text).substr(0, 16), nullptr, 16);
}

std::string base64(std::string_view data) {
  std::string text(4 * ((data.size() + 2) / 3), '\0');
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()), reinterpret_cast<const unsigned char*>(data.data()),
                  static_cast<int>(data.size()));
  return text;
}

std::optional<std::string> from_base64(std::string_view text) {
  std::vector<unsigned char> letters(text.begin(), text.end());
  std::erase_if(letters, [](unsigned char c) { return std::isspace(c) != 0; });
  std::vector<unsigned char> bytes(letters.size());
  if (letters.empty()) return "";
  const auto size = EVP_DecodeBlock(bytes.data(), letters.data(), static_cast<int>(letters.size())) -
                    std::ranges::count(letters, '=');
  return size < 0 ? std::nullopt : std::optional(std::string(bytes.begin(), bytes.begin() + size));
}

std::string random_bytes(std::size_t count) {
  std::string bytes(count, '\0');
  if (RAND_bytes(reinterpret_cast<unsigned char*>(bytes.data()), static_cast<int>(count)) != 1) {
    throw Error("OpenSSL could not produce random bytes");
  }
  return bytes;
}

std::string hash_file(const Path& path, Algorithm algorithm) {
  Hasher hasher(algorithm);
  File(path, O_RDONLY).read([&](std::string_view chunk) { hasher.update(chunk); });
  return hasher.hex();
}

bool is_sha256(const std::string& text) {
  return text.size() == 64 && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

std::string random_digits(std::size_t count) {
  return sha256(random_bytes(32)).substr(0, count);
}

std::string random_uuid() {
  std::string uuid = random_digits(32);
  for (const std::size_t place : {20, 16, 12, 8}) uuid.insert(place, "-");
  return uuid;
}

}  // namespace k8slab
