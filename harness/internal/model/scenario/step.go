package scenario

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
)

// Step is one action or one expectation.
type Step struct {
	Install   *Operation `yaml:"install,omitempty" jsonschema_description:"helm install."`
	Upgrade   *Operation `yaml:"upgrade,omitempty" jsonschema_description:"helm upgrade --install. Values are not carried over."`
	Rollback  *Operation `yaml:"rollback,omitempty" jsonschema_description:"helm rollback."`
	Uninstall *Operation `yaml:"uninstall,omitempty" jsonschema_description:"helm uninstall."`
	Test      *Operation `yaml:"test,omitempty" jsonschema_description:"helm test."`
	Commit    *Commit    `yaml:"commit,omitempty" jsonschema_description:"Pushes a chart and its HelmRelease to Git, for Flux to act on."`
	Apply     *Apply     `yaml:"apply,omitempty" jsonschema_description:"Applies manifests without Helm, as kubectl apply --server-side does."`
	Delete    *Target    `yaml:"delete,omitempty" jsonschema_description:"Deletes an object or one pod, and waits until it is gone."`
	Scale     *Scale     `yaml:"scale,omitempty" jsonschema_description:"kubectl scale, under a field manager of its own."`
	Patch     *Patch     `yaml:"patch,omitempty" jsonschema_description:"kubectl patch, under a field manager of its own."`
	Kill      *Kill      `yaml:"kill,omitempty" jsonschema_description:"Sends SIGKILL to the Helm client of a killable step."`
	Vault     *Vault     `yaml:"vault,omitempty" jsonschema_description:"Stores a new version of a secret in the Key Vault emulator."`
	Disturb   *Disturb   `yaml:"disturb,omitempty" jsonschema_description:"Delays or refuses one request of the steps that follow, or kills its client."`
	Recover   *Recover   `yaml:"recover,omitempty" jsonschema_description:"Clears a pending release record, as an operator would. The step before it may fail."`
	Settle    *Settle    `yaml:"settle,omitempty" jsonschema_description:"Waits until the objects have come to rest, and records what each has come to."`

	Symptom *Check `yaml:"symptom,omitempty" jsonschema_description:"The named reason for which the variant fails. It must be seen."`
	Expect  *Check `yaml:"expect,omitempty" jsonschema_description:"A fact that must be seen."`
	Never   *Check `yaml:"never,omitempty" jsonschema_description:"A fact that must not be seen up to the end of this step."`
	Require *Check `yaml:"require,omitempty" jsonschema_description:"A fact without which the case proves nothing. If it is not seen, the verdict is error."`

	Only    int  `yaml:"only,omitempty" jsonschema:"enum=3,enum=4" jsonschema_description:"Runs the step under this major of Helm only."`
	Forcing bool `yaml:"forcing,omitempty" jsonschema_description:"The step serves to force a race, and --no-hold leaves it out."`
}

// Source is a chart with its release's name and values.
type Source struct {
	Release string   `yaml:"release,omitempty" jsonschema_description:"The release's name."`
	Chart   string   `yaml:"chart,omitempty" jsonschema_description:"A folder or archive in the charts folder. The default is the variant's name."`
	Values  []string `yaml:"values,omitempty" jsonschema_description:"Values files, relative to the scenario."`
	Set     Values   `yaml:"set,omitempty" jsonschema_description:"Values, as with --set."`
}

// Operation is one call of Helm.
type Operation struct {
	Source         `yaml:",inline"`
	Via            Via      `yaml:"via,omitempty" jsonschema:"enum=flux,enum=argocd" jsonschema_description:"Has Flux or Argo CD do it from a commit, and waits for the result."`
	Wait           bool     `yaml:"wait,omitempty" jsonschema_description:"--wait."`
	WaitForJobs    bool     `yaml:"waitForJobs,omitempty" jsonschema_description:"--wait-for-jobs."`
	Timeout        Duration `yaml:"timeout,omitempty" jsonschema_description:"--timeout. The default is 2m."`
	TakeOwnership  bool     `yaml:"takeOwnership,omitempty" jsonschema_description:"--take-ownership."`
	ForceConflicts bool     `yaml:"forceConflicts,omitempty" jsonschema_description:"--force-conflicts of Helm 4."`
	Atomic         bool     `yaml:"atomic,omitempty" jsonschema_description:"--atomic, which Helm 4 calls --rollback-on-failure. It implies --wait."`
	CleanupOnFail  bool     `yaml:"cleanupOnFail,omitempty" jsonschema_description:"--cleanup-on-fail, for an upgrade or a rollback."`
	Force          bool     `yaml:"force,omitempty" jsonschema_description:"--force, which Helm 4 calls --force-replace and takes only with clientSide."`
	ClientSide     bool     `yaml:"clientSide,omitempty" jsonschema_description:"--server-side=false of Helm 4."`
	Revision       int      `yaml:"revision,omitempty" jsonschema:"minimum=1" jsonschema_description:"The revision to roll back to. The default is the one before."`
	Background     bool     `yaml:"background,omitempty" jsonschema_description:"Goes on to the next step while Helm runs."`
	Killable       bool     `yaml:"killable,omitempty" jsonschema_description:"Runs Helm in the background in a process of its own, for a kill step."`
	Preflight      bool     `yaml:"preflight,omitempty" jsonschema_description:"Refuses the operation if shoal check finds an error, such as pods that do not fit the node."`
	StubImages     bool     `yaml:"stubImages,omitempty" jsonschema_description:"Swaps every container for a placeholder, as shoal prove --stub-images does."`
}

