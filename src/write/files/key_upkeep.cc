#include "write/files/key_upkeep.h"

#include <arrow/array.h>
#include <arrow/compute/cast.h>
#include <arrow/table.h>
#include <xxhash.h>

#include <algorithm>
#include <unordered_map>

#include "base/errors.h"
#include "base/overlap.h"
#include "base/parallel.h"
#include "base/random.h"
#include "write/files/key_text.h"

namespace lakedex {
namespace {

/// A merge holds a part of about so many entries at a time.
constexpr int64_t kMergedPartRows = 1 << 18;

std::string NewSegmentPath() { return fmt::format("{}/{}.keys", kKeyIndexFolder, RandomUuid()); }

/// The entries of a file's rows, which count from 0. It tells `about` whether they have ordering values.
std::vector<KeyEntry> EntriesOf(const FileSnapshot& table, const LiveFile& file, KeyedFile& about) {
  const TableShape& shape = table.shape();
  const KeySpec& spec = table.key_index().spec();
  std::vector<std::string> fields = shape.key;
  if (!spec.ordering.empty()) fields.push_back(shape.precombine[0]);
  const FileRows rows = table.OpenRows(file, arrow::schema(ColumnsHolding(*shape.schema, fields)));
  std::vector<KeyEntry> entries(rows.starts().back());
  std::atomic<bool> has_ordering = !spec.ordering.empty();
  ParallelFor(rows.row_groups(), [&](size_t i) {
    const TablePtr group = rows.ReadRowGroup(i);
    const ColumnPtr keys = SpellKeys(*group, shape.key);
    std::vector<std::string_view> views;
    AppendViews(*keys, views);
    std::vector<int64_t> ordering(views.size());
    if (ColumnPtr values = spec.ordering.empty() ? nullptr : FindColumn(*group, fields.back())) {
      if (values->type()->id() == arrow::Type::DATE32) values = Unwrap(values->View(arrow::int32()));
      ordering = Numbers(*Unwrap(arrow::compute::Cast(values, arrow::int64())).chunked_array());
      if (values->null_count() > 0) has_ordering = false;
    }
    for (size_t row = 0; row < views.size(); ++row) {
      KeyEntry& entry = entries[rows.starts()[i] + row] = KeyEntry::Of(views[row], spec.seed);
      entry.row = static_cast<uint32_t>(rows.starts()[i] + row);
      entry.ordering = ordering[row];
    }
  });
  about = {CoveredNameOf(*file.split), std::ssize(entries), has_ordering};
  return entries;
}

struct Uncovered {
  FileSlice slice;
  int64_t rows = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Uncovered, slice, rows)

/// Gives the path of the segment.
std::string BuildSegment(const TaskContext& context, const std::vector<Uncovered>& files) {
  const FileSnapshot& table = FilesOf(context);
  const OverlapScope overlap(table.folder()->is_remote());
  SegmentHeader header = {table.key_index().spec().key, table.key_index().spec().ordering};
  header.files.resize(files.size());
  std::vector<std::vector<KeyEntry>> by_file(files.size());
  ParallelFor(files.size(),
              [&](size_t i) { by_file[i] = EntriesOf(table, table.FileOf(files[i].slice), header.files[i]); });
  const std::string path = NewSegmentPath();
  WriteKeySegment(*table.folder()->Create(path), header, INT64_MAX, [&](uint64_t /*prefix*/, int /*bits*/) {
    std::vector<KeyEntry> entries;
    entries.reserve(header.rows());
    for (std::vector<KeyEntry>& some : by_file) {
      const auto first_row = static_cast<uint32_t>(entries.size());
      for (const KeyEntry& entry : std::exchange(some, {})) entries.emplace_back(entry).row += first_row;
    }
    return entries;
  });
  return path;
}

constexpr Job kBuildSegment = {"index keys", BuildSegment};

/// A segment, with the live files that it answers for.
struct Duty {
  std::string path;
  std::shared_ptr<const KeySegment> segment;
  std::vector<size_t> files;
  int64_t rows = 0;
};

class IndexUpkeep {
 public:
  explicit IndexUpkeep(const FileSnapshot& table) : table_(table), index_(table.key_index()) {
    for (size_t i = 0; i < table.files().size(); ++i) uncovered_.emplace(CoveredNameOf(*table.files()[i].split), i);
  }

