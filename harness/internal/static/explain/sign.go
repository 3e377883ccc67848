package explain

import (
	"regexp"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
)

// sign is a piece of an error's text, with what may be behind it, the likeliest first.
type sign struct {
	pattern  string // compiled only when it is needed, since every command would otherwise wait for that
	suspects []suspect
}

// suspect is a pitfall. Its rule is "" where none can find it, and its scenario is "" where that is the rule's own.
type suspect struct {
	rule     finding.Rule
	scenario string
}

func when(text string, suspects ...suspect) sign {
	return sign{text, suspects}
}

// find gives the part of the text that the sign matches, or "".
func (s sign) find(text string) string {
	return regexp.MustCompile("(?i)" + s.pattern).FindString(text)
}

func of(rule finding.Rule) suspect { return suspect{rule: rule} }

var (
	pendingRelease = suspect{scenario: "pending-release"}
	stuckSet       = suspect{scenario: "statefulset-stuck"}
	firstSync      = suspect{finding.HookNeedsResource, "argocd-first-sync"}
	jobAsHook      = suspect{finding.HookNeedsResource, "job-ordering"}
)

// signs are the words of Helm, Kubernetes, Flux and Argo CD that point to few causes. A quote may come escaped.
var signs = []sign{
	when(`secretproviderclass.*not found`, of(finding.LateDependency), suspect{finding.LateDependency, "deployers"}),
	when(`failed to mount secrets store objects`, suspect{scenario: "keyvault-secrets"}),
	when(`MountVolume\.SetUp failed.*: (secret|configmap) \S+ not found`,
		of(finding.PostHookDeadlock), of(finding.HookNeedsResource), of(finding.UnorderedRelease)),
	when(`\b(secret|configmap) \S+ not found|CreateContainerConfigError|couldn't find key \S+ in (secret|configmap)`,
		of(finding.HookNeedsResource), of(finding.UnorderedRelease), of(finding.WaveDeadlock),
		of(finding.SyncedSecretNeverMounted), jobAsHook),
	when(`error looking up service account`, of(finding.HookNeedsResource), firstSync),
	when(`persistentvolumeclaim \S+ (not found|is being deleted)`,
		of(finding.DeletedOnUpgrade), of(finding.UnmanagedDependency)),
	when(`relation \S+ does not exist|table \S+ doesn't exist|no such table`, of(finding.JobNotAwaited)),
	when(`must be logged in to the server|serviceaccount UID \S+ does not match`, of(finding.UnmanagedDependency)),
	when(`401 Unauthorized|password authentication failed|access denied for user|WRONGPASS`,
		of(finding.RegeneratedSecret), suspect{finding.RegeneratedSecret, "argocd-lookup"}),

	when(`another operation \(install/upgrade/rollback\) is in progress|pending-(install|upgrade|rollback)\b`,
		pendingRelease, of(finding.InsufficientCapacity)),
	when(`release has no 0 version`, pendingRelease),
	when(`has no deployed releases`, pendingRelease, of(finding.StuckFinalizer)),
	when(`cannot be imported into the current release|invalid ownership metadata`,
		of(finding.OwnershipConflict), of(finding.FixedName), of(finding.SharedObject)),
	when(`hook.* failed.*(already exists|spec\.template: Invalid value)|jobs\.batch \S+ already exists`,
		of(finding.LeftoverHook)),
	when(`\S+ \\?"\S+" already exists`, of(finding.DuplicateObject), of(finding.LeftoverHook)),
	when(`jobs\.batch \S+ not found`, of(finding.MisleadingWait)),
	when(`PVC is not Bound|waiting for first consumer`, of(finding.MisleadingWait), of(finding.WaveDeadlock)),

	when(`field is immutable|updates to statefulset spec for fields other than|may not change once set|`+
		`cannot change roleRef|spec is immutable|field can not be less than|pod updates may not change`,
		of(finding.ImmutableField)),
	when(`Apply failed with \d+ conflict|conflict occurred while applying`, of(finding.FieldConflict)),
	when(`cannot use server-side apply and force replace`, of(finding.FieldConflict), of(finding.ImmutableField)),
	when("may not be specified when strategy `?type",
		of(finding.FieldConflict), of(finding.InvalidField), of(finding.BlockedRollout)),
	when(`cannot unmarshal \w+ into Go struct field|expected \w+, got &?value`, of(finding.InvalidField)),
	when(`field not declared in schema|unknown field \\?"`, of(finding.InvalidField), of(finding.CRDNotUpgraded)),
	when(`duplicate entries for key|mapping key \S+ already defined|does not contain declared merge key`,
		of(finding.DuplicateKey)),
	when(`no matches for kind|ensure CRDs are installed first|could not find the requested resource|`+
		`Kubernetes API could not find`,
		of(finding.UnservedAPI), of(finding.CRDWithResource), of(finding.UnorderedRelease)),
	when(`Too long: (may not be more|must have at most)|request entity too large|request is too large`, of(finding.TooLarge)),
	when(`must be no more than \d+ (characters|bytes)|a valid label must be|RFC 1123`, of(finding.InvalidName)),
	when(`failed calling webhook`, of(finding.WebhookNotReady), of(finding.UnorderedRelease)),

	when(`Insufficient (cpu|memory)`, of(finding.InsufficientCapacity), of(finding.RolloutCannotSurge)),
	when(`exceeded quota`, suspect{finding.RolloutCannotSurge, "blocked-rollout"}, of(finding.InsufficientCapacity)),
	when(`failed quota: .*must specify`, of(finding.QuotaNeedsResources)),
	when(`Multi-Attach error|free ports for the requested pod ports|ReadWriteOncePod access mode|`+
		`match pod anti-affinity rules|is locked by|Pending termination`, of(finding.BlockedRollout)),

	when(`uninstallation completed with|still exists\. status: Terminating|pre-delete`,
		of(finding.StuckFinalizer), of(finding.HookNeedsResource)),
	when(`DependencyNotReady|dependency \S+ is not ready|unable to get \S+ dependency`, of(finding.BrokenDependency)),
	when(`waiting for completion of hook`, firstSync, of(finding.PostHookDeadlock)),
	when(`waiting for healthy state of`, of(finding.WaveDeadlock)),
	when(`StatefulSet/\S+ not ready`, stuckSet),
}

