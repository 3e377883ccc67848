// Package scenario reads scenario files and turns them into cases.
//
// The comment on a field that has a YAML key is that key's description in the schema, so it speaks to the writer of a
// scenario. After changing one, run `make generate`.
package scenario

import (
	"slices"

	"github.com/helm-shoal/shoal/harness/internal/model/chartfile"
	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
)

// FormatVersion is the version of scenario.yaml that this release reads and writes.
const FormatVersion = 1

// Scenario is one pitfall: a chart that shows it, and what people do about it.
type Scenario struct {
	// The version of this format.
	FormatVersion int `yaml:"formatVersion" jsonschema:"enum=1"`
	// Lower-case letters, digits and dashes.
	Name string `yaml:"name"`
	// The pitfall in one line.
	Title string `yaml:"title,omitempty"`
	// What someone saw. The demo opens with it.
	Story string `yaml:"story,omitempty"`
	// Why it happens. The demo gives it after the failure.
	Cause string `yaml:"cause,omitempty"`
	// Words for shoal run --label.
	Labels []string `yaml:"labels,omitempty"`
	// The rules of shoal check that this scenario demonstrates.
	Rules []finding.Rule `yaml:"rules,omitempty"`
	// The folder that holds the charts, relative to this file. The default is this file's.
	Charts string `yaml:"charts,omitempty"`
	// The name of a release whose step gives none. The default is demo.
	Release string `yaml:"release,omitempty"`
	// What the cluster must run for every variant.
	Addons []Addon `yaml:"addons,omitempty"`
	// Images of the local container engine to load into the nodes.
	Images []string `yaml:"images,omitempty"`
	// Names of random values, new for each case and hidden in results. Steps write one as ${secret.NAME}.
	Secrets []string `yaml:"secrets,omitempty"`
	// The CPU that the node has free when a case starts. A ballast pod takes the rest.
	FreeCPU MilliCPU `yaml:"freeCPU,omitempty"`
	// The exact number of nodes that a case's pods can go to.
	Nodes int `yaml:"nodes,omitempty" jsonschema:"minimum=1,maximum=4"`
	// The delay that forces the race, in the install stage of every variant.
	Hold *Hold `yaml:"hold,omitempty"`
	// With this, every fix is also upgraded, rolled back, uninstalled and reinstalled.
	Life *Life `yaml:"life,omitempty"`
	// The broken chart, the attempts and the fixes.
	Variants []Variant `yaml:"variants" jsonschema:"minItems=1"`

	// The files that the steps name, by the name that they use.
	ChartFiles map[string]chartfile.Chart `yaml:"-"`
	Files      map[string][]byte          `yaml:"-"`
	// BuiltIn says that it is one of Shoal's own.
	BuiltIn bool `yaml:"-"`
	// Warnings say, with file and line, what is wrong with a file that opens all the same.
	Warnings []string `yaml:"-"`
}

// Hold delays one request.
type Hold struct {
	// Kind/name. The first request that creates or changes it is held.
	Object string `yaml:"object"`
	// The request goes on when any of these is seen.
	Until []timeline.Pattern `yaml:"until,omitempty"`
	// The longest delay. The default is 60s.
	Limit Duration `yaml:"limit,omitempty"`
	// A quota admits only this many pods until the held request has been answered.
	PodsMeanwhile *int `yaml:"podsMeanwhile,omitempty" jsonschema:"minimum=0"`
}

// Life says how to take a fix through the stages after install.
type Life struct {
	// The values that the upgrade stage changes. With none it is an upgrade to the same chart and values.
	Change Values `yaml:"change,omitempty"`
	// What holds after every stage that leaves the fix installed.
	Working []Step `yaml:"working"`
	// What shows that the change arrived.
	Changed []Step `yaml:"changed,omitempty"`
	// What shows that a rollback undid it.
	Original []Step `yaml:"original,omitempty"`
	// How the from-naive stage gets the naive release. With a change, the default installs the chart naive.
	Naive []Step `yaml:"naive,omitempty"`
	// How the from-previous stage gets the version before this one. The rollback then goes back to that.
	Previous []Step `yaml:"previous,omitempty"`
}

// Role says what a variant is for, and so whether it must fail or work.
type Role string

// The roles of a variant.
const (
	Naive   Role = "naive"   // the pitfall itself; must fail
	Attempt Role = "attempt" // something that people try; must fail
	Fix     Role = "fix"     // must work, through its whole life
	Control Role = "control" // must work, once
)

