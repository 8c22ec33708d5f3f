#include "logs/redaction.h"

#include "core/digest.h"
#include "tests/support/support.h"

namespace k8slab {
namespace {

TEST(Redaction, TakesOutKeysAndTokensAndLeavesTheRest) {
  const std::string key = generate_key(KeyType::ecdsa);
  const Secrets secrets{
      {{"ca.key", key}, {"token", "abcdef.0123456789abcdef"}, {"ca.crt", "a certificate is no secret"}}};
  const StringMap cases{
      {"a " + generate_key(KeyType::rsa) + "b", "a (secret)\nb"},
      {Json(generate_key(KeyType::ed25519)).dump(), R"("(secret)\n")"},
      {"cut\n" + key.substr(0, 60), "cut\n(secret)"},
      {"kubelet: " + split(key, '\n')[1], "kubelet: (secret)"},
      {"secret: 0123456789abcdef", "secret: (secret)"},
      {"--token zzzzzz.zzzzzzzzzzzzzzzz twice zzzzzz.zzzzzzzzzzzzzzzz", "--token (secret) twice (secret)"},
      {"jwt=eyJhbGci.eyJzdWIi.c2ln&", "jwt=(secret)&"},
      {"key-data: " + base64(generate_key(KeyType::ecdsa)), "key-data: (secret)"},
      {std::string("\0\xff Bearer 0123456789ABCDEF", 26), std::string("\0\xff (secret)", 11)},
      {"a certificate is no secret\n\n", "a certificate is no secret\n\n"}};
  for (const auto& [text, expected] : cases) EXPECT_EQ(redacted(text, secrets), expected);
}

}  // namespace

}  // namespace k8slab
