#pragma once

#include <deque>
#include <set>
#include <tuple>

#include "cluster/cluster.h"
#include "core/yaml_builder.h"

namespace k8slab {

/// What all fields of one cluster file share. Mistakes are gathered here, so that all can be reported at once.
struct Reading {
  struct Document {
    std::string name;
    Path folder;
    YamlNode root;
    /// It is a file of values, in which `${...}` may be meant for another program.
    bool is_foreign = false;
  };

  std::deque<Document> documents;
  StringMap variables;
  std::set<std::tuple<std::string, int, int, std::string>> problems;
  Strings warnings;
  /// How many values a variable has changed so far.
  std::size_t substitutions = 0;
  /// By the entry of `files` that gave them.
  std::map<std::string, SharedFiles> files;

  /// Throws a `UsageError` that lists the problems in file order, if there are any.
  void throw_problems() const;
};

/// A value of the cluster file, present or not. A reader that finds a mistake records it and returns its fallback.
class Field {
 public:
  /// The root of a document, which `reading` then keeps.
  Field(Reading& reading, Reading::Document document);

  explicit operator bool() const { return node_ != nullptr && node_->kind != YamlNode::Kind::null; }
  bool is_map() const { return node_ != nullptr && node_->kind == YamlNode::Kind::map; }
  bool is_list() const { return node_ != nullptr && node_->kind == YamlNode::Kind::list; }
  const StringMap& variables() const { return reading_->variables; }
  Reading& reading() const { return *reading_; }
  void fail(const std::string& problem) const;
  void warn(const std::string& warning) const;

  /// Keys match in any letter case.
  Field operator[](const std::string& key) const;
  /// Like `[]`, but absence is a mistake.
  Field required(const std::string& key) const;
  void allow_keys(const Strings& keys) const;
  /// Each of these keys is a mistake, for this reason.
  void refuse_keys(const Strings& keys, const std::string& reason) const;
  std::vector<std::pair<std::string, Field>> entries() const;
  /// A lone value counts as a list of one.
  std::vector<Field> items() const;

  std::string text(const std::string& fallback = {}) const;
  /// A DNS label, in lower case.
  std::string label(const std::string& fallback = {}) const;
  /// One of the options, spelt as it is there.
  std::string choice(const Strings& options, const std::string& fallback) const;
  bool boolean(bool fallback) const;
  int integer(int fallback, int least, int most) const;
  Bytes size(Bytes fallback, std::optional<Bytes> bare_unit = std::nullopt) const;
  /// Absolute, from a path relative to the file or to `~`.
  Path path() const;
  std::string file_content() const;

  /// Reads the text through `parse`; `expected` completes "expected ...".
  template <typename Parse>
  auto parsed(const Parse& parse, const std::string& expected) const -> decltype(parse(std::string())) {
    const auto given = scalar();
    if (!given) return std::nullopt;
    auto value = parse(*given);
    if (!value) fail("expected " + expected + ", got \"" + *given + "\"");
    return value;
  }
  std::optional<Ip> ip() const { return parsed(Ip::parse, "an address such as 10.17.3.200"); }
  std::optional<Ip> ipv4() const;

  /// The YAML that the field holds as a block of text, or that of the file which it names; without variables filled in.
  std::string document_text() const;
  /// The maps that the field holds inline or as text, or the documents of the file that it names.
  std::vector<Field> documents() const;
  /// The same, read as Helm reads values.
  std::vector<Field> value_documents() const;
  /// The root of another YAML file, whose mistakes are reported with this one's.
  Field other_document(const Path& file) const;
  /// The whole value as a tree, with these variables available besides the file's.
  Json tree(const StringMap& more_variables = {}) const;
  /// The same, with the types that Helm gives it. A variable's value is text, unless a tag says otherwise.
  Json values() const;

 private:
  Field child(const YamlNode* node, std::string path) const;
  std::optional<std::string> scalar() const;
  bool expect_map() const;
  bool is_block() const { return *this && contains(node_->text, "\n"); }
  void check_encoding(const YamlNode& node) const;
  std::vector<Field> documents_as(Dialect dialect) const;
  std::string filled(const std::string& text, const StringMap& variables) const;
  void fill_within(YamlNode& node, const StringMap& variables, Dialect dialect) const;
  Json tree_as(Dialect dialect, StringMap variables) const;

  Reading* reading_;
  const Reading::Document* document_;
  const YamlNode* node_;
  /// The nearest value that exists, for a mistake about one that does not.
  const YamlNode* place_;
  std::string path_;
};

/// Whether the text is made of ASCII letters, digits and this punctuation.
bool has_only(const std::string& text, const std::string& punctuation);
bool is_dns_label(std::string_view text);

}  // namespace k8slab
