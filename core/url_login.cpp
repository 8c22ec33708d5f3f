#include "core/url_login.h"

#include <algorithm>
#include <cctype>

#include "core/address.h"
#include "core/text.h"

namespace k8slab {
namespace {

constexpr std::size_t nowhere = std::string::npos;

/// "host:port", up to the path.
struct Authority {
  explicit Authority(const std::string& from_its_start) {
    const std::string text = from_its_start.substr(0, from_its_start.find_first_of("/?#"));
    const auto colon = text.find(':', text.starts_with('[') ? text.find(']') : 0);
    host = lower(text.substr(0, colon));
    has_port = colon != nowhere;
    is_valid = !has_port || parse_unsigned(text.substr(colon + 1)).has_value();
  }

  /// As follows the @ in a package's path.
  bool is_a_version() const {
    const std::size_t first = host.starts_with('v') ? 1 : 0;
    return host == "sha256" || (host.find_first_of("0123456789") == first && !Ip::parse(host));
  }
  bool is_surely_a_host() const {
    return is_valid && !is_a_version() && (contains(host, ".") || host == "localhost" || host.starts_with('['));
  }

  std::string host;
  bool has_port;
  bool is_valid;
};

/// How much of what follows "://" a client takes for the login.
std::size_t proper_login_length(const std::string& rest) {
  const auto at = rest.rfind('@', rest.find_first_of("/?#"));
  return at == nowhere ? 0 : at + 1;
}

/// How much of it the user may have meant as the login.
std::size_t login_length(const std::string& rest) {
  if (rest.starts_with('/')) return 0;
  const std::size_t proper = proper_login_length(rest);
  const Authority apparent(rest.substr(proper));
  const bool has_a_colon = rest.find(':') < rest.find_first_of("/?#") && !rest.starts_with('[');
  const bool may_be_a_query = apparent.is_surely_a_host() && contains(rest, "?");
  const std::size_t end = may_be_a_query ? rest.find('?') : rest.size();
  std::size_t length = proper;
  for (auto at = rest.find('@', proper); at < end; at = rest.find('@', at + 1)) {
    const Authority after(rest.substr(at + 1));
    const bool has_a_host_after = after.is_surely_a_host() || (after.has_port && after.is_valid);
    const bool is_doubtful = has_a_colon || !apparent.is_surely_a_host();
    const bool has_no_host_before = proper == 0 && has_a_colon && !apparent.is_surely_a_host();
    const bool is_likely = !after.is_a_version() && (has_no_host_before || (is_doubtful && has_a_host_after));
    const bool is_needed = !apparent.is_valid && length == proper;
    if (is_likely || is_needed) length = at + 1;
  }
  return length;
}

/// The same, but for a message, which had better lose some of a path than show some of a password. In
/// "me:p@ss/word@nexus", nothing tells whether the host is "ss" or "nexus".
std::size_t widest_login_length(const std::string& rest) {
  std::size_t length = login_length(rest);
  const Authority apparent(rest.substr(length));
  if (rest.starts_with('/') || apparent.is_surely_a_host() || (apparent.has_port && apparent.is_valid)) return length;
  for (auto at = rest.find('@', length); at != nowhere; at = rest.find('@', at + 1)) {
    if (!Authority(rest.substr(at + 1)).is_a_version()) length = at + 1;
  }
  return length;
}

/// Where the URL in a message ends. One that stops in the middle of a password goes on past the space or the quote.
std::size_t end_in_message(const std::string& text, std::size_t start) {
  constexpr const char* delimiters = " \t\n\"'<>";
  const std::size_t end = std::min(text.find_first_of(delimiters, start), text.size());
  std::string word = text.substr(start, end - start);
  word.erase(word.find_last_not_of(".,:;)") + 1);
  const std::size_t at = text.find('@', end);
  const bool is_cut = !Authority(word.substr(login_length(word))).is_valid && at < text.find('\n', end);
  return is_cut ? std::min(text.find_first_of(delimiters, at), text.size()) : end;
}

}  // namespace

std::string without_login(const std::string& url) {
  const auto separator = url.find("://");
  if (separator == nowhere) return url;
  const std::size_t start = separator + 3;
  return url.substr(0, start) + url.substr(start + login_length(url.substr(start)));
}

bool has_unescaped_login(const std::string& url) {
  const auto separator = url.find("://");
  const std::string rest = separator == nowhere ? "" : url.substr(separator + 3);
  const std::size_t proper = proper_login_length(rest);
  return (proper == 0 ? login_length(rest) : widest_login_length(rest)) != proper;
}

std::string without_logins(std::string text) {
  // A URL that was taken for a path has lost one of its slashes.
  for (auto colon = text.find(":/"); colon != nowhere; colon = text.find(":/", colon + 1)) {
    const std::string before =
        lower(text.substr(colon - std::min<std::size_t>(colon, 5), std::min<std::size_t>(colon, 5)));
    const bool is_web = before.ends_with("http") || before.ends_with("https") || before.ends_with("oci");
    const bool has_both_slashes = text.compare(colon, 3, "://") == 0;
    const std::size_t start = colon + (has_both_slashes ? 3 : 2);
    if (!is_web && !has_both_slashes) continue;
    const std::string rest = text.substr(start, end_in_message(text, start) - start);
    const std::string login = rest.substr(0, is_web ? widest_login_length(rest) : login_length(rest));
    if (is_web || contains(login, ":")) text.erase(start, login.size());
  }
  return text;
}

}  // namespace k8slab
