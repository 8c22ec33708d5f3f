#include <fmt/format.h>

#include <mutex>

#include "cluster/sections.h"
#include "core/digest.h"
#include "core/http.h"

namespace k8slab {

std::string with_arch(const std::string& text, const std::string& arch) {
  return replace_all(replace_all(text, "{arch}", arch), "{machine}", arch == "arm64" ? "aarch64" : "x86_64");
}

std::string name_with_content(const Source& source) {
  namespace fs = std::filesystem;
  if (source.is_url()) return trim(printable_url(source.location) + " " + source.sha256.substr(0, 12));
  const Path file = source.location;
  if (!fs::is_regular_file(file)) return file;
  // One command reads the cluster file several times.
  static std::mutex mutex;
  static std::map<std::tuple<Path, Bytes, fs::file_time_type>, std::string> digests;
  const std::scoped_lock lock(mutex);
  std::string& digest = digests[{file, fs::file_size(file), fs::last_write_time(file)}];
  if (digest.empty()) digest = hash_file(file);
  return fmt::format("{} ({})", file.filename().string(), digest.substr(0, 12));
}

std::string with_lower_scheme(std::string url) {
  const auto length = url.find(':');
  return is_http_url(url) ? url.replace(0, length, lower(url.substr(0, length))) : url;
}

bool is_http_url(const std::string& text) {
  return lower(text).starts_with("http://") || lower(text).starts_with("https://");
}

std::string read_sha256(const Field& field) {
  const auto parse = [](const std::string& text) {
    const std::string hex = replace_all(lower(text), "sha256:", "");
    return is_sha256(hex) ? std::optional(hex) : std::nullopt;
  };
  return field.parsed(parse, "64 hexadecimal digits").value_or("");
}

Source read_source(const Field& field, const std::string& location_key) {
  const Field location = field.is_map() ? field.required(location_key) : field;
  Source source{.location = with_lower_scheme(location.text()), .sha256 = read_sha256(field["sha256"])};
  if (is_http_url(source.location) || !location) return source;
  if (contains(source.location, "://")) {
    location.fail("expected a path, or a URL that starts with http:// or https://");
  } else if (source.location = location.path(); !std::filesystem::is_regular_file(source.location)) {
    location.fail("there is no file " + source.location);
  }
  return source;
}

Source read_url_or_path(const Field& field) {
  if (field.is_map()) field.allow_keys({"url", "path", "sha256"});
  if (field["url"] && field["path"]) field.fail("give url or path, not both");
  return read_source(field, field["path"] ? "path" : "url");
}

}  // namespace k8slab