// Commit is one commit to the case's Git repository.
type Commit struct {
	Source         `yaml:",inline"`
	Timeout        Duration `yaml:"timeout,omitempty" jsonschema_description:"The HelmRelease's spec.timeout. The default is 2m."`
	UpgradeTimeout Duration `yaml:"upgradeTimeout,omitempty" jsonschema_description:"The HelmRelease's spec.upgrade.timeout. The default is its timeout."`
	DependsOn      []string `yaml:"dependsOn,omitempty" jsonschema_description:"The releases in the HelmRelease's spec.dependsOn."`
	Remove         bool     `yaml:"remove,omitempty" jsonschema_description:"Takes the HelmRelease out of Git, so that Flux uninstalls it."`
}

// Apply is manifests that are sent without Helm.
type Apply struct {
	Source `yaml:",inline"`
	File   string   `yaml:"file,omitempty" jsonschema_description:"A file of manifests, relative to the scenario, in place of a chart."`
	First  []string `yaml:"first,omitempty" jsonschema_description:"Kinds to send before the rest."`
}

// Target is an object, or one pod of a workload.
type Target struct {
	Of         string `yaml:"of" jsonschema_description:"Kind/name."`
	Pod        int    `yaml:"pod,omitempty" jsonschema:"minimum=1" jsonschema_description:"The workload's nth pod, in place of the workload."`
	Background bool   `yaml:"background,omitempty" jsonschema_description:"Goes on to the next step while the object is being deleted."`
}

// Kill names the release whose client is killed.
type Kill struct {
	Release string `yaml:"release,omitempty" jsonschema_description:"The release's name."`
}

// Vault is a secret in the Key Vault emulator.
type Vault struct {
	Name  string `yaml:"name" jsonschema_description:"The secret's name. Cases share the vault, so begin it with ${namespace}."`
	Value string `yaml:"value" jsonschema_description:"Its value, usually ${secret.NAME}."`
}

// Check is an expectation. It looks at what happened since the action before it began.
type Check struct {
	timeline.Pattern `yaml:",inline"`

	Field   string            `yaml:"field,omitempty" jsonschema_description:"For read: a JSONPath such as .spec.replicas, whose value becomes the text."`
	Command []string          `yaml:"command,omitempty" jsonschema_description:"For exec: the command."`
	Value   string            `yaml:"value,omitempty" jsonschema_description:"For search: what to look for."`
	Before  *timeline.Pattern `yaml:"before,omitempty" jsonschema_description:"The fact must come before this one. Seeing this one first ends the wait."`
	Within  Duration          `yaml:"within,omitempty" jsonschema_description:"How long to wait for the fact. The default is 90s."`
	For     Duration          `yaml:"for,omitempty" jsonschema_description:"For never: how much longer to keep watching."`
	Since   string            `yaml:"since,omitempty" jsonschema:"enum=start" jsonschema_description:"start looks back to the start of the stage."`
	Measure string            `yaml:"measure,omitempty" jsonschema_description:"Records under this name the seconds from the first symptom to this fact."`

	doubt string // why the check could not fail, with its file and line
}

// Verbs lists the actions and expectations that the step holds. A valid step holds one.
func (s Step) Verbs() []string {
	var verbs []string
	for _, verb := range []struct {
		key  string
		held bool
	}{
		{"install", s.Install != nil}, {"upgrade", s.Upgrade != nil},
		{"rollback", s.Rollback != nil}, {"uninstall", s.Uninstall != nil}, {"test", s.Test != nil},
		{"commit", s.Commit != nil}, {"apply", s.Apply != nil}, {"delete", s.Delete != nil},
		{"scale", s.Scale != nil}, {"patch", s.Patch != nil}, {"kill", s.Kill != nil}, {"vault", s.Vault != nil},
		{"disturb", s.Disturb != nil}, {"recover", s.Recover != nil}, {"settle", s.Settle != nil},
		{"symptom", s.Symptom != nil}, {"expect", s.Expect != nil},
		{"never", s.Never != nil}, {"require", s.Require != nil},
	} {
		if verb.held {
			verbs = append(verbs, verb.key)
		}
	}
	return verbs
}

