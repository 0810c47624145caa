#include "storage/s3/lease.h"

#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "base/interrupt.h"
#include "base/json.h"
#include "base/random.h"
#include "base/time_text.h"

namespace lakedex::s3 {
namespace {

using Clock = std::chrono::system_clock;

constexpr int64_t kMaxLeaseBytes = 4096;
/// Hudi's allowance for clocks that differ.
constexpr double kSkewMillis = 500;
/// A lease is renewed after this part of its life, and its owner does not rely on as much at its end.
constexpr int kRenewalsPerLife = 6;

Claimant ClaimantIn(const std::optional<ObjectPart>& stored) {
  if (!stored) return Claimant::kNone;
  const auto lease = TryParseJson(stored->bytes);
  if (!lease.contains("validUntil") || !lease["validUntil"].is_number()) return Claimant::kOtherProgram;
  const bool is_over = lease.value("expired", nlohmann::json()) == true ||
                       lease["validUntil"].get<double>() + kSkewMillis < static_cast<double>(*MillisOf(Clock::now()));
  return is_over ? Claimant::kDead : Claimant::kAlive;
}

}  // namespace

std::shared_ptr<Lease> Lease::TryTake(std::shared_ptr<Bucket> bucket, std::string key, bool must_be_new) {
  const std::optional<ObjectPart> stored = must_be_new ? std::nullopt : bucket->GetTail(key, kMaxLeaseBytes);
  if (ClaimantIn(stored) == Claimant::kAlive) return nullptr;
  if (ClaimantIn(stored) == Claimant::kOtherProgram)
    Fail(ErrorKind::kCorrupt, "{} is no lock file. Delete it once nothing is writing.", bucket->Locate(key));
  auto lease = std::make_shared<Lease>(std::move(bucket), std::move(key));
  lease->etag_ = stored ? stored->etag : "";
  if (!lease->Extend()) return nullptr;

  lease->renewer_.emplace(lease->bucket_->settings().lease / kRenewalsPerLife, [&self = *lease] {
    if (self.IsHeld()) self.Extend();
  });
  return lease;
}

Claimant Lease::ClaimantOf(Bucket& bucket, const std::string& key) {
  return ClaimantIn(bucket.GetTail(key, kMaxLeaseBytes));
}

Lease::Lease(std::shared_ptr<Bucket> bucket, std::string key)
    : bucket_(std::move(bucket)), key_(std::move(key)), owner_(RandomUuid()) {}

Lease::~Lease() {
  renewer_.reset();
  if (!IsHeld()) return;
  try {
    const Uninterruptible uninterruptible;
    // Hudi's protocol never deletes its lock file. Ours would keep a purged index's folder in listings.
    if (key_.ends_with(".json")) {
      bucket_->PutIf(key_, Content(/*is_expired=*/true), etag_);
    } else {
      bucket_->Delete(key_);
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it lapses by itself.
  }
}

void Lease::CheckServer() const { bucket_->CheckConditionalPuts(key_, Content(/*is_expired=*/true)); }

bool Lease::IsHeld() const { return !mark_.is_inherited() && Clock::now() < safe_until_.load(); }

void Lease::CheckHeld() const {
  if (IsHeld()) return;
  Fail(ErrorKind::kConflict, "the lock {} could not be renewed in time, and another writer may have it. Try again.",
       bucket_->Locate(key_));
}

std::string Lease::Content(bool is_expired) const {
  return fmt::format(R"({{"expired":{},"validUntil":{},"owner":"{}"}})", is_expired,
                     *MillisOf(Clock::now() + bucket_->settings().lease), owner_);
}

bool Lease::Extend() {
  const std::chrono::milliseconds life = bucket_->settings().lease;
  const Clock::time_point start = Clock::now();
  const std::optional<std::string> etag = bucket_->PutIf(key_, Content(/*is_expired=*/false), etag_);
  safe_until_ = etag ? start + life - life / kRenewalsPerLife : Clock::time_point();
  if (etag) etag_ = *etag;
  return etag.has_value();
}

}  // namespace lakedex::s3
