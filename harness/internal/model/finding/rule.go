package finding

import "slices"

// Rule is the name of one of the rules of `shoal check`. Scenarios, suppressions and proofs all speak of rules by name.
type Rule string

// The rules.
const (
	LateDependency           Rule = "late-dependency"
	HookNeedsResource        Rule = "hook-needs-resource"
	UnmanagedDependency      Rule = "unmanaged-dependency"
	PostHookDeadlock         Rule = "post-hook-deadlock"
	SyncedSecretNeverMounted Rule = "synced-secret-never-mounted"
	CRDWithResource          Rule = "crd-with-resource"
	CRDNotUpgraded           Rule = "crd-not-upgraded"
	ImmutableField           Rule = "immutable-field"
	DeletedOnUpgrade         Rule = "deleted-on-upgrade"
	RegeneratedSecret        Rule = "regenerated-secret"
	StaleConfig              Rule = "stale-config"
	WebhookNotReady          Rule = "webhook-not-ready"
	MisleadingWait           Rule = "misleading-wait"
	JobNotAwaited            Rule = "job-not-awaited"
	InsufficientCapacity     Rule = "insufficient-capacity"
	RolloutCannotSurge       Rule = "rollout-cannot-surge"
	BlockedRollout           Rule = "blocked-rollout"
	FieldConflict            Rule = "field-conflict"
	OwnershipConflict        Rule = "ownership-conflict"
	FixedName                Rule = "fixed-name"
	DuplicateObject          Rule = "duplicate-object"
	TooLarge                 Rule = "too-large"
	InvalidName              Rule = "invalid-name"
	InvalidField             Rule = "invalid-field"
	DuplicateKey             Rule = "duplicate-key"
	UnservedAPI              Rule = "unserved-api"
	LeftoverHook             Rule = "leftover-hook"
	QuotaNeedsResources      Rule = "quota-needs-resources"
	StuckFinalizer           Rule = "stuck-finalizer"
	WaveDeadlock             Rule = "wave-deadlock"
	UnorderedRelease         Rule = "unordered-release"
	BrokenDependency         Rule = "broken-dependency"
	SharedObject             Rule = "shared-object"
	MovedObject              Rule = "moved-object"
)

// Rules lists them, in the order in which they are applied.
var Rules = []Rule{
	LateDependency, HookNeedsResource, UnmanagedDependency, PostHookDeadlock, SyncedSecretNeverMounted,
	CRDWithResource, CRDNotUpgraded, ImmutableField, DeletedOnUpgrade, RegeneratedSecret, StaleConfig,
	WebhookNotReady, MisleadingWait, JobNotAwaited, InsufficientCapacity, RolloutCannotSurge,
	BlockedRollout, FieldConflict, OwnershipConflict, FixedName, DuplicateObject, TooLarge, InvalidName, InvalidField,
	DuplicateKey, UnservedAPI, LeftoverHook, QuotaNeedsResources, StuckFinalizer, WaveDeadlock,
	UnorderedRelease, BrokenDependency, SharedObject, MovedObject,
}

// Severity says how sure and how bad a finding is.
type Severity string

// The severities.
const (
	Error   Severity = "error"   // it will fail or lose data
	Warning Severity = "warning" // a race that heals, or something that depends on flags or on the cluster
	Note    Severity = "note"    // a guess at intent
)

// Never is a threshold that no finding reaches.
const Never Severity = "never"

// Rank is higher for the more severe.
func (s Severity) Rank() int { return slices.Index([]Severity{Note, Warning, Error, Never}, s) }
