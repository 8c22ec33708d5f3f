#include "virt/memory_claim.h"

#include <fmt/format.h>

#include "virt/domains.h"
#include "virt/held_memory.h"
#include "virt/internal.h"

namespace k8slab {
namespace {

constexpr std::string_view claim_words = " bytes of memory for ";

/// A domain that maps its memory takes more of the host's with each page that it writes to.
Bytes set_aside_memory(const Connection& connection) {
  Bytes total = 0;
  for (const auto& domain : list_domains(connection)) {
    if (!domain.is_mapped()) continue;
    const Bytes charge = domain.resumption->charge;
    total += charge - std::min(charge, held_memory(connection, domain.name).own.value_or(0));
  }
  return total;
}

Bytes memory_after_claims(const Connection& connection) {
  // In this order, since a claim ends only after its memory has been set aside or taken.
  Bytes promised = claimed_memory(connection);
  promised += set_aside_memory(connection);
  const Bytes available = connection.available_memory();
  return available - std::min(available, promised);
}

}  // namespace

Bytes claimed_memory(const Connection& connection) {
  virSecretPtr* array = nullptr;
  const int count = virConnectListAllSecrets(connection.get(), &array, VIR_CONNECT_LIST_SECRETS_EPHEMERAL);
  check(count, "list locks");
  Bytes claimed = 0;
  for (const auto& secret : take_all<Handle<virSecret, virSecretFree>>(array, count)) {
    const std::string usage = virSecretGetUsageID(secret.get());
    if (const auto end = usage.find(claim_words); end != std::string::npos)
      claimed += parse_unsigned(split(usage.substr(0, end), ' ').back()).value_or(0);
  }
  return claimed;
}

MemoryClaim::MemoryClaim(const Connection& connection, const std::string& cluster, Bytes amount)
    : lock_({&connection}, fmt::format("{}{}{}", amount, claim_words, cluster)) {}

Bytes unclaimed_memory(const Connection& connection, Bytes needed) {
  if (const Bytes left = memory_after_claims(connection); left >= needed) return left;
  remove_dead_locks(connection, true);
  return memory_after_claims(connection);
}

}  // namespace k8slab
