#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "terminal.h"

namespace lakedex::cli {

/// Markup. Text becomes markup only by being escaped, so nothing from a table can act in the page.
class Html {
 public:
  using Attributes = std::vector<std::pair<const char*, std::string>>;

  Html() = default;
  Html(const std::string& text);                       // NOLINT(google-explicit-constructor)
  Html(const char* text) : Html(std::string(text)) {}  // NOLINT(google-explicit-constructor)

  static Html Element(const char* name, const Html& content, const Attributes& attributes = {});
  /// A whole page that can load and run nothing.
  static std::string Page(const std::string& title, const char* style, const Html& body);

  Html& operator+=(const Html& other);
  friend Html operator+(Html left, const Html& right) { return left += right; }

 private:
  std::string markup_;
};

inline Html Paragraph(const Html& content) { return Html::Element("p", content); }
inline Html Code(const Html& content) { return Html::Element("code", content); }
Html Section(const std::string& title, const Html& content);

/// It shows the first few hundred rows, and says how many more there are.
Html Grid(std::span<const Heading> headings, const std::vector<std::vector<Html>>& rows);

struct BarPiece {
  double amount = 0;
  const char* style = "current";  ///< A class of the style sheet.
  std::string tip;
};
/// The pieces end to end, on a scale whose whole width is `most`.
Html Bar(const std::vector<BarPiece>& pieces, double most);

}  // namespace lakedex::cli
