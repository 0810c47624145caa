#include "row_output.h"

#include <arrow/array.h>
#include <arrow/io/file.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <fmt/format.h>
#include <parquet/arrow/writer.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <map>

#include "cells.h"
#include "lakedex/scan.h"
#include "terminal.h"

namespace lakedex::cli {
namespace {

namespace fs = std::filesystem;
using Sink = std::shared_ptr<arrow::io::OutputStream>;

void Check(const arrow::Status& status) {
  if (!status.ok()) throw ErrorFrom(status);
}

template <typename T>
T Unwrap(arrow::Result<T> result) {
  Check(result.status());
  return *std::move(result);
}

void ForEachBatch(arrow::RecordBatchReader& rows, const std::function<void(const arrow::RecordBatch&)>& visit) {
  while (const std::shared_ptr<arrow::RecordBatch> batch = Unwrap(rows.Next())) visit(*batch);
}

std::vector<Cells> CellsOf(const arrow::RecordBatch& batch) { return {batch.columns().begin(), batch.columns().end()}; }

/// Columns are aligned a page at a time, each with its headings.
void WriteTable(arrow::RecordBatchReader& rows, const Sink& sink) {
  constexpr size_t kPageRows = 10'000;
  std::vector<Heading> headings;
  const auto schema = rows.schema();
  for (const auto& field : schema->fields()) {
    headings.push_back(
        {field->name(), arrow::is_numeric(field->type()->id()) || arrow::is_decimal(field->type()->id())});
  }
  std::vector<std::vector<std::string>> page;
  ForEachBatch(rows, [&](const arrow::RecordBatch& batch) {
    const std::vector<Cells> columns = CellsOf(batch);
    for (int64_t row = 0; row < batch.num_rows(); ++row) {
      if (page.size() == kPageRows) Check(sink->Write(FormatColumns(headings, std::exchange(page, {})) + '\n'));
      std::vector<std::string>& line = page.emplace_back();
      for (const Cells& cells : columns) line.push_back(cells.IsNull(row) ? "NULL" : cells.Text(row));
    }
  });
  Check(sink->Write(FormatColumns(headings, std::move(page))));
}

/// Null is an empty field, and empty text is a quoted one.
class CsvWriter {
 public:
  explicit CsvWriter(bool exact_text) : exact_text_(exact_text) {}

  void Write(arrow::RecordBatchReader& rows, const Sink& sink) {
    for (int i = 0; i < rows.schema()->num_fields(); ++i)
      AppendField(i, rows.schema()->field(i)->name(), /*is_text=*/true);
    Check(sink->Write(std::exchange(out_, "") + '\n'));
    ForEachBatch(rows, [&](const arrow::RecordBatch& batch) {
      const std::vector<Cells> columns = CellsOf(batch);
      for (int64_t row = 0; row < batch.num_rows(); ++row) {
        for (int i = 0; i < batch.num_columns(); ++i) {
          const bool is_text = batch.column_data()[i]->type->id() == arrow::Type::STRING;
          AppendField(i, columns[i].IsNull(row) ? std::nullopt : std::optional(columns[i].Text(row)), is_text);
        }
        out_ += '\n';
      }
      Check(sink->Write(std::exchange(out_, "")));
    });
    if (marked_ == 0) return;
    Tell(fmt::format(
        "warning: put ' before {} that a spreadsheet would run as a formula; --exact-text leaves text as it is",
        Count(marked_, "value")));
  }

 private:
  static bool NeedsQuotes(char c) { return c == ',' || c == ';' || c == '"' || (c >= '\t' && c <= '\r'); }

  static bool LooksLikeFormula(std::string_view text) {
    const char first = text.empty() ? ' ' : text[0];
    if (first == '+' || first == '-') return text.find_first_not_of("0123456789.", 1) != std::string_view::npos;
    return first == '=' || first == '@' || first == '\t' || first == '\r';
  }

  void AppendField(int column, std::optional<std::string> text, bool is_text) {
    if (column > 0) out_ += ',';
    if (!text) return;
    if (is_text && !exact_text_ && LooksLikeFormula(*text)) {
      text->insert(0, 1, '\'');
      ++marked_;
    }
    if (!text->empty() && std::ranges::none_of(*text, NeedsQuotes)) {
      out_ += *text;
      return;
    }
    out_ += '"';
    for (const char c : *text) out_.append(c == '"' ? 2 : 1, c);
    out_ += '"';
  }

