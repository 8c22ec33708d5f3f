#include "plan/disks.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <ranges>
#include <utility>

namespace k8slab {
namespace {

constexpr int no_slot = -1;

using Open = std::vector<ExtraDisk*>;
using Fits = std::function<bool(const ExtraDisk& old, const ExtraDisk& wanted)>;

/// The slots that the wanted disks get if each, in order, takes the first old one that fits. Empty if one gets none.
std::vector<int> earliest_slots(const auto& before, const auto& wanted, const Fits& fits) {
  std::vector<int> slots;
  auto next = before.begin();
  for (const ExtraDisk* disk : wanted) {
    next = std::find_if(next, before.end(), [&](const ExtraDisk& old) { return fits(old, *disk); });
    if (next == before.end()) return {};
    slots.push_back((next++)->slot);
  }
  return slots;
}

/// Some disks were deleted from the list. That can be read in one way only if reading from either end gives the same.
bool match_fewer(const Disks& before, const Open& wanted) {
  const Fits is_same = [](const auto& old, const auto& disk) {
    return old.size == disk.size && old.mount == disk.mount;
  };
  const Fits has_grown = [](const auto& old, const auto& disk) { return old.size <= disk.size; };
  for (const auto& fits : {is_same, has_grown}) {
    const auto slots = earliest_slots(before, wanted, fits);
    if (slots.size() < wanted.size()) continue;
    if (!std::ranges::equal(slots | std::views::reverse,
                            earliest_slots(before | std::views::reverse, wanted | std::views::reverse, fits)))
      return false;
    for (std::size_t index = 0; index < slots.size(); ++index) wanted[index]->slot = slots[index];
    return true;
  }
  return false;
}

void match_in_order(const Disks& before, Open wanted) {
  // Where they suffice, the unnamed ones are the old ones, and a name is a new disk's.
  const auto is_named = [](const ExtraDisk* disk) { return !disk->name.empty(); };
  if (wanted.size() - std::ranges::count_if(wanted, is_named) >= before.size()) std::erase_if(wanted, is_named);
  for (std::size_t index = 0; index < before.size(); ++index) wanted[index]->slot = before[index].slot;
}

}  // namespace

std::optional<Disks> match_disks(const Disks& before, Disks wanted) {
  Disks unmatched = before;
  Open open;
  for (auto& disk : wanted) open.emplace_back(&disk)->slot = no_slot;
  const auto match_by = [&](const Fits& fits) {
    std::erase_if(open, [&](ExtraDisk* disk) {
      const auto old = std::ranges::find_if(unmatched, [&](const ExtraDisk& it) { return fits(it, *disk); });
      if (old == unmatched.end()) return false;
      disk->slot = old->slot;
      unmatched.erase(old);
      return true;
    });
  };
  match_by([](const auto& old, const auto& disk) { return !old.name.empty() && old.name == disk.name; });
  match_by([](const auto& old, const auto& disk) {
    return !old.mount.empty() && old.mount == disk.mount && (old.name.empty() || disk.name.empty());
  });
  // A name that is gone is a disk that is to go.
  std::erase_if(unmatched, [](const ExtraDisk& old) { return !old.name.empty(); });
  if (open.size() >= unmatched.size()) {
    match_in_order(unmatched, open);
  } else if (!match_fewer(unmatched, open)) {
    return std::nullopt;
  }

  int next = 0;
  for (ExtraDisk* disk : open) {
    if (disk->slot != no_slot) continue;
    while (std::ranges::count(before, next, &ExtraDisk::slot) > 0) ++next;
    disk->slot = next++;
  }
  return wanted;
}

}  // namespace k8slab
