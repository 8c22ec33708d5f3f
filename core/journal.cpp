#include "core/journal.h"

#include "core/stored.h"

namespace k8slab {

constexpr int format_version = 1;

Journal::Journal(Path path)
    : path_(std::move(path)), sections_(read_stored(path_, format_version).value_or(Json::object())) {}

Json Journal::section(const std::string& name) const {
  return sections_.value(name, Json::object());
}

Json Journal::get(const std::string& section_name, const std::string& key) const {
  return section(section_name).value(key, Json());
}

void Journal::set(const std::string& section_name, const std::string& key, const Json& value) {
  if (get(section_name, key) == value) return;
  sections_[section_name][key] = value;
  if (value.is_null()) sections_[section_name].erase(key);
  write_stored(path_, format_version, sections_);
}

void Journal::replace(const std::string& section_name, const Json& notes) {
  if (section(section_name) == notes) return;
  sections_[section_name] = notes;
  write_stored(path_, format_version, sections_);
}

}  // namespace k8slab
