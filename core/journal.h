#pragma once

#include "core/files.h"
#include "core/json.h"

namespace k8slab {

/// Notes on work that has been done and cannot be told from its result, kept in one file.
class Journal {
 public:
  explicit Journal(Path path);

  /// Null where there is no note.
  Json get(const std::string& section, const std::string& key) const;
  Json section(const std::string& name) const;
  /// A null value removes the note.
  void set(const std::string& section, const std::string& key, const Json& value);
  void replace(const std::string& section, const Json& notes);
  void clear(const std::string& name) { replace(name, Json::object()); }

 private:
  Path path_;
  Json sections_;
};

}  // namespace k8slab