// unreachable is a timeout that says nothing of a chart.
var unreachable = when(`cluster unreachable|unable to connect to the server|failed to (download|fetch)`)

// faintSigns fit many causes, and count only where no sign does. Two pitfalls give no error, and go by what people say.
var faintSigns = []sign{
	when(`(failed pre-\w+|pre-\w+ hooks failed).*(timed out|deadline exceeded)`,
		of(finding.HookNeedsResource), of(finding.QuotaNeedsResources), of(finding.UnmanagedDependency), jobAsHook),
	when(`(failed post-\w+|post-\w+ hooks failed).*(timed out|deadline exceeded)`,
		of(finding.HookNeedsResource), of(finding.QuotaNeedsResources), of(finding.LeftoverHook)),
	when(`BackoffLimitExceeded|Job Failed`, of(finding.LeftoverHook), of(finding.StuckFinalizer)),
	when(`timed out waiting for the condition|deadline exceeded|timeout waiting for|exceed context deadline`,
		of(finding.InsufficientCapacity), of(finding.BlockedRollout), of(finding.PostHookDeadlock),
		of(finding.MisleadingWait), stuckSet),
	when(`RetriesExceeded|retries exhausted`, of(finding.UnorderedRelease), of(finding.InsufficientCapacity)),
	when(`Readiness probe failed`, of(finding.MisleadingWait)),
	when(`(config|secret).*(not|n't|never) (restart|reload|pick|updat|roll)|pods? (\w+ )?(not|n't) restart|old (config|value)`,
		of(finding.StaleConfig)),
	when(`upgrade.*(deleted|lost|gone|disappear)|(deleted|lost|gone|disappear).*upgrade`, of(finding.DeletedOnUpgrade)),
}
