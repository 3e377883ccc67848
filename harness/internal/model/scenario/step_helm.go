package scenario

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// Operation is one call of Helm.
type Operation struct {
	Source `yaml:",inline"`
	// Has Flux or Argo CD do it from a commit, and waits for the result.
	Via Via `yaml:"via,omitempty" jsonschema:"enum=flux,enum=argocd"`
	// --wait.
	Wait bool `yaml:"wait,omitempty"`
	// --wait-for-jobs.
	WaitForJobs bool `yaml:"waitForJobs,omitempty"`
	// --timeout. The default is 2m.
	Timeout Duration `yaml:"timeout,omitempty"`
	// --take-ownership.
	TakeOwnership bool `yaml:"takeOwnership,omitempty"`
	// --force-conflicts of Helm 4.
	ForceConflicts bool `yaml:"forceConflicts,omitempty"`
	// --atomic, which Helm 4 calls --rollback-on-failure. It implies --wait.
	Atomic bool `yaml:"atomic,omitempty"`
	// --cleanup-on-fail, for an upgrade or a rollback.
	CleanupOnFail bool `yaml:"cleanupOnFail,omitempty"`
	// --reuse-values, for an upgrade.
	ReuseValues bool `yaml:"reuseValues,omitempty"`
	// --force, which Helm 4 calls --force-replace and takes only with clientSide.
	Force bool `yaml:"force,omitempty"`
	// --server-side=false of Helm 4.
	ClientSide bool `yaml:"clientSide,omitempty"`
	// The revision to roll back to. The default is the one before.
	Revision int `yaml:"revision,omitempty" jsonschema:"minimum=1"`
	// Goes on to the next step while Helm runs.
	Background bool `yaml:"background,omitempty"`
	// Runs Helm in the background in a process of its own, for a kill step.
	Killable bool `yaml:"killable,omitempty"`
	// Refuses the operation if shoal check finds an error, such as pods that do not fit the node.
	Preflight bool `yaml:"preflight,omitempty"`
	// Fails the operation as soon as its pods are stuck for good, and not only at its timeout.
	GiveUp bool `yaml:"giveUp,omitempty"`
	// Swaps every container for a placeholder, as shoal prove --stub-images does.
	StubImages bool `yaml:"stubImages,omitempty"`
}

func (o *Operation) describe(verb string) []string {
	if o.Via != ViaHelm {
		return append([]string{"have", o.Via.Controller(), verb, o.Release, o.ChartName()}, o.Set.Assignments()...)
	}
	return append([]string{"helm", verb, o.Release, o.ChartName()}, o.flags()...)
}

// ForHelm returns the step without the flags that the major does not have, and so ignores.
func (s Step) ForHelm(major int) Step {
	if major != 3 {
		return s
	}
	for _, op := range []**Operation{&s.Install, &s.Upgrade, &s.Rollback} {
		if *op != nil {
			own := **op
			own.ClientSide = false
			own.ForceConflicts = false
			*op = &own
		}
	}
	return s
}

func (o *Operation) flags() []string {
	var flags []string
	addIf := func(isGiven bool, flag string) {
		if isGiven {
			flags = append(flags, flag)
		}
	}
	addIf(o.Revision != 0, fmt.Sprint(o.Revision))
	for _, file := range o.Values {
		flags = append(flags, "-f", file)
	}
	for _, assignment := range o.Set.Assignments() {
		flags = append(flags, "--set", assignment)
	}
	addIf(o.Wait, "--wait")
	addIf(o.WaitForJobs, "--wait-for-jobs")
	addIf(o.TakeOwnership, "--take-ownership")
	addIf(o.ForceConflicts, "--force-conflicts")
	addIf(o.Atomic, "--atomic")
	addIf(o.CleanupOnFail, "--cleanup-on-fail")
	addIf(o.ReuseValues, "--reuse-values")
	addIf(o.Force, "--force")
	addIf(o.ClientSide, "--server-side=false")
	if o.Timeout != 0 {
		flags = append(flags, "--timeout", o.Timeout.String())
	}
	return flags
}

func (o *Operation) validate(v *validator, step placedStep) {
	o.Release = cmp.Or(o.Release, v.s.Release)
	o.Background = o.Background || o.Killable
	checkRelease(step.at.Key("release"), o.Release)
	o.checkFlags(step)
	o.checkController(v, step)
	if step.Source() != nil {
		v.source(step.at, &o.Source)
	}
}

// checkFlags refuses those that the step's helm command does not have.
func (o *Operation) checkFlags(step placedStep) {
	namesChart := o.ChartName() != "" || len(o.Values)+len(o.Set) > 0 || o.Preflight || o.TakeOwnership
	if step.Source() == nil && namesChart {
		step.at.Problemf("%s takes no chart, values, set, preflight or takeOwnership", step.Verb())
	}
	if o.Revision < 0 || o.Revision > 0 && step.Rollback == nil {
		step.at.Key("revision").Problemf("revision belongs to rollback, and is counted from 1")
	}
	belongsTo := func(key string, isGiven bool, verbs ...string) {
		if isGiven && !slices.Contains(verbs, step.Verb()) {
			step.at.Key(key).Problemf("%s belongs to %s", key, plain.SeriesOf(verbs))
		}
	}
	belongsTo("atomic", o.Atomic, "install", "upgrade")
	belongsTo("cleanupOnFail", o.CleanupOnFail, "upgrade", "rollback")
	belongsTo("reuseValues", o.ReuseValues, "upgrade")
	belongsTo("force", o.Force, "install", "upgrade", "rollback")
	belongsTo("clientSide", o.ClientSide, "install", "upgrade", "rollback")
}

// checkController refuses what only the helm command can do, in a step that a controller carries out.
func (o *Operation) checkController(v *validator, step placedStep) {
	vias := v.variant.Vias()
	if o.Via != ViaHelm {
		oneOf(step.at.Key("via"), "via", o.Via, ViaFlux, ViaArgoCD)
		vias = []Via{o.Via}
		if addon := o.Via.Addon(); v.variant.Role != "" && addon != "" && !v.hasAddon(addon) {
			step.at.Key("via").Problemf("via: %s needs the add-on %s", o.Via, addon)
		}
	} else if len(v.variant.Deployers) == 0 {
		return
	}
	portable := Operation{
		Source:      o.Source,
		Via:         o.Via,
		Wait:        o.Wait,
		WaitForJobs: o.WaitForJobs,
		Timeout:     o.Timeout,
		Revision:    o.Revision,
		Background:  o.Background,
		StubImages:  o.StubImages,
		GiveUp:      o.GiveUp,
	}
	isPortable := step.Test == nil && reflect.DeepEqual(*o, portable)
	for _, via := range vias {
		if via.Controller() != "" && !isPortable {
			step.at.Problemf("%s runs no test, and of Helm's flags takes only wait, waitForJobs and timeout", via.Controller())
		}
	}
}

// Kill names the release whose client is killed.
type Kill struct {
	// The release's name.
	Release string `yaml:"release,omitempty"`
}

func (k *Kill) describe(string) []string { return []string{"kill -KILL the Helm client of", k.Release} }

func (k *Kill) validate(v *validator, step placedStep) {
	k.Release = cmp.Or(k.Release, v.s.Release)
	startsTheClient := func(s Step) bool {
		op := s.Operation()
		return op != nil && op.Killable && op.Release == k.Release
	}
	if !slices.ContainsFunc(step.earlier, startsTheClient) {
		step.at.Problemf("no earlier step runs release %q with killable: true", k.Release)
	}
}
