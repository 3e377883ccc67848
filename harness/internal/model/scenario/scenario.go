// Package scenario reads scenario files and turns them into cases.
package scenario

import (
	"github.com/helm-shoal/shoal/harness/internal/model/chartfile"
	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
)

// FormatVersion is the version of scenario.yaml that this release reads and writes.
const FormatVersion = 1

// Scenario is one pitfall: a chart that shows it, and what people do about it.
type Scenario struct {
	FormatVersion int            `yaml:"formatVersion" jsonschema:"enum=1" jsonschema_description:"The version of this format."`
	Name          string         `yaml:"name" jsonschema_description:"Lower-case letters, digits and dashes."`
	Title         string         `yaml:"title,omitempty" jsonschema_description:"The pitfall in one line."`
	Story         string         `yaml:"story,omitempty" jsonschema_description:"What someone saw. The demo opens with it."`
	Cause         string         `yaml:"cause,omitempty" jsonschema_description:"Why it happens. The demo gives it after the failure."`
	Labels        []string       `yaml:"labels,omitempty" jsonschema_description:"Words for shoal run --label."`
	Rules         []finding.Rule `yaml:"rules,omitempty" jsonschema_description:"The rules of shoal check that this scenario demonstrates."`
	Charts        string         `yaml:"charts,omitempty" jsonschema_description:"The folder that holds the charts, relative to this file. The default is this file's."`
	Release       string         `yaml:"release,omitempty" jsonschema_description:"The name of a release whose step gives none. The default is demo."`
	Addons        []Addon        `yaml:"addons,omitempty" jsonschema_description:"What the cluster must run for every variant."`
	Images        []string       `yaml:"images,omitempty" jsonschema_description:"Images of the local container engine to load into the nodes."`
	Secrets       []string       `yaml:"secrets,omitempty" jsonschema_description:"Names of random values, new for each case and hidden in results. Steps write one as ${secret.NAME}."`
	FreeCPU       MilliCPU       `yaml:"freeCPU,omitempty" jsonschema_description:"The CPU that the node has free when a case starts. A ballast pod takes the rest."`
	Nodes         int            `yaml:"nodes,omitempty" jsonschema:"minimum=1,maximum=4" jsonschema_description:"The exact number of nodes that a case's pods can go to."`
	Hold          *Hold          `yaml:"hold,omitempty" jsonschema_description:"The delay that forces the race, in the install stage of every variant."`
	Life          *Life          `yaml:"life,omitempty" jsonschema_description:"With this, every fix is also upgraded, rolled back, uninstalled and reinstalled."`
	Variants      []Variant      `yaml:"variants" jsonschema:"minItems=1" jsonschema_description:"The broken chart, the attempts and the fixes."`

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
	Object        string             `yaml:"object" jsonschema_description:"Kind/name. The first request that creates or changes it is held."`
	Until         []timeline.Pattern `yaml:"until,omitempty" jsonschema_description:"The request goes on when any of these is seen."`
	Limit         Duration           `yaml:"limit,omitempty" jsonschema_description:"The longest delay. The default is 60s."`
	PodsMeanwhile *int               `yaml:"podsMeanwhile,omitempty" jsonschema:"minimum=0" jsonschema_description:"A quota admits only this many pods until the held request has been answered."`
}

// Life says how to take a fix through the stages after install.
type Life struct {
	Change   Values `yaml:"change" jsonschema_description:"The values that the upgrade stage changes."`
	Working  []Step `yaml:"working" jsonschema_description:"What holds after every stage that leaves the fix installed."`
	Changed  []Step `yaml:"changed,omitempty" jsonschema_description:"What shows that the change arrived."`
	Original []Step `yaml:"original,omitempty" jsonschema_description:"What shows that a rollback undid it."`
	Naive    []Step `yaml:"naive,omitempty" jsonschema_description:"How the from-naive stage gets the naive release. The default installs the chart naive."`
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
	Name        string                 `yaml:"name" jsonschema_description:"Also the chart of a step that names none."`
	Role        Role                   `yaml:"role" jsonschema:"enum=naive,enum=attempt,enum=fix,enum=control" jsonschema_description:"naive and attempt must fail; fix and control must work."`
	Summary     string                 `yaml:"summary,omitempty" jsonschema_description:"What the variant does, in one line."`
	Recommended bool                   `yaml:"recommended,omitempty" jsonschema_description:"Marks the fix to choose."`
	Tradeoff    string                 `yaml:"tradeoff,omitempty" jsonschema_description:"What a fix asks in return, beyond the costs that its stages assert."`
	Addons      []Addon                `yaml:"addons,omitempty" jsonschema_description:"What this variant needs beyond the scenario's add-ons."`
	Nodes       int                    `yaml:"nodes,omitempty" jsonschema:"minimum=1,maximum=4" jsonschema_description:"Replaces the scenario's number of nodes."`
	Hold        *Hold                  `yaml:"hold,omitempty" jsonschema_description:"Replaces the scenario's hold."`
	NoHold      bool                   `yaml:"noHold,omitempty" jsonschema_description:"Runs without the scenario's hold."`
	Helm        int                    `yaml:"helm,omitempty" jsonschema:"enum=3,enum=4" jsonschema_description:"Runs the variant under this major alone, whatever --helm says."`
	Deployers   []string               `yaml:"deployers,omitempty" jsonschema:"enum=helm,enum=flux,enum=argocd" jsonschema_description:"Runs the variant once under each of these, which then does every install, upgrade, rollback and uninstall. The default is helm."`
	Differs     *Differs               `yaml:"differs,omitempty" jsonschema_description:"How the majors of Helm differ here."`
	Steps       []Step                 `yaml:"steps" jsonschema:"minItems=1" jsonschema_description:"The install stage."`
	Stages      map[StageName]Override `yaml:"stages,omitempty" jsonschema_description:"The costs of a fix, and stages that it takes in its own way."`
}

// Differs records that Helm 3 and 4 behave differently.
type Differs struct {
	Note    string `yaml:"note" jsonschema_description:"The difference, for the report."`
	WorksOn int    `yaml:"worksOn,omitempty" jsonschema:"enum=3,enum=4" jsonschema_description:"The major under which a variant that otherwise fails must work."`
}

// Override changes one stage of one fix.
type Override struct {
	Cost   string `yaml:"cost,omitempty" jsonschema_description:"What the fix costs at this stage. expect must assert it."`
	Steps  []Step `yaml:"steps,omitempty" jsonschema_description:"Replaces the stage's actions."`
	Expect []Step `yaml:"expect,omitempty" jsonschema_description:"Replaces the stage's expectations."`
}

// StageName names a part of a fix's life.
type StageName string

// The stages.
const (
	Install   StageName = "install"
	FromNaive StageName = "from-naive"
	Upgrade   StageName = "upgrade"
	Rollback  StageName = "rollback"
	Uninstall StageName = "uninstall"
	Reinstall StageName = "reinstall"
)

// StageNames lists every stage, in the order of reports.
var StageNames = []StageName{Install, FromNaive, Upgrade, Rollback, Uninstall, Reinstall}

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
