#include "cloudinit/user_data.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/digest.h"
#include "core/text.h"
#include "core/yaml.h"

namespace k8slab {
namespace {

Json as_list(const Json& value) {
  return value.is_array() ? value : Json::array({value});
}

/// The user's lists are appended to ours, and can neither replace nor remove them.
Json users_config(const Json& config, const std::vector<Json>& layers) {
  Json theirs = Json::object();
  for (Json layer : layers) {
    if (layer.is_string()) continue;
    for (const auto& [key, value] : layer.items()) {
      const bool is_a_list = config.value(key, Json()).is_array() || theirs.value(key, Json()).is_array();
      if (is_a_list && !value.is_null()) value = as_list(value);
    }
    merge_tree(theirs, layer);
  }
  return theirs;
}

/// Of two entries with one name, cloud-init would keep only the first one's settings.
void adopt_namesake(Json& login, const Json& entry) {
  for (const auto& [spelling, value] : entry.items()) {
    const std::string key = replace_all(spelling, "-", "_");
    if (key == "sudo") {
      // The last rule wins, and k8slab needs its own.
      if (!value.is_string() && !value.is_array()) continue;
      Json rules = as_list(value);
      merge_tree(rules, as_list(login["sudo"]));
      login["sudo"] = rules;
    } else if (!value.is_null()) {
      merge_tree(login[key], key == "ssh_authorized_keys" ? as_list(value) : value);
    }
  }
}

/// Takes the entries for k8slab's user out of the user's config. Returns whether that user is to be cloud-init's
/// default one, for whom keys such as `password` are meant.
bool merge_login(Json& login, Json& theirs, bool has_templates) {
  const auto name_of = [](const Json& entry) {
    return entry.is_object() ? text_at(entry, "/name") : scalar_text(entry);
  };
  const std::string name = name_of(login);
  const bool is_named_default = theirs.contains("user") && name_of(theirs["user"]) == name;
  if (is_named_default) {
    if (theirs["user"].is_object()) adopt_namesake(login, theirs["user"]);
    theirs.erase("user");
  }
  bool has_other_default = theirs.contains("user");
  Json others = Json::array();
  for (const auto& entry : theirs.value("users", Json::array())) {
    has_other_default = has_other_default || name_of(entry) == "default";
    if (name_of(entry) != name) others.push_back(entry);
    if (name_of(entry) == name && entry.is_object()) adopt_namesake(login, entry);
  }
  theirs["users"] = others;
  const auto is_given = [&](const char* key) { return theirs.contains(key); };
  const bool wants_default =
      has_templates ||
      std::ranges::any_of(std::array{"password", "ssh_authorized_keys", "ssh_import_id", "byobu_by_default"}, is_given);
  return is_named_default || (wants_default && !has_other_default);
}

/// cloud-init renders each template, and merges it into what came before: lists are appended, and other values stay.
std::string with_templates(const std::string& config, const Strings& templates) {
  // No line of base64 can look like it.
  constexpr const char* boundary = "k8slab-part";
  std::string text = fmt::format("Content-Type: multipart/mixed; boundary={}\nMIME-Version: 1.0\n\n", boundary);
  const auto add = [&](const char* type, const std::string& content) {
    text += fmt::format(
        "--{}\nContent-Type: {}; charset=utf-8\nContent-Transfer-Encoding: base64\n"
        "Merge-Type: list(append)+dict(no_replace,recurse_list)+str()\n\n{}\n",
        boundary, type, base64(content));
  };
  add("text/cloud-config", config);
  for (const auto& it : templates) add("text/jinja2", it);
  return text + fmt::format("--{}--\n", boundary);
}

}  // namespace

std::string user_data(Json config, const std::vector<Json>& customisations) {
  Strings templates;
  for (const auto& it : customisations) {
    if (it.is_string()) templates.push_back(it);
  }
  Json theirs = users_config(config, customisations);
  if (Json login = config["users"][0]; merge_login(login, theirs, !templates.empty())) {
    config["users"][0] = "default";
    config["user"] = login;
  } else {
    config["users"][0] = login;
  }
  merge_tree(config, theirs);
  const std::string text = "#cloud-config\n" + to_yaml(config);
  return templates.empty() ? text : with_templates(text, templates);
}

}  // namespace k8slab
