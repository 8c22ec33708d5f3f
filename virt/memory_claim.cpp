#include "virt/memory_claim.h"

#include <fmt/format.h>

#include "virt/internal.h"

namespace k8slab {
namespace {

constexpr std::string_view claim_words = " bytes of memory for ";

Bytes memory_after_claims(const Connection& connection) {
  virSecretPtr* array = nullptr;
  const int count = virConnectListAllSecrets(connection.get(), &array, VIR_CONNECT_LIST_SECRETS_EPHEMERAL);
  check(count, "list locks");
  // The claims are read first, since one ends only after its memory has been taken.
  Bytes claimed = 0;
  for (const auto& secret : take_all<Handle<virSecret, virSecretFree>>(array, count)) {
    const std::string usage = virSecretGetUsageID(secret.get());
    if (const auto end = usage.find(claim_words); end != std::string::npos)
      claimed += parse_unsigned(split(usage.substr(0, end), ' ').back()).value_or(0);
  }
  const Bytes available = connection.available_memory();
  return available - std::min(available, claimed);
}

}  // namespace

MemoryClaim::MemoryClaim(const Connection& connection, const std::string& cluster, Bytes amount)
    : lock_({&connection}, fmt::format("{}{}{}", amount, claim_words, cluster)) {}

Bytes unclaimed_memory(const Connection& connection, Bytes needed) {
  if (const Bytes left = memory_after_claims(connection); left >= needed) return left;
  remove_dead_locks(connection, true);
  return memory_after_claims(connection);
}

}  // namespace k8slab
