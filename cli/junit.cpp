#include "cli/junit.h"

#include <pugixml.hpp>

#include <algorithm>
#include <sstream>

#include "cli/output.h"
#include "core/url_login.h"

namespace k8slab {
namespace {

/// A console's output may hold bytes that no XML document can.
std::string as_xml_text(const std::string& text) {
  return tail(as_utf8(text), 100);
}

}  // namespace

void JunitReporter::waiting(const Step& step, const Strings& lines) {
  Strings printable;
  for (const auto& line : lines) printable.push_back(without_logins(tail(as_utf8(line), 1)));
  shown_->waiting(step, printable);
}

void JunitReporter::note(const std::string& message) {
  shown_->note(without_logins(message));
}

void JunitReporter::warn(const std::string& message) {
  shown_->warn(without_logins(message));
}

void JunitReporter::phase(const std::string& name, Duration took, const std::string& failure) {
  shown_->phase(name, took, failure);
  auto found = std::ranges::find(cases_, name, &Case::name);
  if (found == cases_.end()) found = cases_.insert(found, {name, Duration(0)});
  *found = {name, found->took + took, without_logins(failure)};
}

void JunitReporter::write(const Path& file, const std::optional<Error>& error) const {
  const auto has_failed = [](const Case& entry) { return !entry.failure.empty(); };
  auto cases = cases_;
  if (error && std::ranges::none_of(cases, has_failed)) cases.push_back({"k8slab", Duration(0), error->message});
  pugi::xml_document document;
  auto suite = document.append_child("testsuites").append_child("testsuite");
  Duration total{0};
  for (const auto& entry : cases) {
    total += entry.took;
    auto element = suite.append_child("testcase");
    element.append_attribute("classname") = "k8slab";
    element.append_attribute("name") = entry.name.c_str();
    element.append_attribute("time").set_value(seconds(entry.took), 7);
    if (!has_failed(entry)) continue;
    auto failure = element.append_child("failure");
    failure.append_attribute("message") = as_xml_text(entry.failure).c_str();
    if (error) failure.text() = as_xml_text(join({error->message, error->evidence, error->hint}, "\n")).c_str();
  }
  suite.append_attribute("name") = "k8slab";
  suite.append_attribute("tests") = cases.size();
  suite.append_attribute("failures") = std::ranges::count_if(cases, has_failed);
  suite.append_attribute("time").set_value(seconds(total), 7);
  std::ostringstream text;
  document.save(text, "  ");
  write_file(file, text.str());
  if (std::filesystem::is_regular_file(file)) make_readable_by_all(file);
}

}  // namespace k8slab
