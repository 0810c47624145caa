#include "format/text/utf8_text.h"

#include <arrow/buffer.h>
#include <arrow/util/utf8.h>
#include <iconv.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "base/errors.h"
#include "base/text.h"

namespace lakedex {
namespace {

using namespace std::string_view_literals;

/// Each block that it gives ends with a whole character.
class Utf8Text {
 public:
  Utf8Text(ByteSource bytes, std::string encoding) : bytes_(std::move(bytes)), encoding_(std::move(encoding)) {}

  std::shared_ptr<arrow::Buffer> operator()() {
    const auto block = bytes_ ? bytes_() : nullptr;
    if (!block) bytes_ = nullptr;
    if (block) rest_.append(std::string_view(*block));
    if (rest_.empty()) return nullptr;
    if (is_first_) ChooseEncoding();
    std::string text = converter_ ? Convert() : TakeWholeCharacters();
    if (std::exchange(is_first_, false)) CheckStart(text);
    CheckValid(text);
    lines_ += std::ranges::count(text, '\n');
    return arrow::Buffer::FromString(std::move(text));
  }

 private:
  static constexpr std::string_view kMark = "\xef\xbb\xbf";

  void ChooseEncoding() {
    if (rest_.starts_with("\xff\xfe\0\0"sv) || rest_.starts_with("\0\0\xfe\xff"sv)) {
      encoding_ = "UTF-32";
    } else if (rest_.starts_with("\xff\xfe") || rest_.starts_with("\xfe\xff")) {
      encoding_ = "UTF-16";
    }
    if (encoding_.empty() || rest_.starts_with(kMark)) return;
    iconv_t opened = iconv_open("UTF-8", encoding_.c_str());
    if (reinterpret_cast<intptr_t>(opened) == -1)
      Reject("there is no encoding '{}'. `iconv -l` lists them.", encoding_);
    converter_ = std::shared_ptr<void>(opened, iconv_close);
  }

  std::string Convert() {
    std::string text(3 * rest_.size() + 4, '\0');
    char* in = rest_.data();
    char* out = text.data();
    size_t in_left = rest_.size();
    size_t out_left = text.size();
    iconv(converter_.get(), &in, &in_left, &out, &out_left);
    const bool goes_on = errno == EINVAL && bytes_;
    text.resize(text.size() - out_left);
    if (in_left > 0 && !goes_on) Reject("line {} is not {}", lines_ + std::ranges::count(text, '\n') + 1, encoding_);
    rest_.erase(0, rest_.size() - in_left);
    return text;
  }

  std::string TakeWholeCharacters() {
    constexpr size_t kLongestCharacter = 4;
    size_t end = rest_.size();
    for (size_t back = 1; bytes_ && back < kLongestCharacter && back <= rest_.size(); ++back) {
      if (static_cast<uint8_t>(rest_[rest_.size() - back]) < 0xc0) continue;
      end = rest_.size() - back;
      break;
    }
    std::string text = std::exchange(rest_, rest_.substr(end));
    text.resize(end);
    return text;
  }

  static void CheckStart(std::string& text) {
    if (text.starts_with(kMark)) text.erase(0, kMark.size());
    if (std::string_view(text).substr(0, 4).find('\0') != std::string_view::npos)
      Reject("it looks like UTF-16 without a byte order mark. Set {} to UTF-16LE or UTF-16BE.", kEncodingOption);
  }

  void CheckValid(std::string_view text) const {
    arrow::util::InitializeUTF8();
    if (arrow::util::ValidateUTF8(text)) return;
    const std::vector<std::string_view> lines = Split(text, '\n');
    const auto bad =
        std::ranges::find_if_not(lines, [](std::string_view line) { return arrow::util::ValidateUTF8(line); });
    Reject("line {} is not UTF-8. Name the file's encoding, such as windows-1252, with --encoding or {}.",
           lines_ + (bad - lines.begin()) + 1, kEncodingOption);
  }

  ByteSource bytes_;
  std::string encoding_;
  std::shared_ptr<void> converter_;
  std::string rest_;
  int64_t lines_ = 0;
  bool is_first_ = true;
};

}  // namespace

ByteSource ToUtf8Text(ByteSource bytes, std::string encoding) {
  return Utf8Text(std::move(bytes), std::move(encoding));
}

}  // namespace lakedex