  void Run() && {
    std::vector<const KeyIndex::Segment*> serving;
    for (const KeyIndex::Segment& segment : index_.segments()) {
      // Without the ordering values that this table needs, a segment would cost each write a read of its files.
      const std::string& ordering = index_.spec().ordering;
      if (index_.Serves(segment) && (ordering.empty() || segment.opened->header().ordering == ordering)) {
        serving.push_back(&segment);
      } else if (!segment.is_newer) {
        needless_.push_back(segment.path);
      }
    }
    // A merge that died has left its inputs, and then the larger segment is the one to keep.
    std::ranges::sort(serving, std::greater(), [](const auto* segment) { return segment->opened->header().rows(); });
    for (const KeyIndex::Segment* segment : serving) Add(segment->path, {std::shared_ptr<void>(), &*segment->opened});
    CoverTheRest();
    MergeSmallest();
    ForEachRequest(*table_.folder(), needless_.size(), [&](size_t i) { table_.folder()->Delete(needless_[i]); });
  }

 private:
  void Add(const std::string& path, std::shared_ptr<const KeySegment> segment) {
    Duty duty = {path, std::move(segment)};
    for (size_t i = 0; const KeyedFile& file : duty.segment->header().files) {
      if (uncovered_.erase(file.name) > 0) {
        duty.files.push_back(i);
        duty.rows += file.rows;
      }
      ++i;
    }
    duty.files.empty() ? needless_.push_back(path) : duties_.push_back(std::move(duty));
  }

  void CoverTheRest() {
    std::vector<size_t> numbers;
    for (const auto& [name, number] : uncovered_) numbers.push_back(number);
    std::ranges::sort(numbers);
    std::vector<Uncovered> files = ParallelMap(numbers, [&](size_t number) {
      return Uncovered{table_.SliceAt(number), table_.StoredRowCount(table_.files()[number])};
    });
    const TaskContext context(table_);
    const auto cost_of = [](const Uncovered& file) {
      return Cost{3 * file.rows * static_cast<int64_t>(sizeof(KeyEntry))};
    };
    for (const std::string& path :
         kBuildSegment.Run(context, CutIntoTasks(context.resources(), std::move(files), cost_of)))
      Add(path, std::make_shared<KeySegment>(table_.folder()->Open(path)));
  }

  /// Each segment that stays is over twice as large as all the smaller ones. So there are few, and an entry is merged
  /// only a few times.
  void MergeSmallest() {
    constexpr size_t kFewestInputs = 3;
    std::ranges::sort(duties_, {}, &Duty::rows);
    size_t count = 0;
    int64_t rows = 0;
    for (size_t i = 0; i < duties_.size() && rows + duties_[i].rows <= kMaxSegmentRows; rows += duties_[i++].rows) {
      const bool is_mostly_dead = duties_[i].segment->header().rows() > 2 * duties_[i].rows;
      if (is_mostly_dead || (i + 1 >= kFewestInputs && duties_[i].rows <= 2 * rows)) count = i + 1;
    }
    if (count > 0) Merge(std::span(duties_).first(count));
  }

