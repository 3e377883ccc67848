// Package deployer installs, upgrades, rolls back and removes releases on a cluster, as each deployer does it. The
// runner asks a Deployer, and never which one it has. Package static/deployer is the half that needs no cluster.
package deployer

import (
	"context"

	"github.com/helm-shoal/shoal/harness/internal/live/gitops"
	"github.com/helm-shoal/shoal/harness/internal/live/helm"
	"github.com/helm-shoal/shoal/harness/internal/live/proxy"
	"github.com/helm-shoal/shoal/harness/internal/live/rig"
	"github.com/helm-shoal/shoal/harness/internal/model/chartfile"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
)

// Deployer acts in one case's namespace.
type Deployer interface {
	// Deploy carries out the order, and writes into the timeline what came of it. A release that fails is such a fact.
	// An error means that Shoal could not do its own part.
	Deploy(ctx context.Context, order Order) error
	// Reconcile has the deployer look at the cluster now, after someone else has changed it.
	Reconcile(ctx context.Context) error
	// Recover does what a person must before the release can be tried again, after its client has died.
	Recover(ctx context.Context, release string) error
	// Leave lets a controller go on without the rig's proxy, in a case that stays in the cluster.
	Leave(ctx context.Context) error
}

// Order is a step that deploys, with the files that it names made ready for the case.
type Order struct {
	scenario.Step
	Number    int // of the step in its stage, from 1
	Major     int // of Helm
	Chart     chartfile.Chart
	Values    chartfile.Values
	Manifests []byte // in place of a chart
}

// Setting is what the deployers of a case work with.
type Setting struct {
	Rig *rig.Rig
	Git *gitops.Repository
	// Relay gives the rig's proxy as a pod reaches it.
	Relay     func(context.Context) (proxy.Endpoint, error)
	FluxShard string
	// BuiltIn promises that the charts are Shoal's own: well formed, and with no object in another namespace.
	BuiltIn bool
	// StubImage replaces every container of an order that asks for stubs.
	StubImage string
	// Preflight is asked about an order that says so. It returns the reason to refuse it, or "".
	Preflight func(context.Context, helm.Request) (string, error)
}

// All returns every deployer, by its name.
func All(s Setting) map[scenario.Via]Deployer {
	return map[scenario.Via]Deployer{
		scenario.ViaHelm:    helmSDK{command{s}},
		scenario.ViaFlux:    newFlux(s),
		scenario.ViaArgoCD:  newArgoCD(s),
		scenario.ViaKubectl: kubectl{command{s}},
	}
}

// command is a deployer that acts only while it is run.
type command struct{ Setting }

func (command) Reconcile(context.Context) error { return nil }
func (command) Leave(context.Context) error     { return nil }

func (command) Recover(context.Context, string) error { return nil }
