#pragma once

#include "core/files.h"
#include "core/json.h"
#include "core/text.h"

namespace k8slab {

/// Notes on work that has been done and cannot be told from its result, kept in one file. Several processes may
/// write to it at once.
class Journal {
 public:
  explicit Journal(Path path);

  /// Null where there is no note.
  Json get(const std::string& section, const std::string& key) const;
  const Json& sections() const { return sections_; }
  Json sections(const Strings& names) const;
  Json section(const std::string& name) const;
  /// A null value removes the note.
  void set(const std::string& section, const std::string& key, const Json& value);
  void replace(const std::string& section, const Json& notes);
  void clear(const std::string& name) { replace(name, Json::object()); }

 private:
  void read();
  void edit(const std::function<void()>& change);

  Path path_;
  Json sections_ = Json::object();
};

}  // namespace k8slab
