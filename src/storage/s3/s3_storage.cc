#include "storage/s3/s3_storage.h"

#include <algorithm>

#include "base/errors.h"
#include "base/limits.h"
#include "base/overlap.h"
#include "base/parallel.h"
#include "storage/access_denied.h"
#include "storage/locations.h"
#include "storage/prefetch.h"
#include "storage/remote/storage_options.h"
#include "storage/remote_file.h"
#include "storage/s3/lease.h"
#include "storage/s3/listing_cache.h"
#include "storage/s3/upload.h"

namespace lakedex::s3 {
namespace {

std::shared_ptr<Bucket> BucketOf(const Uri& uri, const Options& options) {
  if (!IsHostName(uri.authority))
    Reject(
        "an S3 location is s3://bucket/path, with nothing else before the path. Give credentials as storage options.");
  return Bucket::Open(uri.authority, Settings::From(options));
}

std::shared_ptr<RemoteObject> VersionOf(const std::shared_ptr<Bucket>& bucket, const std::string& key,
                                        const std::string& etag, int64_t size) {
  return RemoteObject::Open(
      fmt::format("{}\n{}\n{}", bucket->CacheKey(key), etag, size), size,
      [=](int64_t offset, int64_t count) { return bucket->GetRange(key, etag, offset, count); },
      ObjectVersion{bucket, key, etag});
}

/// What a listing said of the object spares a request.
std::shared_ptr<InputFile> OpenObject(const std::shared_ptr<Bucket>& bucket, const std::string& key,
                                      const std::optional<ListedObject>& listed) {
  if (listed && listed->etag.starts_with('"')) {
    const std::shared_ptr<RemoteObject> object = VersionOf(bucket, key, listed->etag, listed->size_bytes);
    try {
      // Small files, such as a table's properties, may have been replaced since they were listed.
      if (listed->size_bytes <= RemoteObject::kReadAheadBytes) object->Read(0, listed->size_bytes);
      return AsInputFile(object);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kConflict) throw;
    }
  }
  const Waiting waiting;
  std::optional<ObjectPart> tail = bucket->GetTail(key, RemoteObject::kReadAheadBytes);
  if (!tail) Fail(ErrorKind::kNotFound, "cannot open {}: there is no such object", bucket->Locate(key));
  const std::shared_ptr<RemoteObject> object = VersionOf(bucket, key, tail->etag, tail->size_bytes);
  object->OfferTail(std::move(tail->bytes));
  return AsInputFile(object);
}

/// What a storage object shares with its children.
struct Family {
  /// Under a lock nobody else changes the table, so listings and what was fetched stay good.
  void SetLease(std::shared_ptr<Lease> held, std::shared_ptr<ListingCache> cache) {
    const std::scoped_lock lock(mutex);
    lease = std::move(held);
    former_listings = std::exchange(listings, std::move(cache));
    if (!extra_cache) extra_cache.emplace(CurrentLimits()->spill_bytes / 4);
  }

  /// Null if the server must be asked about this key.
  std::shared_ptr<ListingCache> ListingsOf(const std::string& key) {
    const std::scoped_lock lock(mutex);
    return listings && listings->IsFor(key) ? listings : nullptr;
  }

  /// A data file never changes, so what was listed of it under a lock stays true after that.
  std::optional<ListedObject> Known(const std::string& key) {
    const std::scoped_lock lock(mutex);
    const auto& cache = listings || !key.ends_with(".parquet") ? listings : former_listings;
    return cache && cache->IsFor(key) ? cache->Known(key) : std::nullopt;
  }

  void NotePut(const std::string& key, int64_t size_bytes, const std::string& etag = "") {
    if (const auto cache = ListingsOf(key)) cache->NotePut({key, size_bytes, std::chrono::system_clock::now(), etag});
  }

  /// A request that fails may have landed all the same.
  template <typename Function>
  std::invoke_result_t<Function> Changing(const std::string& key, const Function& request) {
    try {
      const Waiting waiting;
      return request();
    } catch (...) {
      if (const auto cache = ListingsOf(key)) cache->Forget(key.substr(0, key.rfind('/') + 1));
      throw;
    }
  }

  void CheckLease() {
    const std::scoped_lock lock(mutex);
    if (lease) lease->CheckHeld();
  }

