#include "support/faulty_storage.h"

namespace lakedex {
namespace {

using Hook = std::function<void()>;

/// A fault at Close() leaves the file torn: the last write never reaches it.
class FaultyFile final : public OutputFile {
 public:
  FaultyFile(std::unique_ptr<OutputFile> base, Hook hook) : base_(std::move(base)), hook_(std::move(hook)) {}

  void Write(std::span<const std::string_view> pieces) override {
    Flush();
    for (const std::string_view piece : pieces) held_ += piece;
  }

  void Close() override {
    hook_();
    Flush();
    base_->Close();
  }

 private:
  void Flush() {
    const std::string_view bytes = held_;
    base_->Write({&bytes, 1});
    held_.clear();
  }

  std::unique_ptr<OutputFile> base_;
  Hook hook_;
  std::string held_;
};

class Faulty final : public Storage {
 public:
  Faulty(std::shared_ptr<Storage> base, Hook hook)
      : Storage(base->shared_options()), base_(std::move(base)), hook_(std::move(hook)) {}

  std::string Locate(std::string_view path) const override { return base_->Locate(path); }
  std::shared_ptr<Storage> Child(std::string_view path) const override {
    return FaultyStorage(base_->Child(path), hook_);
  }
  std::vector<DirectoryEntry> List(std::string_view directory) const override { return base_->List(directory); }
  std::vector<std::string> ListNames(std::string_view directory) const override { return base_->ListNames(directory); }
  std::optional<DirectoryEntry> Stat(std::string_view path) const override { return base_->Stat(path); }
  std::shared_ptr<InputFile> Open(std::string_view path) const override { return base_->Open(path); }
  std::unique_ptr<StorageLock> TryLock(std::string_view lease) override { return base_->TryLock(lease); }
  std::unique_ptr<StorageLock> Claim(std::string_view path) override { return base_->Claim(path); }
  Claimant ClaimantOf(std::string_view path) const override { return base_->ClaimantOf(path); }

  std::unique_ptr<OutputFile> Create(std::string_view path) override {
    return std::make_unique<FaultyFile>(Changed().Create(path), hook_);
  }
  bool PutIfAbsent(std::string_view path, std::string_view content) override {
    return Changed().PutIfAbsent(path, content);
  }
  void Put(std::string_view path, std::string_view content) override { Changed().Put(path, content); }
  void Delete(std::string_view path) override { Changed().Delete(path); }
  void DeleteTree(std::string_view directory) override { Changed().DeleteTree(directory); }
  void Sync(std::span<const std::string> /*paths*/) override { Changed(); }  // No power is cut here, so save the time.

 private:
  Storage& Changed() {
    hook_();
    return *base_;
  }

  std::shared_ptr<Storage> base_;
  Hook hook_;
};

}  // namespace

std::shared_ptr<Storage> FaultyStorage(std::shared_ptr<Storage> base, std::function<void()> before_change) {
  return std::make_shared<Faulty>(std::move(base), std::move(before_change));
}

}  // namespace lakedex
