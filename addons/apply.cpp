#include "addons/apply.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include "addons/object_paths.h"
#include "core/tasks.h"
#include "kube/kinds.h"
#include "kube/waiting.h"

namespace k8slab {
namespace {

constexpr const char* definitions_path = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

enum class Stage { definitions, built_in, admission, custom };

Stage stage_of(const Json& object) {
  const std::string kind = full_kind(object);
  if (kind == "Namespace" || kind == "CustomResourceDefinition.apiextensions.k8s.io") return Stage::definitions;
  // A webhook that came first could refuse the very pods that serve it.
  if (group_of(object) == "admissionregistration.k8s.io") return Stage::admission;
  return is_built_in_group(group_of(object)) ? Stage::built_in : Stage::custom;
}

/// Whether it changes what becomes of the objects that are made after it.
bool sets_rules(const Json& object) {
  static const std::set<std::string> kinds{"ServiceAccount",
                                           "LimitRange",
                                           "ResourceQuota",
                                           "PriorityClass.scheduling.k8s.io",
                                           "StorageClass.storage.k8s.io",
                                           "IngressClass.networking.k8s.io"};
  return kinds.contains(full_kind(object));
}

/// An earlier namespace of the name is still going, or a new one has not got its service account yet.
bool is_only_early(const ApiError& error) {
  return error.status == 409 || contains(error.words, "because it is being terminated") ||
         contains(error.words, "serviceaccount \"default\" not found");
}

bool has_null_field(const Json& value) {
  return value.is_structured() && std::ranges::any_of(value, [&](const Json& item) {
           return (value.is_object() && item.is_null()) || has_null_field(item);
         });
}

/// To kubectl, null means that a field is absent. The server would take it for an empty text or a zero, so it is kept
/// only where it removes a map or a list that the object has now.
void drop_idle_nulls(Json& value, const Json& present) {
  static const Json absent;
  for (std::size_t index = 0; value.is_array() && index < value.size(); ++index)
    drop_idle_nulls(value[index], present.is_array() && index < present.size() ? present[index] : absent);
  for (auto it = value.begin(); value.is_object() && it != value.end();) {
    const Json& below = present.contains(it.key()) ? present[it.key()] : absent;
    drop_idle_nulls(*it, below);
    it = it->is_null() && !below.is_structured() ? value.erase(it) : std::next(it);
  }
}

class Applier {
 public:
  Applier(const KubeClient& api, const Objects& objects, const Application& how)
      : api_(api.with_patience(how.timeout)), how_(how) {
    for (const auto& object : objects) entries_.push_back({&object, stage_of(object), sets_rules(object)});
    std::ranges::stable_sort(entries_, {}, &Entry::stage);
  }

  Strings run() {
    for (std::size_t first = 0; first < entries_.size();) {
      const std::span next = find_paths_from(first);
      how_.before_applying(paths_in(next));
      apply_in_batches(next);
      first += next.size();
    }
    if (how_.waits) await(entries_);
    return paths_in(entries_);
  }

 private:
  struct Entry {
    const Json* object;
    Stage stage;
    bool sets_rules;
    std::string path;
    /// As the API gave it back. Null before that, and again once it is ready.
    Json applied;
  };

  static Strings paths_in(std::span<Entry> entries) {
    Strings paths;
    for (const auto& entry : entries) paths.push_back(entry.path);
    return paths;
  }

  /// The entries from `first` on that are of one stage, and whose kinds the API serves; at least one.
  std::span<Entry> find_paths_from(std::size_t first) {
    std::size_t end = first;
    for (; end < entries_.size() && entries_[end].stage == entries_[first].stage; ++end) {
      const auto path = discovery_.path_of(*entries_[end].object);
      if (!path && end > first) break;
      entries_[end].path = path ? *path : await_kind(*entries_[end].object, std::span(entries_).first(end));
    }
    return std::span(entries_).subspan(first, end - first);
  }

  bool has_definition(const Json& object) const {
    return std::ranges::any_of(api_.list(definitions_path), [&](const Json& it) {
      const auto is_its_version = [&](const Json& version) {
        return version["served"] == true &&
               text_at(it, "/spec/group") + "/" + text_at(version, "/name") == text_at(object, "/apiVersion");
      };
      return text_at(it, "/spec/names/kind") == text_at(object, "/kind") &&
             std::ranges::any_of(it["spec"]["versions"], is_its_version);
    });
  }

