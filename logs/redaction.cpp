#include "logs/redaction.h"

#include <regex.h>

#include "core/digest.h"
#include "core/url_login.h"

namespace k8slab {
namespace {

constexpr const char* placeholder = "(secret)";

/// POSIX's matcher, since std::regex overflows the stack on a long match.
std::string without_matches(const std::string& text, const char* expression) {
  regex_t pattern;
  regcomp(&pattern, expression, REG_EXTENDED);
  std::string result;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find('\n', start), text.size() - 1) + 1;
    regmatch_t match{0, static_cast<regoff_t>(end - start)};
    const bool found = regexec(&pattern, text.data() + start, 1, &match, REG_STARTEND) == 0;
    result.append(text, start, found ? match.rm_so : end - start).append(found ? placeholder : "");
    start = found ? start + match.rm_eo : end;
  }
  regfree(&pattern);
  return result;
}

/// A key whose end is missing takes the rest of the text with it.
std::string without_private_keys(std::string text) {
  constexpr std::string_view label = "PRIVATE KEY-----";
  for (std::size_t start = text.find(label); start != std::string::npos; start = text.find(label, start)) {
    const std::size_t begin = text.rfind("-----BEGIN", start);
    const bool opens = begin != std::string::npos && start - begin < 32;
    const std::size_t end = opens ? text.find(label, start + 1) : start;
    if (opens) start = begin;
    text.replace(start, end == std::string::npos ? end : end + label.size() - start, placeholder);
  }
  return text;
}

}  // namespace

std::string redacted(std::string text, const Secrets& secrets) {
  text = without_logins(without_private_keys(std::move(text)));
  for (const auto& [name, value] : secrets.values) {
    if (name.ends_with(".crt") || name.ends_with(".pub")) continue;
    // A log may have been cut, or have put a prefix on each line; and a token's second half is used alone.
    for (const auto& piece : split(replace_all(value, ".", "\n"), '\n')) {
      if (piece.size() >= 16 && !piece.starts_with("-----")) text = replace_all(text, piece, placeholder);
    }
    text = replace_all(text, base64(value), placeholder);
  }
  // Bootstrap tokens, JSON web tokens, PEM in base64, HTTP's credentials, and a login in a URL, such as a proxy's.
  return without_matches(
      text,
      R"(\b[a-z0-9]{6}\.[a-z0-9]{16}\b|eyJ[-_A-Za-z0-9]+\.[-_A-Za-z0-9]+\.[-_A-Za-z0-9]*|)"
      R"(LS0tLS1CRUdJTi[+/=A-Za-z0-9]+|Bearer [-._~+/=A-Za-z0-9]{16,}|Authorization: ?Basic [+/=A-Za-z0-9]+|//[^/@ ]*:[^/@ ]*@)");
}

}  // namespace k8slab
