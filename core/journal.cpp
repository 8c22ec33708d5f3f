#include "core/journal.h"

#include <fcntl.h>
#include <sys/file.h>

#include "core/stored.h"

namespace k8slab {

constexpr int format_version = 1;

Journal::Journal(Path path) : path_(std::move(path)) {
  read();
}

void Journal::read() {
  read_stored(path_, format_version, "Delete it. `k8slab up` then applies every add-on and runs every playbook again.",
              [&](const Json& stored) {
                for (const auto& [name, notes] : stored.items())
                  sections_[name] = notes.get_ref<const Json::object_t&>();
              });
}

void Journal::edit(const std::function<void()>& change) {
  File folder(path_.parent_path(), O_RDONLY);
  folder.lock(LOCK_EX);
  read();
  change();
  write_stored(path_, format_version, sections_);
}

Json Journal::sections(const Strings& names) const {
  Json chosen;
  for (const auto& name : names) chosen[name] = section(name);
  return chosen;
}

Json Journal::section(const std::string& name) const {
  return sections_.value(name, Json::object());
}

Json Journal::get(const std::string& section_name, const std::string& key) const {
  return section(section_name).value(key, Json());
}

void Journal::set(const std::string& section_name, const std::string& key, const Json& value) {
  if (get(section_name, key) == value) return;
  edit([&] {
    sections_[section_name][key] = value;
    if (value.is_null()) sections_[section_name].erase(key);
  });
}

void Journal::replace(const std::string& section_name, const Json& notes) {
  if (section(section_name) != notes) edit([&] { sections_[section_name] = notes; });
}

}  // namespace k8slab