  void Merge(std::span<const Duty> inputs) {
    constexpr int64_t kDropped = -1;
    SegmentHeader header = {index_.spec().key, index_.spec().ordering};
    std::vector<std::vector<int64_t>> first_rows;  // By input and by its file, in the result.
    int64_t rows = 0;
    for (const Duty& input : inputs) {
      const SegmentHeader& old = input.segment->header();
      first_rows.emplace_back(old.files.size(), kDropped);
      for (const size_t file : input.files) {
        first_rows.back()[file] = std::exchange(rows, rows + old.files[file].rows);
        header.files.push_back(old.files[file]);
      }
    }
    const std::vector<int64_t> numbers = Sequence(std::ssize(inputs));
    const auto read_part = [&](uint64_t prefix, int bits) {
      return Flatten(ParallelMap(numbers, [&](int64_t i) {
        std::vector<KeyEntry> kept;
        for (const KeyEntry& entry : ReadOrDrop(inputs[i], prefix, bits)) {
          const auto [file, position] = inputs[i].segment->PlaceOf(entry);
          if (first_rows[i][file] != kDropped) kept.emplace_back(entry).row = first_rows[i][file] + position;
        }
        return kept;
      }));
    };
    const bool is_remote = table_.folder()->is_remote();
    WriteKeySegment(*table_.folder()->Create(NewSegmentPath()), header, kMergedPartRows * (is_remote ? 8 : 1),
                    read_part);
    for (const Duty& input : inputs) needless_.push_back(input.path);
  }

  /// A damaged input would stop every later merge too.
  std::vector<KeyEntry> ReadOrDrop(const Duty& input, uint64_t prefix, int bits) const {
    try {
      return Reading(table_.folder()->Locate(input.path), [&] { return input.segment->Read(prefix, bits); });
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kCorrupt) table_.folder()->Delete(input.path);
      throw;
    }
  }

  const FileSnapshot& table_;
  const KeyIndex& index_;
  std::unordered_map<std::string, size_t> uncovered_;
  std::vector<Duty> duties_;
  std::vector<std::string> needless_;
};

/// A sum of these does not depend on the order of the entries.
uint64_t DigestOf(KeyEntry entry, int64_t position, bool with_ordering) {
  entry.row = static_cast<uint32_t>(position);
  if (!with_ordering) entry.ordering = 0;
  return XXH3_64bits(&entry, sizeof(entry));
}

bool AgreesWithFiles(const FileSnapshot& table, const KeySegment& segment,
                     const std::unordered_map<std::string, const LiveFile*>& live) {
  const SegmentHeader& header = segment.header();
  const auto has_ordering = [&](size_t file) {
    return header.files[file].has_ordering && header.ordering == table.key_index().spec().ordering;
  };
  std::vector<uint64_t> sums(header.files.size());
  const auto bits = static_cast<int>(std::bit_width(static_cast<uint64_t>(header.rows() / kMergedPartRows)));
  try {
    for (uint64_t prefix = 0; prefix >> bits == 0; ++prefix) {
      for (const KeyEntry& entry : segment.Read(prefix, bits)) {
        const auto [file, position] = segment.PlaceOf(entry);
        sums[file] += DigestOf(entry, position, has_ordering(file));
      }
    }
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kCorrupt) throw;
    return true;  // Whoever meets the damage passes the segment over.
  }
  ParallelFor(sums.size(), [&](size_t file) {
    const auto found = live.find(header.files[file].name);
    if (found == live.end()) return void(sums[file] = 0);
    KeyedFile about;
    for (const KeyEntry& entry : EntriesOf(table, *found->second, about))
      sums[file] -= DigestOf(entry, entry.row, has_ordering(file));
  });
  return std::ranges::count(sums, 0) == std::ssize(sums);
}

}  // namespace

void KeepKeyIndex(const FileSnapshot& table) {
  if (!table.keeps_key_index() || table.shape().key.empty() || !table.shape().schema) return;
  const OverlapScope overlap(table.folder()->is_remote());
  IndexUpkeep(table).Run();
}

std::vector<std::string> FindWrongSegments(const FileSnapshot& table) {
  std::unordered_map<std::string, const LiveFile*> live;
  for (const LiveFile& file : table.files()) live[CoveredNameOf(*file.split)] = &file;
  std::vector<std::string> wrong;
  for (const KeyIndex::Segment& segment : table.key_index().segments()) {
    if (table.key_index().Serves(segment) && !AgreesWithFiles(table, *segment.opened, live))
      wrong.push_back(segment.path);
  }
  return wrong;
}

void AddKeyIndexJobs(Jobs& jobs) { kBuildSegment.AddTo(jobs); }

}  // namespace lakedex