  /// A CRD takes a moment to be served, and an operator may define its own once it runs.
  std::string await_kind(const Json& object, std::span<Entry> earlier) {
    const std::string unknown = fmt::format(R"(no matches for kind "{}" in version "{}")", text_at(object, "/kind"),
                                            text_at(object, "/apiVersion"));
    if (is_built_in_group(group_of(object)))
      throw Error(named(object) + ": " + unknown, "Check its `apiVersion` against this release of Kubernetes.");
    const bool is_defined = has_definition(object);
    const bool may_be_defined = how_.follows_an_operator || std::ranges::any_of(earlier, [](const Entry& it) {
                                  return it.stage == Stage::custom || !pod_spec_pointer(*it.object).empty();
                                });
    if (!is_defined && may_be_defined && how_.waits) await(earlier);
    const auto end = Clock::now() + (is_defined ? how_.timeout : may_be_defined ? how_.timeout / 5 : Duration(0));
    WaitDisplay display(api_);
    std::optional<std::string> path;
    wait_until("its kind", 2 * how_.timeout, [&]() -> Pending {
      path = discovery_.path_of(object);
      if (path) return {};
      if (Clock::now() >= end)
        throw Error(named(object) + ": " + unknown, "Put its CRD into this add-on, or into an earlier one.");
      display.show(title_of(object) + ": " + unknown);
      return unknown;
    });
    return path.value();
  }

  /// Objects go side by side, but never past one that sets rules, or past an earlier form of themselves.
  void apply_in_batches(std::span<Entry> entries) const {
    while (!entries.empty()) {
      std::set<std::string> paths;
      const auto end = std::ranges::find_if(entries, [&](const Entry& it) {
        return it.sets_rules != entries.front().sets_rules || !paths.insert(it.path).second;
      });
      apply_batch(entries.first(end - entries.begin()));
      entries = entries.subspan(end - entries.begin());
    }
  }

  void apply_batch(std::span<Entry> batch) const {
    Strings with_nulls;
    for (const auto& entry : batch) {
      if (has_null_field(*entry.object)) with_nulls.push_back(entry.path);
    }
    auto present = api_.get_all(with_nulls);
    std::vector<std::pair<std::string, Json>> sent;
    for (const auto& entry : batch)
      drop_idle_nulls(sent.emplace_back(entry.path, *entry.object).second, present[entry.path]);
    auto applied = sent.size() > 1 ? api_.try_applying(sent) : std::vector<Json>(1);
    // One that was refused may only have overtaken another that it needs, so those go again in their order.
    for (std::size_t index = 0; index < batch.size(); ++index) {
      Entry& entry = batch[index];
      entry.applied = std::move(applied[index]);
      if (entry.applied.is_null() || is_leaving(entry.applied)) apply_one(entry, sent[index].second);
    }
  }

  void apply_one(Entry& entry, const Json& object) const {
    WaitDisplay display(api_);
    const auto attempt = [&]() -> Pending {
      try {
        entry.applied = api_.apply(entry.path, object);
        return is_leaving(entry.applied) ? Pending("an earlier one of its name is being deleted") : std::nullopt;
      } catch (const ApiError& error) {
        if (is_only_early(error)) return error.words;
        if (full_kind(object) != "Job.batch" || !contains(error.words, "immutable"))
          throw Error(fmt::format("{}: the API refuses it: {}", named(object), error.words),
                      "Correct it, and run `k8slab up` again.");
        api_.remove(entry.path);
        return "the earlier job is being deleted";
      }
    };
    wait_until("the API to take " + named(object), how_.timeout, [&] {
      Pending reason = attempt();
      if (reason) display.show(title_of(object) + ": " + *reason);
      return reason;
    });
  }

  void await(std::span<Entry> entries) const {
    Strings paths;
    std::map<std::string, Json> seen;
    for (auto& entry : entries) {
      if (entry.applied.is_null()) continue;
      paths.push_back(entry.path);
      seen[entry.path] = std::exchange(entry.applied, nullptr);
    }
    wait_for_objects(api_, std::move(paths), how_.timeout, std::move(seen));
  }

  std::string named(const Json& object) const {
    const auto origin = how_.origins.find(key_of(object));
    return (origin == how_.origins.end() ? "" : origin->second + ": ") + title_of(object);
  }

  KubeClient api_;
  const Application& how_;
  Discovery discovery_{api_};
  std::vector<Entry> entries_;
};

}  // namespace

Strings apply_objects(const KubeClient& api, const Objects& objects, const Application& how) {
  return Applier(api, objects, how).run();
}

}  // namespace k8slab
