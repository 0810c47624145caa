#include "storage/s3/s3_storage.h"

#include <algorithm>

#include "base/errors.h"
#include "base/parallel.h"
#include "storage/access_denied.h"
#include "storage/locations.h"
#include "storage/remote/storage_options.h"
#include "storage/remote_file.h"
#include "storage/s3/lease.h"
#include "storage/s3/listing.h"
#include "storage/s3/upload.h"

namespace lakedex::s3 {
namespace {

std::shared_ptr<Bucket> BucketOf(const Uri& uri, const Options& options) {
  if (!IsHostName(uri.authority))
    Reject(
        "an S3 location is s3://bucket/path, with nothing else before the path. Give credentials as storage options.");
  return Bucket::Open(uri.authority, Settings::From(options));
}

std::shared_ptr<InputFile> OpenObject(const std::shared_ptr<Bucket>& bucket, const std::string& key, bool as_listed) {
  const auto open = [&](const std::string& etag, int64_t size) {
    return RemoteObject::Open(
        fmt::format("{}\n{}\n{}", bucket->CacheKey(key), etag, size), size,
        [=](int64_t offset, int64_t count) { return bucket->GetRange(key, etag, offset, count); },
        ObjectVersion{bucket, key, etag});
  };
  if (const auto listed = as_listed ? RecentlyListed(*bucket, key) : std::nullopt;
      listed && listed->etag.starts_with('"'))
    return AsInputFile(open(listed->etag, listed->size_bytes));
  std::optional<ObjectPart> tail = bucket->GetTail(key, RemoteObject::kBlockBytes);
  if (!tail) Fail(ErrorKind::kNotFound, "cannot open {}: there is no such object", bucket->Locate(key));
  const std::shared_ptr<RemoteObject> object = open(tail->etag, tail->size_bytes);
  object->OfferTail(std::move(tail->bytes));
  return AsInputFile(object);
}

/// What a storage object shares with its children.
struct Family {
  void SetLease(std::shared_ptr<Lease> held) {
    const std::scoped_lock lock(mutex);
    lease = std::move(held);
  }

  void CheckLease() {
    const std::scoped_lock lock(mutex);
    if (lease) lease->CheckHeld();
  }

  Uri bucket_uri;
  std::shared_ptr<Bucket> bucket;
  bool is_for_one_read = false;
  std::mutex mutex;
  std::shared_ptr<Lease> lease;
};

class HeldLease final : public StorageLock {
 public:
  /// With a family, it is their lock.
  explicit HeldLease(std::shared_ptr<Lease> lease, std::shared_ptr<Family> family = nullptr)
      : lease_(std::move(lease)), family_(std::move(family)) {
    if (family_) family_->SetLease(lease_);
  }
  ~HeldLease() override {
    if (family_) family_->SetLease(nullptr);
  }

 private:
  std::shared_ptr<Lease> lease_;
  std::shared_ptr<Family> family_;
};

class S3Storage final : public Storage {
 public:
  S3Storage(std::shared_ptr<Family> family, std::string root, std::shared_ptr<const Options> options)
      : Storage(std::move(options)), family_(std::move(family)), bucket_(*family_->bucket), root_(std::move(root)) {}

  bool is_remote() const override { return true; }
  std::string Locate(std::string_view path) const override { return family_->bucket_uri.Locate(KeyOf(path)); }

  /// A listing is not atomic, and one of a sibling folder may be older than what the child is opened to read.
  std::shared_ptr<Storage> Child(std::string_view path) const override {
    auto child = std::make_shared<S3Storage>(family_, KeyOf(path), shared_options());
    const std::scoped_lock lock(mutex_);
    std::ranges::copy_if(listings_, std::back_inserter(child->listings_),
                         [&](const auto& listing) { return PrefixOf("").starts_with(listing->prefix()); });
    return child;
  }

  std::vector<DirectoryEntry> List(std::string_view directory) const override {
    const std::string prefix = PrefixOf(directory);
    const auto listing = FindListing(prefix, directory.substr(0, directory.find('/')));
    return listing ? listing->List(prefix) : ListFolder(bucket_, prefix);
  }

  std::vector<std::string> ListNames(std::string_view directory) const override { return NamesOf(List(directory)); }

  std::optional<DirectoryEntry> Stat(std::string_view path) const override {
    if (path.empty() && (IsListedFolder() || root_.empty())) return DirectoryEntry{std::string(NameOf(root_)), true};
    const auto listing = path.empty() ? nullptr : FindListing(KeyOf(path), TopFolderOf(path));
    return listing ? listing->Stat(KeyOf(path)) : StatKey(bucket_, KeyOf(path));
  }