// Verb is the key of a valid step.
func (s Step) Verb() string { return s.Verbs()[0] }

// Operation returns the step's call of Helm, or nil.
func (s Step) Operation() *Operation {
	return cmp.Or(s.Install, s.Upgrade, s.Rollback, s.Uninstall, s.Test)
}

// Check returns the step's expectation, or nil for an action.
func (s Step) Check() *Check { return cmp.Or(s.Symptom, s.Expect, s.Never, s.Require) }

// Source returns the chart that the step sends to the cluster, or nil.
func (s Step) Source() *Source {
	switch op := cmp.Or(s.Install, s.Upgrade); {
	case op != nil:
		return &op.Source
	case s.Commit != nil && !s.Commit.Remove:
		return &s.Commit.Source
	case s.Apply != nil && s.Apply.File == "":
		return &s.Apply.Source
	}
	return nil
}

// String says the step as the nearest command, or the expectation in words.
func (s Step) String() string {
	words := []string{s.Verb()}
	switch op := s.Operation(); {
	case s.Check() != nil:
		words = append(words, s.Check().String())
	case op != nil && op.Via != ViaHelm:
		words = slices.Concat([]string{"have", op.Via.Controller(), s.Verb(), op.Release, op.Chart}, op.Set.Assignments())
	case op != nil:
		words = append([]string{"helm", s.Verb(), op.Release, op.Chart}, op.flags()...)
	case s.Commit != nil && s.Commit.Remove:
		words = []string{"commit the removal of HelmRelease/" + s.Commit.Release}
	case s.Commit != nil:
		words = append([]string{"commit", s.Commit.Chart}, s.Commit.Set.Assignments()...)
		words = append(words, s.Commit.timeouts())
		if len(s.Commit.DependsOn) > 0 {
			words = append(words, "with dependsOn", strings.Join(s.Commit.DependsOn, ", "))
		}
	case s.Apply != nil:
		words = []string{"kubectl apply -f", s.Apply.File, s.Apply.Chart}
	case s.Delete != nil:
		words = append(words, timeline.Entry{Object: s.Delete.Of, Owner: s.Delete.Of, Pod: s.Delete.Pod}.Subject())
	case s.Scale != nil:
		return s.Scale.String()
	case s.Patch != nil:
		return s.Patch.String()
	case s.Kill != nil:
		words = []string{"kill -KILL the Helm client of", s.Kill.Release}
	case s.Disturb != nil:
		return s.Disturb.String()
	case s.Recover != nil:
		words = []string{"clear any pending record of", s.Recover.Release}
	case s.Settle != nil:
		return "wait until everything has settled"
	case s.Vault != nil:
		words = []string{"store", s.Vault.Name, "in the vault"}
	}
	return strings.Join(slices.DeleteFunc(words, func(w string) bool { return w == "" }), " ")
}

func (c *Commit) timeouts() string {
	switch {
	case c.Timeout != 0 && c.UpgradeTimeout != 0:
		return fmt.Sprintf("(timeout %s, and %s for an upgrade)", c.Timeout, c.UpgradeTimeout)
	case c.UpgradeTimeout != 0:
		return fmt.Sprintf("(timeout %s for an upgrade)", c.UpgradeTimeout)
	case c.Timeout != 0:
		return fmt.Sprintf("(timeout %s)", c.Timeout)
	}
	return ""
}

func (o *Operation) flags() []string {
	var flags []string
	if o.Revision != 0 {
		flags = append(flags, fmt.Sprint(o.Revision))
	}
	for _, file := range o.Values {
		flags = append(flags, "-f "+file)
	}
	for _, assignment := range o.Set.Assignments() {
		flags = append(flags, "--set "+assignment)
	}
	for _, flag := range []struct {
		on   bool
		text string
	}{
		{o.Wait, "--wait"}, {o.WaitForJobs, "--wait-for-jobs"}, {o.TakeOwnership, "--take-ownership"},
		{o.ForceConflicts, "--force-conflicts"}, {o.Atomic, "--atomic"}, {o.CleanupOnFail, "--cleanup-on-fail"},
		{o.Force, "--force"}, {o.ClientSide, "--server-side=false"}, {o.Timeout != 0, fmt.Sprint("--timeout ", o.Timeout)},
	} {
		if flag.on {
			flags = append(flags, flag.text)
		}
	}
	return flags
}
