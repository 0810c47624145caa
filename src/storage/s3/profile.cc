#include "storage/s3/profile.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <map>

#include "base/text.h"

namespace lakedex::s3 {
namespace {

/// By the text in brackets. A setting that is indented under `outer =` is named "outer.inner".
using Sections = std::map<std::string, Options>;

std::string_view WithoutComment(std::string_view line) {
  for (size_t at = 0; (at = line.find_first_of("#;", at)) != std::string_view::npos; ++at) {
    if (at == 0 || line[at - 1] == ' ' || line[at - 1] == '\t') return line.substr(0, at);
  }
  return line;
}

Sections ReadSections(const char* variable, const char* usual_name) {
  const std::string home = Environment({"HOME"});
  std::string path = Environment({variable});
  if (path.empty()) path = home + "/.aws/" + usual_name;
  if (path.starts_with("~/")) path.replace(0, 1, home);
  Sections sections;
  std::string section;
  std::string outer;
  size_t outer_indent = 0;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    const std::string_view text = Trim(WithoutComment(line));
    if (text.starts_with('[')) {
      const std::string_view title = Trim(text.substr(1, text.find(']') - 1));
      const size_t gap = std::min(title.find_first_of(" \t"), title.size());
      section = Trim(std::string(title.substr(0, gap)).append(" ").append(Trim(title.substr(gap))));
      outer.clear();
    } else if (const size_t equals = text.find('='); equals != std::string_view::npos) {
      const std::string name = Lower(Trim(text.substr(0, equals)));
      const std::string_view value = Trim(text.substr(equals + 1));
      const size_t indent = line.find_first_not_of(" \t");
      if (indent <= outer_indent) outer.clear();
      sections[section][outer + name] = value;
      if (outer.empty() && value.empty()) {
        outer = name + ".";
        outer_indent = indent;
      }
    }
  }
  return sections;
}

void TakeSettingsForS3(const Options& section, Options& profile) {
  for (const auto& [name, value] : section) {
    if (name.starts_with("s3.")) profile[name.substr(3)] = value;
  }
}

}  // namespace

std::string Environment(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const char* value = std::getenv(name); value != nullptr && *value != '\0') return value;
  }
  return "";
}

Options ReadProfile() {
  std::string name = Environment({"AWS_PROFILE", "AWS_DEFAULT_PROFILE"});
  if (name.empty()) name = "default";
  Sections config = ReadSections("AWS_CONFIG_FILE", "config");
  // Merging keeps what is there, so the first of these wins.
  Options profile = ReadSections("AWS_SHARED_CREDENTIALS_FILE", "credentials")[name];
  profile.merge(config["profile " + name]);
  if (name == "default") profile.merge(config[name]);
  TakeSettingsForS3(Options(profile), profile);
  if (profile.contains("services")) TakeSettingsForS3(config["services " + profile["services"]], profile);
  return profile;
}

}  // namespace lakedex::s3