// Variant is one way of installing the scenario's application.
type Variant struct {
	// Also the chart of a step that names none.
	Name string `yaml:"name"`
	// naive and attempt must fail; fix and control must work.
	Role Role `yaml:"role" jsonschema:"enum=naive,enum=attempt,enum=fix,enum=control"`
	// What the variant does, in one line.
	Summary string `yaml:"summary,omitempty"`
	// Makes a variant that fails a pitfall of its own, with its own page. The first naive one has the scenario's title.
	Title string `yaml:"title,omitempty"`
	// What someone saw of this pitfall. The default is the scenario's story.
	Story string `yaml:"story,omitempty"`
	// Why this pitfall happens. The default is the scenario's cause.
	Cause string `yaml:"cause,omitempty"`
	// How to change this pitfall's chart. The default is the recommended fix.
	Remedy string `yaml:"remedy,omitempty"`
	// Those of the scenario's rules that are about this pitfall.
	Rules []finding.Rule `yaml:"rules,omitempty"`
	// The pitfall that an attempt is meant to cure. The default is the first naive variant.
	For string `yaml:"for,omitempty"`
	// Marks the fix to choose.
	Recommended bool `yaml:"recommended,omitempty"`
	// What a fix or a remedy asks in return, beyond the costs that its stages assert.
	Tradeoff string `yaml:"tradeoff,omitempty"`
	// What this variant needs beyond the scenario's add-ons.
	Addons []Addon `yaml:"addons,omitempty"`
	// Replaces the scenario's number of nodes.
	Nodes int `yaml:"nodes,omitempty" jsonschema:"minimum=1,maximum=4"`
	// Replaces the scenario's hold.
	Hold *Hold `yaml:"hold,omitempty"`
	// Runs without the scenario's hold.
	NoHold bool `yaml:"noHold,omitempty"`
	// Runs the variant under this major alone, whatever --helm says.
	Helm int `yaml:"helm,omitempty" jsonschema:"enum=3,enum=4"`
	// Runs the variant once under each of these, which then does every install, upgrade, rollback and uninstall.
	// The default is helm.
	Deployers []string `yaml:"deployers,omitempty" jsonschema:"enum=helm,enum=flux,enum=argocd"`
	// How the majors of Helm differ here.
	Differs *Differs `yaml:"differs,omitempty"`
	// The install stage.
	Steps []Step `yaml:"steps" jsonschema:"minItems=1"`
	// The way back to health from the state that the steps of a variant that fails have left.
	Rescue *Rescue `yaml:"rescue,omitempty"`
	// The costs of a fix, and stages that it takes in its own way.
	Stages map[StageName]Override `yaml:"stages,omitempty"`
}

// Rescue gets a release that is broken already back to health.
type Rescue struct {
	// What to do, in words.
	Summary string `yaml:"summary"`
	// What is lost or put at risk. Say any loss of data.
	Cost string `yaml:"cost,omitempty"`
	// The rescue stage. Lessons print its actions as commands to type. Leave it out where no command helps.
	Steps []Step `yaml:"steps,omitempty"`
	// Further steps of that stage, which are no advice.
	Afterwards []Step `yaml:"afterwards,omitempty"`
}

// Differs records that Helm 3 and 4 behave differently.
type Differs struct {
	// The difference, for the report.
	Note string `yaml:"note"`
	// The major under which a variant that otherwise fails must work.
	WorksOn int `yaml:"worksOn,omitempty" jsonschema:"enum=3,enum=4"`
}

// Override changes one stage of one fix.
type Override struct {
	// What the fix costs at this stage. expect must assert it.
	Cost string `yaml:"cost,omitempty"`
	// Replaces the stage's actions.
	Steps []Step `yaml:"steps,omitempty"`
	// Replaces the stage's expectations.
	Expect []Step `yaml:"expect,omitempty"`
}

// StageName names a part of a fix's life.
type StageName string

// The stages.
const (
	Install      StageName = "install"
	FromNaive    StageName = "from-naive"
	FromPrevious StageName = "from-previous"
	Upgrade      StageName = "upgrade"
	Rollback     StageName = "rollback"
	Uninstall    StageName = "uninstall"
	Reinstall    StageName = "reinstall"
	Rescuing     StageName = "rescue"
)

// FixStages lists the stages of a fix, in the order of reports.
var FixStages = []StageName{Install, FromNaive, Upgrade, FromPrevious, Rollback, Uninstall, Reinstall}

// StageNames lists every stage.
var StageNames = append(slices.Clone(FixStages), Rescuing)

// Addon is something that the cluster runs for scenarios.
type Addon string

// The add-ons.
const (
	CSI        Addon = "csi"
	Flux       Addon = "flux"
	FluxCancel Addon = "flux-cancel"
	ArgoCD     Addon = "argocd"
	Postgres   Addon = "postgres"
	Storage    Addon = "storage"
	KeyVault   Addon = "azure-keyvault"
)

// Addons lists every add-on.
var Addons = []Addon{CSI, Flux, FluxCancel, ArgoCD, Postgres, Storage, KeyVault}

// Recommended returns the fix to choose: the marked one, else the first, else nil.
func (s *Scenario) Recommended() *Variant {
	for i := range s.Variants {
		if s.Variants[i].Recommended {
			return &s.Variants[i]
		}
	}
	return s.First(Fix)
}

// First returns the first variant with the role, or nil.
func (s *Scenario) First(role Role) *Variant {
	for i := range s.Variants {
		if s.Variants[i].Role == role {
			return &s.Variants[i]
		}
	}
	return nil
}