  bool exact_text_;
  int64_t marked_ = 0;
  std::string out_;
};

void WriteJsonLines(arrow::RecordBatchReader& rows, const Sink& sink) {
  ForEachBatch(rows, [&](const arrow::RecordBatch& batch) {
    const Cells records(Unwrap(batch.ToStructArray()));
    std::string out;
    for (int64_t row = 0; row < batch.num_rows(); ++row) {
      records.AppendJson(row, out);
      out += '\n';
    }
    Check(sink->Write(out));
  });
}

void WriteParquet(arrow::RecordBatchReader& rows, const Sink& sink) {
  const auto settings = parquet::WriterProperties::Builder().compression(arrow::Compression::SNAPPY)->build();
  const auto writer =
      Unwrap(parquet::arrow::FileWriter::Open(*rows.schema(), arrow::default_memory_pool(), sink, settings));
  try {
    ForEachBatch(rows, [&](const arrow::RecordBatch& batch) { Check(writer->WriteRecordBatch(batch)); });
  } catch (const Error&) {
    std::ignore = sink->Close();  // Or the writer's destructor would give the partial file a footer.
    throw;
  }
  Check(writer->Close());
}

/// A file that is named gets Arrow's file format, and a pipe its stream format.
void WriteArrow(arrow::RecordBatchReader& rows, const Sink& sink, bool is_file) {
  const auto writer = Unwrap(is_file ? arrow::ipc::MakeFileWriter(sink, rows.schema())
                                     : arrow::ipc::MakeStreamWriter(sink, rows.schema()));
  ForEachBatch(rows, [&](const arrow::RecordBatch& batch) { Check(writer->WriteRecordBatch(batch)); });
  Check(writer->Close());
}

std::string FormatOf(const RowOutput& output) {
  static const std::map<std::string, std::string> kByExtension = {{".csv", "csv"},         {".jsonl", "jsonl"},
                                                                  {".ndjson", "jsonl"},    {".json", "jsonl"},
                                                                  {".parquet", "parquet"}, {".arrow", "arrow"}};
  const auto found = kByExtension.find(fs::path(output.file).extension());
  return !output.format.empty() ? output.format : found != kByExtension.end() ? found->second : "table";
}

void WriteTo(const Sink& sink, arrow::RecordBatchReader& rows, const RowOutput& output) {
  const std::string format = FormatOf(output);
  if (format == "table") WriteTable(rows, sink);
  if (format == "csv") CsvWriter(output.exact_text).Write(rows, sink);
  if (format == "jsonl") WriteJsonLines(rows, sink);
  if (format == "parquet") WriteParquet(rows, sink);
  if (format == "arrow") WriteArrow(rows, sink, !output.file.empty());
  Check(sink->Close());
}

/// Counts what it writes, as Arrow's writers need and a pipe cannot.
Sink OpenSink(const arrow::Result<std::shared_ptr<arrow::io::FileOutputStream>>& file) {
  class Counted final : public arrow::io::OutputStream {
   public:
    explicit Counted(Sink sink) : sink_(std::move(sink)) {}
    arrow::Status Close() override { return sink_->Close(); }
    bool closed() const override { return sink_->closed(); }
    arrow::Result<int64_t> Tell() const override { return written_; }
    arrow::Status Write(const void* bytes, int64_t count) override {
      written_ += count;
      return sink_->Write(bytes, count);
    }

   private:
    Sink sink_;
    int64_t written_ = 0;
  };
  return std::make_shared<Counted>(Unwrap(file));
}

}  // namespace

void WriteRows(arrow::RecordBatchReader& rows, const RowOutput& output) {
  using arrow::io::FileOutputStream;
  if (output.file.empty()) {
    if ((output.format == "parquet" || output.format == "arrow") && isatty(STDOUT_FILENO) != 0) {
      throw Error(ErrorKind::kInvalidArgument,
                  output.format + " is not for a terminal; give --output FILE or use a pipe");
    }
    return WriteTo(OpenSink(FileOutputStream::Open(dup(STDOUT_FILENO))), rows, output);
  }
  const fs::file_status existing = fs::symlink_status(output.file);
  if (fs::exists(existing) && !fs::is_regular_file(existing)) {
    return WriteTo(OpenSink(FileOutputStream::Open(output.file)), rows, output);
  }
  const std::string draft = fs::path(output.file).replace_filename(fmt::format(".lakedex-{}.tmp", getpid()));
  const std::unique_ptr<const char, int (*)(const char*)> remove_draft(draft.c_str(), unlink);
  const auto file = FileOutputStream::Open(draft);
  if (!file.ok())
    throw Error(ErrorKind::kIo, fmt::format("cannot write {}: {}", output.file, file.status().ToString()));
  WriteTo(OpenSink(file), rows, output);
  if (fs::exists(existing)) fs::permissions(draft, existing.permissions());
  fs::rename(draft, output.file);
}

}  // namespace lakedex::cli
