#include "report/html.h"

#include <fmt/format.h>

#include <algorithm>

namespace lakedex::cli {

Html::Html(const std::string& text) {
  for (const char c : Printable(text)) {
    const bool is_special = std::string_view("&<>\"'").find(c) != std::string_view::npos;
    markup_ += is_special ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
  }
}

Html Html::Element(const char* name, const Html& content, const Attributes& attributes) {
  Html element;
  element.markup_ = fmt::format("<{}", name);
  for (const auto& [attribute, value] : attributes)
    element.markup_ += fmt::format(" {}=\"{}\"", attribute, Html(value).markup_);
  element.markup_ += fmt::format(">{}</{}>", content.markup_, name);
  return element;
}

std::string Html::Page(const std::string& title, const char* style, const Html& body) {
  return fmt::format(R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
{}
<style>{}</style>
{}
</html>
)",
                     Element("title", title).markup_, style, Element("body", body).markup_);
}

Html& Html::operator+=(const Html& other) {
  markup_ += other.markup_;
  return *this;
}

Html Section(const std::string& title, const Html& content) {
  return Html::Element("section", Html::Element("h2", title) + content);
}

Html Grid(std::span<const Heading> headings, const std::vector<std::vector<Html>>& rows) {
  constexpr size_t kMostRows = 300;
  const auto line = [&](const char* cell, const std::vector<Html>& values) {
    Html cells;
    for (size_t i = 0; i < values.size(); ++i)
      cells += Html::Element(cell, values[i], {{"class", headings[i].right_aligned ? "number" : "text"}});
    return Html::Element("tr", cells);
  };
  std::vector<Html> names;
  for (const Heading& heading : headings) names.emplace_back(heading.name);
  Html lines = line("th", names);
  for (const auto& row : std::span(rows).first(std::min(rows.size(), kMostRows))) lines += line("td", row);
  const Html grid = Html::Element("div", Html::Element("table", lines), {{"class", "grid"}});
  return rows.size() <= kMostRows ? grid : grid + Paragraph(fmt::format("And {} more.", rows.size() - kMostRows));
}

Html Bar(const std::vector<BarPiece>& pieces, double most) {
  Html spans;
  for (const auto& [amount, style, tip] : pieces) {
    if (amount <= 0) continue;
    const std::string width = fmt::format("width:{:.2f}%", 100 * amount / most);
    spans += Html::Element("span", {}, {{"class", style}, {"style", width}, {"title", tip}});
  }
  return Html::Element("div", spans, {{"class", "bar"}});
}

}  // namespace lakedex::cli