  std::shared_ptr<InputFile> Open(std::string_view path) const override {
    return OpenObject(family_->bucket, KeyOf(path), /*as_listed=*/family_->is_for_one_read);
  }

  void ForgetListings() const override {
    const std::scoped_lock lock(mutex_);
    listings_.clear();
  }

  std::unique_ptr<OutputFile> Create(std::string_view path) override {
    return StartUpload(family_->bucket, KeyToChange(path), options().contains(kDraftFolderOption),
                       [family = family_] { family->CheckLease(); });
  }

  /// The second check tells of a put that was so slow that it may have landed under another's lock.
  bool PutIfAbsent(std::string_view path, std::string_view content) override {
    const bool is_new = bucket_.PutIf(KeyToChange(path), content).has_value();
    family_->CheckLease();
    return is_new;
  }

  void Put(std::string_view path, std::string_view content) override { bucket_.Put(KeyToChange(path), content); }

  void Delete(std::string_view path) override {
    if (!path.empty()) bucket_.Delete(KeyToChange(path));
  }

  void DeleteTree(std::string_view directory) override {
    KeyToChange(directory);
    const std::vector<std::string> keys = ListTree(bucket_, PrefixOf(directory));
    ParallelWait(keys.size(), [&](size_t i) { bucket_.Delete(keys[i]); });
  }

  void Sync(std::span<const std::string> /*paths*/) override {}

  std::unique_ptr<StorageLock> TryLock(std::string_view lease) override {
    std::shared_ptr<Lease> taken = Lease::TryTake(family_->bucket, KeyOf(lease), /*must_be_new=*/false);
    return taken ? std::make_unique<HeldLease>(std::move(taken), family_) : nullptr;
  }

  std::unique_ptr<StorageLock> Claim(std::string_view path) override {
    std::shared_ptr<Lease> taken = Lease::TryTake(family_->bucket, KeyToChange(path), /*must_be_new=*/true);
    return taken ? std::make_unique<HeldLease>(std::move(taken)) : nullptr;
  }

  Claimant ClaimantOf(std::string_view path) const override { return Lease::ClaimantOf(bucket_, KeyOf(path)); }

 private:
  static std::string_view TopFolderOf(std::string_view path) {
    return path.find('/') == std::string_view::npos ? "" : path.substr(0, path.find('/'));
  }

  /// A policy may allow listings only below the root, or none.
  bool IsListedFolder() const {
    try {
      return !bucket_.List(PrefixOf(""), /*flat=*/false, "", 1).objects.empty();
    } catch (const AccessDenied&) {
      if (root_.empty()) throw;
      return false;
    }
  }

  std::string KeyOf(std::string_view path) const { return JoinPath(root_, path); }
  std::string PrefixOf(std::string_view directory) const {
    return KeyOf(directory).empty() ? "" : KeyOf(directory) + "/";
  }

  std::string KeyToChange(std::string_view path) const {
    CheckInside(*this, path);
    family_->CheckLease();
    ForgetListed(bucket_, KeyOf(path));
    return KeyOf(path);
  }

  /// A flat listing that has every key with that start; null to ask the server. Until the root has been listed, only
  /// the top folder asked about is: so a table's log is listed before, and apart from, the files that it names.
  std::shared_ptr<const FlatListing> FindListing(const std::string& start, std::string_view top_folder) const {
    if (!family_->is_for_one_read) return nullptr;
    const std::scoped_lock lock(mutex_);
    auto found =
        std::ranges::find_if(listings_, [&](const auto& listing) { return start.starts_with(listing->prefix()); });
    if (found == listings_.end())
      found = listings_.insert(found, std::make_shared<FlatListing>(bucket_, PrefixOf(top_folder)));
    return (*found)->Covers(start) ? *found : nullptr;
  }

  const std::shared_ptr<Family> family_;
  Bucket& bucket_;
  const std::string root_;
  mutable std::mutex mutex_;
  mutable std::vector<std::shared_ptr<const FlatListing>> listings_;
};

}  // namespace

std::shared_ptr<Storage> OpenStorage(const Uri& uri, const Options& options, bool for_one_read) {
  const auto family = std::make_shared<Family>();
  family->bucket_uri = uri;
  family->bucket = BucketOf(uri, options);
  family->is_for_one_read = for_one_read;
  return std::make_shared<S3Storage>(family, uri.path, std::make_shared<Options>(options));
}

std::shared_ptr<InputFile> OpenAsListed(const Uri& uri, const Options& options) {
  return OpenObject(BucketOf(uri, options), uri.path, /*as_listed=*/true);
}

}  // namespace lakedex::s3