  Uri bucket_uri;
  std::shared_ptr<Bucket> bucket;
  std::mutex mutex;
  std::shared_ptr<Lease> lease;
  std::shared_ptr<ListingCache> listings;
  std::shared_ptr<ListingCache> former_listings;
  std::optional<ExtraCache> extra_cache;
};

class HeldLease final : public StorageLock {
 public:
  /// With a family, it is their lock.
  explicit HeldLease(std::shared_ptr<Lease> lease, std::shared_ptr<Family> family = nullptr)
      : lease_(std::move(lease)), family_(std::move(family)) {}
  ~HeldLease() override {
    if (family_) family_->SetLease(nullptr, nullptr);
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

  std::shared_ptr<Storage> Child(std::string_view path) const override {
    return std::make_shared<S3Storage>(family_, KeyOf(path), shared_options());
  }

  std::vector<DirectoryEntry> List(std::string_view directory) const override {
    const std::string prefix = PrefixOf(directory);
    if (const auto listings = family_->ListingsOf(prefix)) return listings->List(prefix);
    const Waiting waiting;
    return ListFolder(bucket_, prefix);
  }

  std::vector<std::string> ListNames(std::string_view directory) const override { return NamesOf(List(directory)); }

  std::optional<DirectoryEntry> Stat(std::string_view path) const override {
    if (const auto listings = family_->ListingsOf(KeyOf(path)); listings && !path.empty())
      return listings->Stat(KeyOf(path));
    const Waiting waiting;
    if (path.empty() && (IsListedFolder() || root_.empty())) return DirectoryEntry{std::string(NameOf(root_)), true};
    return StatKey(bucket_, KeyOf(path));
  }

  std::shared_ptr<InputFile> Open(std::string_view path) const override {
    return OpenObject(family_->bucket, KeyOf(path), family_->Known(KeyOf(path)));
  }

  void ForgetListings(std::string_view directory) const override {
    if (const auto listings = family_->ListingsOf(PrefixOf(directory))) listings->Forget(PrefixOf(directory));
  }

  std::unique_ptr<OutputFile> Create(std::string_view path) override {
    const std::string key = KeyToChange(path);
    return StartUpload(family_->bucket, key, options().contains(kDraftFolderOption),
                       [key, family = family_](int64_t size_bytes, const std::function<void()>& request) {
                         family->CheckLease();
                         family->Changing(key, request);
                         family->NotePut(key, size_bytes);
                       });
  }

  /// The second check tells of a put that was so slow that it may have landed under another's lock.
  bool PutIfAbsent(std::string_view path, std::string_view content) override {
    const std::string key = KeyToChange(path);
    const std::optional<std::string> etag = family_->Changing(key, [&] { return bucket_.PutIf(key, content); });
    if (etag) {
      Remember(key, *etag, content);
    } else {
      ForgetListings(ParentOf(path));
    }
    family_->CheckLease();
    return etag.has_value();
  }

  void Put(std::string_view path, std::string_view content) override {
    const std::string key = KeyToChange(path);
    Remember(key, family_->Changing(key, [&] { return bucket_.Put(key, content); }), content);
  }

  void Delete(std::string_view path) override {
    if (path.empty()) return;
    family_->Changing(KeyOf(path), [&] { bucket_.Delete(KeyToChange(path)); });
    if (const auto listings = family_->ListingsOf(KeyOf(path))) listings->NoteDeleted(KeyOf(path));
  }

  void DeleteTree(std::string_view directory) override {
    KeyToChange(directory);
    const std::vector<std::string> keys = ListTree(bucket_, PrefixOf(directory));
    ParallelWait(keys.size(), [&](size_t i) {
      family_->Changing(keys[i], [&] { bucket_.Delete(keys[i]); });
      if (const auto listings = family_->ListingsOf(keys[i])) listings->NoteDeleted(keys[i]);
    });
  }

  void Sync(std::span<const std::string> /*paths*/) override {}

  std::unique_ptr<StorageLock> TryLock(std::string_view lease) override {
    std::shared_ptr<Lease> taken = Lease::TryTake(family_->bucket, KeyOf(lease), /*must_be_new=*/false);
    if (!taken) return nullptr;
    const auto listings = std::make_shared<ListingCache>(bucket_, PrefixOf(""));
    Together(*this, {[&] { taken->CheckServer(); }, [&] { listings->Stat(KeyOf(lease)); }});
    family_->SetLease(taken, listings);
    return std::make_unique<HeldLease>(std::move(taken), family_);
  }

  std::unique_ptr<StorageLock> Claim(std::string_view path) override {
    std::shared_ptr<Lease> taken = Lease::TryTake(family_->bucket, KeyToChange(path), /*must_be_new=*/true);
    return taken ? std::make_unique<HeldLease>(std::move(taken)) : nullptr;
  }

  Claimant ClaimantOf(std::string_view path) const override { return Lease::ClaimantOf(bucket_, KeyOf(path)); }

 private:
  /// Reading back what was just put then takes no request.
  void Remember(const std::string& key, const std::string& etag, std::string_view content) const {
    family_->NotePut(key, std::ssize(content), etag);
    VersionOf(family_->bucket, key, etag, std::ssize(content))->OfferTail(std::string(content));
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

  const std::shared_ptr<Family> family_;
  Bucket& bucket_;
  const std::string root_;
};

}  // namespace

std::shared_ptr<Storage> OpenStorage(const Uri& uri, const Options& options, bool for_one_read) {
  const auto family = std::make_shared<Family>();
  family->bucket_uri = uri;
  family->bucket = BucketOf(uri, options);
  if (for_one_read)
    family->listings = std::make_shared<ListingCache>(*family->bucket, uri.path.empty() ? "" : uri.path + "/");
  return std::make_shared<S3Storage>(family, uri.path, std::make_shared<Options>(options));
}

std::shared_ptr<InputFile> OpenAsListed(const Uri& uri, const Options& options) {
  const std::shared_ptr<Bucket> bucket = BucketOf(uri, options);
  return OpenObject(bucket, uri.path, RecentlyListed(*bucket, uri.path));
}

}  // namespace lakedex::s3
